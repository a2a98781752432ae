package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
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
		SkipUnknownJobCheck:         true,
		MaxAttempts:                 1,
		CancelledJobRetentionPeriod: entryRetention,
		DiscardedJobRetentionPeriod: entryRetention,
		Workers:                     river.NewWorkers(),
		Queues:                      map[string]river.QueueConfig{store.Queue: {MaxWorkers: c.config.Concurrency}},
		// River fetches an available job at its time, while a scheduled one first waits for
		// the leader's pass, every five seconds.
		Hooks: []rivertype.Hook{river.HookInsertBeginFunc(func(_ context.Context, params *rivertype.JobInsertParams) error {
			params.State = rivertype.JobStateAvailable
			return nil
		})},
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
	inserts := make([]river.InsertManyParams, len(entries))
	for i, e := range entries {
		options := &river.InsertOpts{Queue: store.Queue, Priority: store.OrdinaryPriority}
		if e.urgent {
			options.Priority = store.UrgentPriority
		}
		if e.delay > 0 {
			options.ScheduledAt = time.Now().Add(e.delay).UTC()
		}
		inserts[i] = river.InsertManyParams{Args: e, InsertOpts: options}
		t.wakeAfter[e.delay] = true
	}
	results, err := t.client.queue.InsertManyTx(ctx, t.tx, inserts)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errRejected, store.Scrub(err))
	}
	ids := make(map[string]int64, len(results))
	for _, result := range results {
		var inserted entry
		if err := json.Unmarshal(result.Job.EncodedArgs, &inserted); err != nil {
			return nil, err
		}
		ids[inserted.RunID] = result.Job.ID
	}
	return ids, nil
}

// discard deletes entries that have had their one delivery.
func (t *txn) discard(ctx context.Context, entryIDs []int64) error {
	if len(entryIDs) == 0 {
		return nil
	}
	_, err := t.Exec(ctx, `DELETE FROM river_job WHERE id`+t.client.db.InNumbers(), store.JSON{Slice: entryIDs})
	return err
}
