package testenv

import (
	"io"
	"net"
	"testing"
)

// EchoServer starts a TCP server on loopback that sends back what it gets, and returns its address.
func EchoServer(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn) // until the client hangs up
			}()
		}
	}()
	return listener.Addr().String()
}
