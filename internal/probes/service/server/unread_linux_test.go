package server

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/testenv"
)

func TestARequestIsUnreadUntilTheServerReadsIt(t *testing.T) {
	for listenOn, dial := range map[string]string{"127.0.0.1:0": "127.0.0.1", ":0": "127.0.0.1", "[::1]:0": "::1"} {
		listener, err := net.Listen("tcp", listenOn)
		if err != nil && dial == "::1" {
			continue // the machine has no IPv6
		}
		testenv.Must(t, err)
		defer listener.Close()
		ours, err := net.Dial("tcp", address(dial, listener.Addr().(*net.TCPAddr).Port))
		testenv.Must(t, err)
		defer ours.Close()
		_, err = ours.Write([]byte("GET"))
		testenv.Must(t, err)
		if !Poll(t.Context(), time.Minute, func() bool { return IsUnread(ours) }) {
			t.Fatalf("%s: it counts as read before it is accepted", listenOn)
		}
		theirs, err := listener.Accept()
		testenv.Must(t, err)
		defer theirs.Close()
		_, err = io.ReadFull(theirs, make([]byte, 3))
		testenv.Must(t, err)
		if IsUnread(ours) {
			t.Errorf("%s: it is still unread", listenOn)
		}
	}
}
