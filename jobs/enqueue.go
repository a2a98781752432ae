package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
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

// Receipt answers a [Request].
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
	// handOffUnseen also leaves jobScheduled to that tick, as only it can tell that the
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
	admit := func(when handOff) error {
		return c.writeBatch(ctx, func(t *txn) error {
			receipts, err = t.admit(ctx, runs, when)
			return err
		})
	}
	if err = admit(handOffNow); errors.Is(err, errRejected) {
		c.logTrouble("the queue rejected new work, which is kept for a later try", err)
		err = admit(handOffLater)
	}
	if err != nil {
		return nil, err
	}
	return receipts, nil
}

// EnqueueTx stores a run in the caller's transaction, which must be on the same database.
// If that commits, a worker finds the run within 200 ms and logs its [JobScheduled].
// If it rolls back, the run never existed.
func (c *Client) EnqueueTx(ctx context.Context, tx *sql.Tx, request Request) (Receipt, error) {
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

func (c *Client) newRuns(ctx context.Context, conn store.Conn, requests []Request) ([]Run, error) {
	now := c.config.Clock.Now()
	runs := make([]Run, len(requests))
	jobs := map[string]*definition{}
	build := func(request Request) (run Run, err error) {
		err = request.check()
		if err == nil && jobs[request.Job] == nil {
			jobs[request.Job], err = c.lookUp(ctx, conn, request.Job)
		}
		if err != nil {
			return Run{}, err
		}
		job := jobs[request.Job]
		run = newRun(job, now, cmp.Or(request.At, now.Add(request.Delay)))
		if limits := c.config.Limits; limits.Delay > 0 && run.DueAt.Sub(now) > limits.Delay {
			return Run{}, invalidf("a delay of %v for %s is over the ceiling of %d ms (%v) for %s; choose an earlier time",
				run.DueAt.Sub(now).Round(time.Second), job.Name, limits.Delay.Milliseconds(), limits.Delay, limits.owner())
		}
		run.Key, run.ExpiresAt, run.Workspace = request.Key, request.ExpiresAt, cmp.Or(request.Workspace, job.Workspace)
		run.Input, err = job.encodeInput(request.Input, c.config.Limits)
		return run, err
	}
	for i, request := range requests {
		var err error
		if runs[i], err = build(request); err != nil {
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

// admit stores the runs whose keys are new.
func (t *txn) admit(ctx context.Context, runs []Run, when handOff) ([]Receipt, error) {
	receipts := make([]Receipt, 0, len(runs))
	for chunk := range slices.Chunk(runs, batchSize) {
		holders, err := t.claimKeys(ctx, chunk)
		if err != nil {
			return nil, err
		}
		fresh := make([]Run, 0, len(chunk))
		for _, run := range chunk {
			holder := cmp.Or(holders[run.ID], run.ID)
			receipts = append(receipts, Receipt{RunID: holder, Duplicate: holder != run.ID})
			if holder == run.ID {
				fresh = append(fresh, run)
			}
		}
		if err := t.insert(ctx, fresh, when); err != nil {
			return nil, err
		}
	}
	return receipts, nil
}

// claimKeys returns, for each run that has a key, the id of the run that holds the key.
func (t *txn) claimKeys(ctx context.Context, runs []Run) (map[string]string, error) {
	var rows [][]string
	for _, run := range runs {
		if run.Key != "" {
			rows = append(rows, []string{run.Workspace, run.Job, run.Key, run.ID})
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}
	db := t.client.db
	batch := db.Batch(`in_workspace text, for_job text, wanted text, claimant text`)
	// Without a WHERE, SQLite reads ON as part of a join.
	_, err := t.Exec(ctx, `INSERT INTO jobs_keys (workspace, job, idempotency_key, run) SELECT * FROM`+batch+`WHERE true ON CONFLICT DO NOTHING`,
		store.JSON{Slice: rows})
	if err != nil {
		return nil, err
	}
	pairs, err := store.Rows(ctx, t.Conn, func(pair *[2]string) []any { return []any{&pair[0], &pair[1]} },
		`SELECT claimant, run FROM`+batch+`CROSS JOIN jobs_keys
		WHERE workspace`+db.Matches("in_workspace")+`AND job`+db.Matches("for_job")+`AND idempotency_key`+db.Matches("wanted"),
		store.JSON{Slice: rows})
	holders := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		holders[pair[0]] = pair[1]
	}
	return holders, err
}

func (t *txn) insert(ctx context.Context, runs []Run, when handOff) error {
	if len(runs) == 0 {
		return nil
	}
	var entries []entry
	for _, run := range runs {
		if (when == handOffNow || when == handOffFirst) && !run.DueAt.After(t.now) {
			entries = append(entries, entry{RunID: run.ID, job: run.Job, urgent: when == handOffFirst})
		}
	}
	entryIDs, err := t.dispatch(ctx, entries)
	if err != nil {
		return err
	}
	announced := when != handOffUnseen && t.client.config.OnEvent != nil
	rows := make([][]any, len(runs))
	for i, run := range runs {
		state := Queued
		if entryIDs[run.ID] == 0 {
			state = Scheduled
		}
		rows[i] = []any{
			run.ID, run.Job, run.Workspace, run.Key, state, string(run.Input), entryIDs[run.ID], announced,
			store.Millis(run.CreatedAt), store.Millis(run.DueAt), store.Millis(run.ExpiresAt),
		}
		t.log(Event{Kind: JobScheduled, RunID: run.ID, Job: run.Job})
	}
	_, err = t.Exec(ctx, `
		INSERT INTO jobs_runs (id, job, workspace, idempotency_key, state, input, entry, announced, created_at, due_at, expires_at)
		SELECT * FROM`+t.client.db.Batch(`id text, job text, workspace text, idempotency_key text, state text, input text,
			entry bigint, announced boolean, created_at bigint, due_at bigint, expires_at bigint`), store.JSON{Slice: rows})
	return err
}
