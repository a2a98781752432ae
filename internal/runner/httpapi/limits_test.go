package httpapi_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/runner/httpapi"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// listen serves the API on loopback. Each call of dial connects and sends some text.
func (f fixture) listen() (dial func(text string) net.Conn) {
	listener, err := httpapi.Listen("0", "t0ken")
	testenv.Must(f, err)
	go f.server.Serve(listener) //nolint:errcheck // it ends with the test
	f.Cleanup(func() { f.server.Close() })
	return func(text string) net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		testenv.Must(f, err)
		f.Cleanup(func() { conn.Close() })
		testenv.Must(f, conn.SetDeadline(time.Now().Add(30*time.Second)))
		_, err = io.WriteString(conn, text)
		testenv.Must(f, err)
		return conn
	}
}

func (f fixture) status(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	testenv.Must(f, err)
	defer response.Body.Close()
	return response.StatusCode
}

const halfARequest = "POST /v1/jobs/yearly/enqueue HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer t0ken\r\nContent-Length: 2\r\n\r\n{"

func TestIdleConnectionsMakeRoomForNewOnes(t *testing.T) {
	f := serve(t)
	dial := f.listen()
	busy := dial(halfARequest)
	var idle []net.Conn
	for range 300 {
		idle = append(idle, dial("GET /v1/jobs HTTP/1.1\r\nHost: x\r\n\r\n"))
	}
	if got := f.status(dial(halfARequest + "}")); got != http.StatusOK {
		t.Errorf("a new client got %d", got)
	}
	if _, err := io.ReadAll(idle[0]); err != nil {
		t.Errorf("the oldest idle connection is still open: %v", err)
	}
	fmt.Fprint(busy, "}")
	if got := f.status(busy); got != http.StatusOK {
		t.Errorf("the request that was under way got %d", got)
	}
}

func TestAnUnfinishedBodyIsTheClientsFault(t *testing.T) {
	f := serve(t)
	f.server.ReadTimeout = 200 * time.Millisecond
	dial := f.listen()
	cut := dial(halfARequest)
	testenv.Must(t, cut.(*net.TCPConn).CloseWrite())
	if slow, cut := f.status(dial(halfARequest)), f.status(cut); slow != http.StatusRequestTimeout || cut != http.StatusBadRequest {
		t.Errorf("a slow body got %d, and one that was cut got %d", slow, cut)
	}
}

func TestHealthzAnswersWhileTheDatabaseDoesNot(t *testing.T) {
	f := serveOn(t, testenv.Postgres(t))
	f.work()
	f.call("GET /healthz", 200, `.ok`)
	tx, err := f.client.DB().BeginTx(t.Context(), nil)
	testenv.Must(t, err)
	defer tx.Rollback() //nolint:errcheck // it only holds a lock
	_, err = tx.Exec(`LOCK TABLE rcf_jobs.jobs_heartbeats`)
	testenv.Must(t, err)
	f.call("GET /healthz", 503, `.ok == false`)
}

// largestWrite keeps only the size of the largest piece of a response.
type largestWrite struct {
	http.ResponseWriter
	size int
}

func (w *largestWrite) Write(piece []byte) (int, error) {
	w.size = max(w.size, len(piece))
	return len(piece), nil
}

func TestAPageIsSentARunAtATime(t *testing.T) {
	f := serve(t)
	const size = 10_000
	receipts, err := f.client.EnqueueMany(t.Context(), slices.Repeat([]jobs.Request{{Job: "yearly", Input: strings.Repeat("x", size)}}, 30))
	testenv.Must(t, err)
	for _, limit := range []int{1, 29} {
		f.call(fmt.Sprint("GET /v1/runs?limit=", limit), 200,
			fmt.Sprintf(`(.runs | map(.jobId) | unique | length) == %d and .next == %q and .runs[-1].jobId == .next`, limit, receipts[30-limit].RunID))
	}
	f.call("GET /v1/runs?limit=30", 200, `(.runs | length) == 30 and all(.runs[]; .input | length == 10000) and .next == null`)

	request, response := httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/v1/runs", nil), &largestWrite{ResponseWriter: httptest.NewRecorder()}
	request.Header.Set("Authorization", "Bearer t0ken")
	if f.server.Handler.ServeHTTP(response, request); response.size < size || response.size > 2*size {
		t.Errorf("the largest write had %d bytes", response.size)
	}
}
