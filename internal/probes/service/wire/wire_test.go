package wire_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/probes/service/wire"
	"github.com/rcf/rcf/internal/testenv"
)

// answerOnce starts a server that reads one request, writes a text and closes.
func answerOnce(t *testing.T, answer io.Reader) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			_, _ = io.Copy(conn, answer) // until the client has had enough
		}
	}()
	return listener.Addr().String()
}

type endless struct{}

func (endless) Read(into []byte) (int, error) {
	return copy(into, strings.Repeat("x", len(into))), nil
}

func TestRepliesThatAreMissingOrEndless(t *testing.T) {
	text := strings.NewReader
	for name, test := range map[string]struct {
		answer io.Reader
		status int
		err    error
	}{
		"early hints":    {text("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n"), 204, nil},
		"HTTP/1.0":       {text("HTTP/1.0 200 OK\r\n\r\nhello"), 200, nil},
		"brotli":         {text("HTTP/1.0 200 OK\r\nContent-Encoding: br\r\n\r\n\x0b\x02"), 200, wire.ErrEncoded},
		"nothing":        {text(""), 0, wire.ErrClosed},
		"not HTTP":       {text("-ERR unknown command\r\n"), 0, wire.ErrNotHTTP},
		"a short body":   {text("HTTP/1.1 500 Oops\r\nContent-Length: 9\r\n\r\n{"), 500, wire.ErrCutShort},
		"endless header": {io.MultiReader(text("HTTP/1.1 200 OK\r\nX: "), endless{}), 0, wire.ErrNotHTTP},
		"endless body":   {io.MultiReader(text("HTTP/1.1 200 OK\r\n\r\n"), endless{}), 200, wire.ErrLargeBody},
	} {
		reply := wire.Request{Method: http.MethodGet, Target: "/", Timeout: time.Minute}.Send(t.Context(), answerOnce(t, test.answer))
		if reply.Status != test.status || !errors.Is(reply.Err, test.err) || len(reply.Body) > wire.MaxBodyBytes {
			t.Errorf("%s gives %d, %d bytes and %v", name, reply.Status, len(reply.Body), reply.Err)
		}
	}
}

func TestOnlyARedirectByASlashIsFollowed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	for to, want := range map[string]int{"/live/": 200, server.URL + "/live/": 200, "/login": 307, "http://other.invalid/live/": 307} {
		reply := wire.Request{Method: http.MethodGet, Target: "/live?to=" + to, Timeout: time.Minute}.Send(t.Context(), server.Listener.Addr().String())
		if reply.Status != want {
			t.Errorf("a redirect to %s gives %d (%v), want %d", to, reply.Status, reply.Err, want)
		}
	}
}

func TestResolve(t *testing.T) {
	request := wire.Request{Target: "/v1/orders?limit=1", Header: http.Header{"Host": {"shop.test"}}}
	for link, want := range map[string]string{
		"orders/7": "/v1/orders/7", "?after=1": "/v1/orders?after=1", "http://localhost:20000/a": "/a", "https://shop.test/a?b=c d": "/a?b=c%20d",
		"http://127.0.0.1:3000/a": "", "//other.invalid/a": "", "mailto:a@shop.test": "", "": "",
	} {
		if target, isOwn := request.Resolve("127.0.0.1:20000", link); isOwn != (want != "") || isOwn && target != want {
			t.Errorf("%q gives %q and %t, want %q", link, target, isOwn, want)
		}
	}
}
