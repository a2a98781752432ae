package subject

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// conversation acts as rcf. Handlers succeed, except that the job "hangs" never gets its answer.
type conversation struct {
	t       *testing.T
	conn    *jsonrpc2.Conn
	scratch string
	served  chan error
	hanging chan struct{}
}

func converse(t *testing.T, configure func(Probe) (jobs.Config, error)) *conversation {
	c := &conversation{t: t, scratch: t.TempDir(), served: make(chan error, 1), hanging: make(chan struct{})}
	ours, theirs := net.Pipe()
	go func() { c.served <- serve(t.Context(), theirs, theirs, &session{name: "test", configure: configure}) }()
	c.conn = jsonrpc2.NewConn(t.Context(), protocol.NewStream(ours, ours), c)
	return c
}

func (c *conversation) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	switch {
	case request.Notif:
	case bytes.Contains(*request.Params, []byte(`"hangs"`)):
		close(c.hanging)
	default:
		go func() { _ = conn.Reply(ctx, request.ID, protocol.HandleResult{Outcome: protocol.OutcomeSucceed}) }()
	}
}

func (c *conversation) try(method string, params any) error {
	return c.conn.Call(c.t.Context(), method, params, nil)
}

func (c *conversation) call(method string, params any) {
	c.t.Helper()
	testenv.Must(c.t, c.try(method, params))
}

func (c *conversation) initialize() *conversation {
	c.t.Helper()
	c.call(protocol.MethodInitialize, protocol.InitializeParams{Protocol: 1, Namespace: "rcf_jobs", ScratchDir: c.scratch})
	return c
}

func (c *conversation) start() error {
	return c.try(protocol.MethodStart, protocol.StartParams{Now: time.Now(), Jobs: []protocol.Job{{Name: "send"}, {Name: "hangs"}}})
}

func (c *conversation) work() {
	c.t.Helper()
	testenv.Must(c.t, c.start())
	c.call(protocol.MethodEnqueue, protocol.EnqueueParams{JobName: "send"})
	c.call(protocol.MethodSettle, nil)
}

func (c *conversation) end() {
	c.t.Helper()
	testenv.Must(c.t, errors.Join(c.conn.Close(), <-c.served))
}

func on(database string) func(Probe) (jobs.Config, error) {
	return func(probe Probe) (jobs.Config, error) { return jobs.Config{Database: database, Jobs: probe.Jobs}, nil }
}

func wantError(t *testing.T, err error, code int64, text string) {
	t.Helper()
	if failure, ok := errors.AsType[*jsonrpc2.Error](err); !ok || failure.Code != code || !strings.Contains(failure.Message, text) {
		t.Errorf("got the error %v, want code %d and %q", err, code, text)
	}
}

func TestRealSQLiteFileIsLeftAlone(t *testing.T) {
	production := filepath.Join(t.TempDir(), "production.db")
	c := converse(t, on(production)).initialize()
	c.work()
	c.end()
	if _, err := os.Stat(production); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the service's own file was made: %v", err)
	}
	_, err := os.Stat(filepath.Join(c.scratch, "jobs.db"))
	testenv.Must(t, err)
}

func TestScratchSchema(t *testing.T) {
	url := testenv.Postgres(t)
	production, err := jobs.Open(t.Context(), jobs.Config{Database: url, Jobs: []jobs.Job{{Name: "send"}}})
	testenv.Must(t, err)
	defer production.Close()
	receipt, err := production.Enqueue(t.Context(), jobs.Request{Job: "send"})
	testenv.Must(t, err)
	wantSchemas := func(db *sql.DB, want string) {
		t.Helper()
		var got string
		testenv.Must(t, db.QueryRowContext(t.Context(), `SELECT string_agg(nspname, ' ' ORDER BY nspname) FROM pg_namespace WHERE nspname LIKE '%rcf%'`).Scan(&got))
		if got != want {
			t.Errorf("the schemas are %q, want %q", got, want)
		}
	}

	// The namespace is the name of the real schema, a handler hangs and a transaction is open.
	c := converse(t, on(url)).initialize()
	c.work()
	c.call(protocol.MethodEnqueue, protocol.EnqueueParams{JobName: "hangs"})
	<-c.hanging
	c.call(protocol.MethodEnqueue, protocol.EnqueueParams{JobName: "send", Transaction: protocol.TransactionOpen})
	wantSchemas(production.DB(), "probe_rcf_jobs rcf_jobs")
	c.end()
	wantSchemas(production.DB(), "rcf_jobs")

	// A process that never starts drops what a killed one left.
	left, err := jobs.Open(t.Context(), jobs.Config{Database: url, Schema: "probe_rcf_jobs"})
	testenv.Must(t, err)
	testenv.Must(t, left.Close())
	converse(t, on(url)).initialize().end()
	wantSchemas(production.DB(), "rcf_jobs")

	runs, err := production.Runs(t.Context(), jobs.Filter{})
	if err != nil || len(runs) != 1 || runs[0].ID != receipt.RunID || runs[0].State != jobs.Queued {
		t.Errorf("the real runs are now %v, %v", runs, err)
	}
}

func TestServiceOwnJobsAreRefused(t *testing.T) {
	c := converse(t, func(probe Probe) (jobs.Config, error) {
		return jobs.Config{Jobs: append(probe.Jobs, jobs.Job{Name: "mail-everyone", Cron: "* * * * *"})}, nil
	}).initialize()
	wantError(t, c.start(), protocol.CodeFailed, "has the jobs [hangs mail-everyone send], and the probe's are [hangs send]")
	c.end()
}

func TestServiceErrorReachesRcf(t *testing.T) {
	c := converse(t, func(Probe) (jobs.Config, error) { return jobs.Config{}, errors.New("no settings file") }).initialize()
	wantError(t, c.start(), protocol.CodeFailed, "no settings file")
	c.end()
}

func TestRequestsOutOfPlace(t *testing.T) {
	c := converse(t, on(""))
	wantError(t, c.start(), protocol.CodeFailed, "after initialize")
	wantError(t, c.try(protocol.MethodInitialize, nil), protocol.CodeFailed, "needs a namespace")
	c.initialize()
	wantError(t, c.try(protocol.MethodInitialize, nil), protocol.CodeFailed, "twice")
	wantError(t, c.try(protocol.MethodSettle, nil), protocol.CodeFailed, "before start")
	wantError(t, c.try("dance", nil), jsonrpc2.CodeMethodNotFound, "dance")
	c.work()
	wantError(t, c.start(), protocol.CodeFailed, "once")
	wantError(t, c.try(protocol.MethodSetClock, json.RawMessage(`{"now": "noon"}`)), jsonrpc2.CodeInvalidParams, "noon")
	wantError(t, c.try(protocol.MethodEnqueue, protocol.EnqueueParams{JobName: "send", Transaction: "maybe"}), protocol.CodeFailed, "commit, rollback or open")
	c.end()
}

func TestNoiseOnStdinIsAnError(t *testing.T) {
	err := serve(t.Context(), strings.NewReader("help\n"), io.Discard, &session{})
	if _, ok := errors.AsType[*protocol.NoiseError](err); !ok {
		t.Errorf("got %v", err)
	}
}
