//go:build !linux

package server

import "net"

// IsUnread is false, since only Linux tells whether a server has read what was sent.
func IsUnread(net.Conn) bool { return false }
