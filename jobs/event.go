package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

// EventKind says what happened to a run.
type EventKind string

// The four events of the run log.
const (
	JobScheduled EventKind = "jobScheduled" // it was enqueued, or its slot fired
	JobStarted   EventKind = "jobStarted"   // an attempt began
	JobCompleted EventKind = "jobCompleted" // an attempt succeeded
	JobFailed    EventKind = "jobFailed"    // an attempt failed or, with a Code, the run did
)

// Event is one record of the run log. It never holds input, output or error text.
// The client that made the change logs it or, if that has no OnEvent, a worker does.
type Event struct {
	Kind  EventKind
	RunID string
	Job   string
	// Attempts is the attempt's number, from 1. It is 0 before the first.
	Attempts int
	// Duration is the real time that the attempt took.
	Duration time.Duration
	// Time is read from the scheduler's clock.
	Time time.Time
	// Code is set only on the JobFailed after which nothing more happens without a person.
	Code string
}

// MarshalJSON writes the keys event, jobId, jobName, attempts, duration (in milliseconds),
// timestamp and, if there is a Code, terminalErrorCode.
func (e Event) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Event     EventKind `json:"event"`
		JobID     string    `json:"jobId"`
		JobName   string    `json:"jobName"`
		Attempts  int       `json:"attempts"`
		Duration  int64     `json:"duration"`
		Timestamp string    `json:"timestamp"`
		Code      string    `json:"terminalErrorCode,omitempty"`
	}{e.Kind, e.RunID, e.Job, e.Attempts, e.Duration.Milliseconds(), e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), e.Code})
}

// takeTurn reserves the next place in the run log. A transaction takes it before it commits, so its
// events come before those of any transaction that sees its changes. The result must be called once.
func (c *Client) takeTurn() (emit func([]Event)) {
	done := make(chan struct{})
	earlier := c.lastTurn.Swap(&done)
	return func(events []Event) {
		defer close(done)
		if earlier != nil {
			<-*earlier
		}
		for _, event := range events {
			c.config.OnEvent(event)
		}
	}
}

// logIsBehind reports whether a transaction that has begun to commit still has events to log.
func (c *Client) logIsBehind() bool {
	last := c.lastTurn.Load()
	if last == nil {
		return false
	}
	select {
	case <-*last:
		return false
	default:
		return true
	}
}

// log adds an event that goes out if the transaction commits.
func (t *txn) log(event Event) {
	if t.client.config.OnEvent != nil {
		event.Time = t.now
		t.events = append(t.events, event)
	}
}

// leaveForWorker stores the events of an operator's moves, if this client has no run log of its own.
func (t *txn) leaveForWorker(ctx context.Context, made []move) error {
	if t.client.config.OnEvent != nil || t.client.worker.Load() != nil {
		return nil
	}
	var rows [][]any
	for _, m := range made {
		for _, e := range m.events() {
			rows = append(rows, []any{e.Kind, e.RunID, e.Job, e.Attempts, e.Code, store.Millis(t.now)})
		}
	}
	if rows == nil {
		return nil
	}
	_, err := t.Exec(ctx, `INSERT INTO jobs_events (kind, run, job, attempts, code, happened_at) SELECT * FROM`+
		t.client.db.Batch(`kind text, run text, job text, attempts integer, code text, happened_at bigint`), store.JSON{Slice: rows})
	return err
}

// logLeftEvents logs what [txn.leaveForWorker] stored.
func (w *worker) logLeftEvents(ctx context.Context) error {
	// Looking first avoids SQLite's write lock while there are none.
	if found, err := store.Value[bool](ctx, w.db.Reader(), `SELECT true FROM jobs_events LIMIT 1`); err != nil || !found {
		return err
	}
	type stored struct {
		id int64
		Event
	}
	return w.write(ctx, func(t *txn) error {
		left, err := store.Rows(ctx, t.Conn, func(s *stored) []any { return []any{&s.id, &s.Kind, &s.RunID, &s.Job, &s.Attempts, &s.Code, &s.Time} }, `
			DELETE FROM jobs_events WHERE id IN (SELECT id FROM jobs_events ORDER BY id LIMIT $1)
			RETURNING id, kind, run, job, attempts, code, happened_at`, batchSize)
		slices.SortFunc(left, func(a, b stored) int { return cmp.Compare(a.id, b.id) })
		for _, s := range left {
			t.events = append(t.events, s.Event)
		}
		return err
	})
}
