package jobs_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// monday is where every test's clock starts.
var monday = time.Date(2026, 3, 2, 12, 0, 20, 0, time.UTC)

const day = 24 * time.Hour

var errBroken = errors.New("broken")

// world is one database, its clock, and all that its clients have logged.
type world struct {
	*testing.T
	ctx      context.Context
	database string
	postgres bool
	clock    *jobs.ManualClock

	mu     sync.Mutex
	events []jobs.Event
	log    bytes.Buffer
}

func newWorld(t *testing.T, postgres bool) *world {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	w := &world{T: t, ctx: ctx, postgres: postgres, clock: jobs.NewManualClock(monday)}
	if postgres {
		w.database = testenv.Postgres(t)
	} else {
		w.database = filepath.Join(t.TempDir(), "a #1? 100%", "queue.db")
	}
	return w
}

// onBoth runs a test on each database.
func onBoth(t *testing.T, test func(*world)) {
	t.Parallel()
	for _, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, name == "postgres"))
		})
	}
}

func (w *world) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

func (w *world) logged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.String()
}

func (w *world) configure(config jobs.Config, all ...jobs.Job) jobs.Config {
	config.Database, config.Jobs = w.database, all
	if config.Clock == nil {
		config.Clock = w.clock
	}
	config.Retry.BaseDelay = time.Millisecond
	config.Logger = slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug}))
	config.OnEvent = func(event jobs.Event) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.events = append(w.events, event)
	}
	return config
}

func (w *world) open(config jobs.Config, all ...jobs.Job) *jobs.Client {
	w.Helper()
	client, err := jobs.Open(w.ctx, w.configure(config, all...))
	w.ok(err)
	w.Cleanup(func() { client.Close() })
	return client
}

func (w *world) start(config jobs.Config, all ...jobs.Job) *jobs.Client {
	w.Helper()
	client := w.open(config, all...)
	w.ok(client.Start(w.ctx))
	return client
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// check is ok for other goroutines.
func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Error(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

// must is for calls whose failure is no part of the test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) refused(err, class error, words ...string) {
	w.Helper()
	if !errors.Is(err, class) {
		w.Fatalf("got the error %v, want %v", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			w.Fatalf("the error %q does not say %q", err, word)
		}
	}
}

func (w *world) enqueue(client *jobs.Client, request jobs.Request) string {
	w.Helper()
	receipt, err := client.Enqueue(w.ctx, request)
	w.ok(err)
	return receipt.RunID
}

// perform enqueues a job and waits for all that follows.
func (w *world) perform(client *jobs.Client, job string) string {
	w.Helper()
	id := w.enqueue(client, jobs.Request{Job: job})
	w.ok(client.Settle(w.ctx))
	return id
}

// pass moves the clock and settles each client.
func (w *world) pass(d time.Duration, clients ...*jobs.Client) {
	w.Helper()
	w.clock.Advance(d)
	for _, client := range clients {
		w.ok(client.Settle(w.ctx))
	}
}

func (w *world) await(what string, done func() bool) {
	w.Helper()
	for !done() {
		if w.ctx.Err() != nil {
			w.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// outcome sums up a run, as in "failed 3 handler_error".
func (w *world) outcome(client *jobs.Client, id string) string {
	w.Helper()
	run, err := client.Run(w.ctx, id)
	w.ok(err)
	return strings.TrimSpace(fmt.Sprint(run.State, " ", run.Attempts, " ", run.Code))
}

var ranOnce = []string{"jobScheduled 0", "jobStarted 1", "jobCompleted 1"}

// story sums up a run's events, as in "jobStarted 1".
func (w *world) story(id string) (lines []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.events {
		if e.RunID == id {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(e.Kind, " ", e.Attempts, " ", e.Code)))
		}
	}
	return lines
}

// jobsWith lists the job of each event of a kind.
func (w *world) jobsWith(kind jobs.EventKind) (names []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.events {
		if e.Kind == kind {
			names = append(names, e.Job)
		}
	}
	return names
}

func (w *world) fired() []string { return w.jobsWith(jobs.JobScheduled) }

// direct runs do on the tables, behind the library's back.
func (w *world) direct(client *jobs.Client, do func(*sql.Tx) error) {
	w.Helper()
	tx, err := client.DB().BeginTx(w.ctx, nil)
	w.ok(err)
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to undo
	if w.postgres {
		must(tx.ExecContext(w.ctx, `SET LOCAL search_path = rcf_jobs`))
	}
	w.ok(do(tx))
	w.ok(tx.Commit())
}

func (w *world) tamper(client *jobs.Client, statement string) {
	w.Helper()
	w.direct(client, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(w.ctx, statement)
		return err
	})
}

func (w *world) count(client *jobs.Client, from string) (n int) {
	w.Helper()
	w.direct(client, func(tx *sql.Tx) error { return tx.QueryRowContext(w.ctx, `SELECT count(*) FROM `+from).Scan(&n) })
	return n
}

// sabotage makes a kind of write fail, as in "INSERT ON river_job", until repair is called.
func (w *world) sabotage(client *jobs.Client, write string) (repair func()) {
	w.Helper()
	name := uniqueName("sabotage")
	if w.postgres {
		w.tamper(client, `CREATE FUNCTION `+name+`() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'sabotaged'; END $$;
			CREATE TRIGGER `+name+` BEFORE `+write+` FOR EACH ROW EXECUTE FUNCTION `+name+`()`)
		return func() { w.tamper(client, `DROP FUNCTION `+name+` CASCADE`) }
	}
	w.tamper(client, `CREATE TRIGGER `+name+` BEFORE `+write+` BEGIN SELECT RAISE(ABORT, 'sabotaged'); END`)
	return func() { w.tamper(client, `DROP TRIGGER `+name) }
}

func uniqueName(kind string) string { return kind + "_" + strings.ToLower(rand.Text()) }

func succeed(context.Context, *jobs.Attempt) error { return nil }
func fail(context.Context, *jobs.Attempt) error    { return errBroken }

// gate is a handler that waits to be let through or interrupted.
type gate struct {
	entered, interrupted chan string
	release              chan struct{}
}

func newGate() *gate {
	return &gate{make(chan string, 100), make(chan string, 100), make(chan struct{})}
}

func (g *gate) handle(ctx context.Context, attempt *jobs.Attempt) error {
	g.entered <- attempt.RunID
	select {
	case <-g.release:
		return nil
	case <-ctx.Done():
		g.interrupted <- attempt.RunID
		return ctx.Err()
	}
}

func receive[T any](w *world, from <-chan T) (value T) {
	w.Helper()
	select {
	case value = <-from:
	case <-w.ctx.Done():
		w.Fatal("gave up waiting on a channel")
	}
	return value
}
