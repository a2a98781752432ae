package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/rcf/rcf/jobs/internal/store"
)

const (
	kindPrefix    = "job:"
	fetchCooldown = time.Millisecond
	// pollInterval bounds how late work starts when no notification announces it.
	pollInterval = 500 * time.Millisecond
	// entryRetention is for the entries that River itself closes, which history already covers.
	entryRetention = time.Minute
)

var errRejected = errors.New("the queue rejected the run")

// entry is a River job: permission to make one attempt at a run. The run's row names the only entry
// that may start it, so any other delivery does nothing.
type entry struct {
	RunID string `json:"run"`

	job    string
	delay  time.Duration
	urgent bool // it goes ahead of any backlog
}

// Kind differs for each job, so that a worker fetches only what it has a handler for.
func (e entry) Kind() string { return kindPrefix + e.job }

type entryWorker struct {
	river.WorkerDefaults[entry]
	client *Client
	job    *definition
}

// Timeout only tells River's rescuer when to clear a dead worker's entry. Ours comes first.
func (w *entryWorker) Timeout(*river.Job[entry]) time.Duration { return w.job.Timeout + time.Hour }

func (w *entryWorker) Work(ctx context.Context, delivery *river.Job[entry]) error {
	w.client.worker.Load().work(ctx, delivery.ID)
	return nil // River would store and log a handler's error
}

func (c *Client) newQueue() (*river.Client[*sql.Tx], error) {
	config := &river.Config{
		Schema:                      c.db.Schema,
		Logger:                      slog.New(engineLog{c.config.Logger.Handler()}),
		FetchCooldown:               fetchCooldown,
		FetchPollInterval:           pollInterval,
		FetchOnlyKnownKinds:         true,
		CancelledJobRetentionPeriod: entryRetention,
		DiscardedJobRetentionPeriod: entryRetention,
		ReindexerIndexNames:         []string{"river_job_pkey", "river_job_prioritized_fetching_index", "jobs_entries_waiting"},
		Workers:                     river.NewWorkers(),
		Queues:                      map[string]river.QueueConfig{store.Queue: {MaxWorkers: c.config.Concurrency}},
	}
	// River will not start without a worker, and a client with no jobs still reconciles.
	river.AddWorker(config.Workers, river.WorkFunc(func(context.Context, *river.Job[entry]) error { return nil }))
	for name, job := range c.jobs {
		river.AddWorkerArgs(config.Workers, entry{job: name}, &entryWorker{client: c, job: job})
	}
	return river.NewClient(c.db.Driver(func(kinds []string, room int) []*rivertype.JobRow {
		return c.worker.Load().fetch(kinds, room)
	}), config)
}

// dispatch puts entries in the queue, and returns their ids by run.
func (t *txn) dispatch(ctx context.Context, entries []entry) (map[string]int64, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	added := make([]store.NewEntry, len(entries))
	for i, e := range entries {
		// A run's id has nothing that JSON escapes.
		added[i] = store.NewEntry{Kind: e.Kind(), Args: `{"run":"` + e.RunID + `"}`, Urgent: e.urgent, Delay: e.delay}
		t.wakeAfter[e.delay] = true
	}
	entryIDs, err := t.client.db.AddEntries(ctx, t.tx, added)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errRejected, err)
	}
	ids := make(map[string]int64, len(entries))
	for i, entryID := range entryIDs {
		ids[entries[i].RunID] = entryID
	}
	return ids, nil
}
