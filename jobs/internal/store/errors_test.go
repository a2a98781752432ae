package store

import (
	"crypto/tls"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/testenv"
)

func TestTLSFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	for _, c := range []struct{ answer, sslmode, want string }{
		{"N", "require", "does not offer TLS"},
		{"S", "verify-ca", "sslrootcert"},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testenv.Must(t, err)
		defer listener.Close()
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = io.ReadFull(conn, make([]byte, 8)) // the request for TLS
				_, _ = io.WriteString(conn, c.answer)
				if c.answer == "S" {
					_ = tls.Server(conn, certified.TLS).Handshake()
				}
				conn.Close()
			}
		}()
		_, err = Open(t.Context(), "postgres://app@"+listener.Addr().String()+"/app?sslmode="+c.sslmode, "")
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
