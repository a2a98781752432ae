package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/google/uuid"

	"github.com/rcf/rcf/jobs/internal/store"
)

// Request asks for one run of a job.
type Request struct {
	Job string
	// Input is encoded with encoding/json, so a [encoding/json.RawMessage] keeps its value.
	// Nil means {}.
	Input any
	// At or Delay makes the run a one-shot, which waits for the scheduler's clock.
	At    time.Time
	Delay time.Duration
	// Key makes the request idempotent. While a run with this job, workspace and key is kept,
	// in any state, the request returns that run and writes nothing.
	Key string
	// Workspace owns the run. Empty means the job's own, if it has one.
	Workspace string
	// ExpiresAt is the time from which no attempt starts. Zero means never.
	ExpiresAt time.Time
}

// Receipt is the result of a [Request].
type Receipt struct {
	RunID string `json:"runId"`
	// Duplicate says that the request's key was known, and RunID is the first run's.
	Duplicate bool `json:"duplicate"`
}

// handOff is when a new run that is due reaches the queue.
type handOff int

const (
	handOffNow   handOff = iota // in the same transaction
	handOffFirst                // and ahead of any backlog
	handOffLater                // by a worker's next tick
	// handOffUnseen also leaves jobScheduled to that tick, because only it can tell that the
	// caller's transaction committed.
	handOffUnseen
)

// Enqueue stores a run. It is durable when Enqueue returns.
func (c *Client) Enqueue(ctx context.Context, request Request) (Receipt, error) {
	return only(c.EnqueueMany(ctx, []Request{request}))
}

// EnqueueMany stores all of the runs or none, far faster than one by one.
// The receipts are in the order of the requests, and a refusal counts them from 1.
func (c *Client) EnqueueMany(ctx context.Context, requests []Request) (receipts []Receipt, err error) {
	runs, err := c.newRuns(ctx, c.db.Reader(), requests)
	if err != nil {
		return nil, err
	}
	err = c.admitting(ctx, func(t *txn, when handOff) error {
		receipts, err = t.admit(ctx, runs, when)
		return err
	})
	if err != nil {
		return nil, err
	}
	return receipts, nil
}

// EnqueueAll is [Client.EnqueueMany] for more requests than fit in memory. It reads them inside its
// transaction, so they must come quickly, and may read them again. An error from them stores nothing.
func (c *Client) EnqueueAll(ctx context.Context, requests iter.Seq2[Request, error]) (iter.Seq[Receipt], error) {
	type compactReceipt struct {
		id        uuid.UUID
		duplicate bool
	}
	var receipts []compactReceipt
	err := c.admitting(ctx, func(t *txn, when handOff) error {
		receipts = nil
		builder := c.newBuilder(t.Conn)
		builder.now = t.now
		var runs []Run
		var size int
		flush := func() error {
			admitted, err := t.admit(ctx, runs, when)
			for _, receipt := range admitted {
				receipts = append(receipts, compactReceipt{uuid.MustParse(receipt.RunID), receipt.Duplicate})
			}
			runs, size = nil, 0
			return err
		}
		for request, err := range requests {
			if err != nil {
				return err
			}
			run, err := builder.build(ctx, request)
			if err != nil {
				return fmt.Errorf("request %d: %w", len(receipts)+len(runs)+1, err)
			}
			if runs, size = append(runs, run), size+len(run.Input); len(runs) == batchSize || size >= batchBytes {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return flush()
	})
	if err != nil {
		return nil, err
	}
	return func(yield func(Receipt) bool) {
		for _, receipt := range receipts {
			if !yield(Receipt{receipt.id.String(), receipt.duplicate}) {
				return
			}
		}
	}, nil
}

// admitting runs admit in a transaction. If the queue rejects the work, the runs are stored without entries.
func (c *Client) admitting(ctx context.Context, admit func(*txn, handOff) error) error {
	err := c.writeBatch(ctx, func(t *txn) error { return admit(t, handOffNow) })
	if !errors.Is(err, errRejected) {
		return err
	}
	c.logError("the queue rejected new work, which is kept for a later try", err)
	return c.writeBatch(ctx, func(t *txn) error { return admit(t, handOffLater) })
}

// EnqueueTx stores a run in the caller's transaction, which must be on the same database.
// If that commits, a worker finds the run within 200 ms and logs its [JobScheduled].
// If it rolls back, the run never existed.
func (c *Client) EnqueueTx(ctx context.Context, tx *sql.Tx, request Request) (Receipt, error) {
	if err := c.db.CheckFile(); err != nil {
		return Receipt{}, err
	}
	t := c.join(tx, c.config.Clock.Now())
	runs, err := c.newRuns(ctx, t.Conn, []Request{request})
	if err != nil {
		return Receipt{}, err
	}
	return only(t.admit(ctx, runs, handOffUnseen))
}

func only(receipts []Receipt, err error) (Receipt, error) {
	if err != nil {
		return Receipt{}, err
	}
	return receipts[0], nil
}

// A runBuilder checks requests, and looks each job up once.
type runBuilder struct {
	client *Client
	conn   store.Conn
	now    time.Time
	jobs   map[string]*definition
}

func (c *Client) newBuilder(conn store.Conn) runBuilder {
	return runBuilder{c, conn, c.config.Clock.Now(), map[string]*definition{}}
}

func (b runBuilder) build(ctx context.Context, request Request) (run Run, err error) {
	err = request.check()
	if err == nil && b.jobs[request.Job] == nil {
		b.jobs[request.Job], err = b.client.lookUp(ctx, b.conn, request.Job)
	}
	if err != nil {
		return Run{}, err
	}
	job, limits := b.jobs[request.Job], b.client.config.Limits
	run = newRun(job, b.now, cmp.Or(request.At, b.now.Add(request.Delay)))
	if delay := run.DueAt.Sub(b.now); limits.Delay > 0 && delay > limits.Delay {
		return Run{}, invalidf("a delay of %v for %s is over the ceiling of %d ms (%v) for %s; choose an earlier time",
			delay.Round(time.Second), job.Name, limits.Delay.Milliseconds(), limits.Delay, limits.owner())
	}
	run.Key, run.ExpiresAt, run.Workspace = request.Key, request.ExpiresAt, cmp.Or(request.Workspace, job.Workspace)
	run.Input, err = job.encodeInput(request.Input, limits)
	return run, err
}

func (c *Client) newRuns(ctx context.Context, conn store.Conn, requests []Request) ([]Run, error) {
	builder, runs := c.newBuilder(conn), make([]Run, len(requests))
	for i, request := range requests {
		var err error
		if runs[i], err = builder.build(ctx, request); err != nil {
			if len(requests) > 1 {
				err = fmt.Errorf("request %d: %w", i+1, err)
			}
			return nil, err
		}
	}
	return runs, nil
}

func (r Request) check() error {
	switch {
	case r.Delay < 0:
		return invalidf("the delay cannot be negative")
	case r.Delay != 0 && !r.At.IsZero():
		return invalidf("give a delay or a time, not both")
	case max(r.At.UTC().Year(), r.ExpiresAt.UTC().Year()) > 9999:
		return invalidf("a time must be before the year 10000")
	}
	return cmp.Or(checkLabel("idempotency key", r.Key), checkLabel("workspace", r.Workspace))
}

func newRun(job *definition, now, due time.Time) Run {
	return Run{ID: newID(), Job: job.Name, Workspace: job.Workspace, Input: []byte("{}"), CreatedAt: now, DueAt: due}
}

// newID returns an id that sorts by real time.
func newID() string { return uuid.Must(uuid.NewV7()).String() }
