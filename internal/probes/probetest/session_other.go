//go:build !linux

package probetest

import "syscall"

func ownSession() *syscall.SysProcAttr { return nil }
