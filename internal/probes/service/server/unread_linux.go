package server

import (
	"encoding/binary"
	"net"

	"golang.org/x/sys/unix"
)

// These are the messages of sock_diag(7), as far as they are needed.
type (
	socketID struct {
		Port, PeerPort [2]byte
		IP, PeerIP     [16]byte
		Interface      uint32
		Cookie         uint64
	}
	socketQuery struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [2]byte
		States           uint32
		ID               socketID
	}
	socketAnswer struct {
		Header   unix.NlMsghdr
		_, State uint8
		_        [2]byte
		ID       socketID
		_        uint32
		Unread   uint32
	}
)

// IsUnread reports whether the server has yet to read what was sent on a connection.
// It asks for that one socket, since reading /proc/net/tcp can outlast the request on a busy machine.
func IsUnread(conn net.Conn) bool {
	answer, err := ask(queryFor(conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr)))
	// If the connection has gone, Linux answers with the listener.
	return err == nil && answer.Header.Type == unix.SOCK_DIAG_BY_FAMILY && answer.State != unix.BPF_TCP_LISTEN && answer.Unread > 0
}

func queryFor(local, peer *net.TCPAddr) socketQuery {
	const anyCookie = 1<<64 - 1
	query := socketQuery{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, ID: socketID{Cookie: anyCookie}}
	query.Header = unix.NlMsghdr{Len: uint32(binary.Size(query)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	binary.BigEndian.PutUint16(query.ID.Port[:], uint16(local.Port))
	binary.BigEndian.PutUint16(query.ID.PeerPort[:], uint16(peer.Port))
	if local.IP.To4() != nil {
		query.Family = unix.AF_INET
	}
	copy(query.ID.IP[:], local.AddrPort().Addr().Unmap().AsSlice())
	copy(query.ID.PeerIP[:], peer.AddrPort().Addr().Unmap().AsSlice())
	return query
}

func ask(query socketQuery) (answer socketAnswer, err error) {
	kernel, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return answer, err
	}
	defer unix.Close(kernel)
	message, _ := binary.Append(nil, binary.NativeEndian, query) // its size is fixed
	if _, err = unix.Write(kernel, message); err != nil {
		return answer, err
	}
	// Linux has answered by the time that the write returns.
	message = make([]byte, 1024)
	if _, err = unix.Read(kernel, message); err != nil {
		return answer, err
	}
	_, err = binary.Decode(message, binary.NativeEndian, &answer)
	return answer, err
}
