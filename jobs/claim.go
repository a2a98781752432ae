package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/rcf/rcf/jobs/internal/store"
)

// claim is a fetched entry and the attempt that it starts.
type claim struct {
	job   *definition
	entry int64
	runID string

	attempt    *Attempt // nil if the run is not this entry's to start
	overBudget bool
	taken      atomic.Bool // by a handler, so that an entry delivered twice runs once
	leasedAt   time.Time   // in real time
	// interrupt is set once the handler is running.
	interrupt atomic.Pointer[context.CancelFunc]
}

// fetch takes entries from the queue and starts their runs, in one transaction. So the intent
// to run is stored before any handler is called, and a crash cannot take an entry without starting its run.
func (w *worker) fetch(kinds []string, room int) (entries []*rivertype.JobRow) {
	if w.looping.Err() != nil {
		return nil
	}
	limit := w.gather(room)
	ctx, cancel := w.writeContext()
	defer cancel()
	w.fetching.begin()
	var claims []*claim
	release := func() {
		for _, c := range claims {
			w.held.CompareAndDelete(c.entry, c)
		}
	}
	err := w.writeBatch(ctx, func(t *txn) (err error) {
		release() // of a try that lost a deadlock
		if entries, err = t.Fetch(ctx, kinds, limit); err != nil || len(entries) == 0 {
			return err
		}
		if len(entries) > room {
			w.db.Wake() // River fetches again by itself only if it gets exactly what it asked for
		}
		// A run may have been enqueued since the transaction read the clock, and must not start before that.
		t.now = w.config.Clock.Now()
		if claims, err = t.start(ctx, w.claimsOf(entries)); err != nil {
			return err
		}
		for _, c := range claims {
			w.held.Store(c.entry, c)
		}
		return nil
	})
	if err != nil {
		release()
		w.logError("starting runs failed", err)
		return nil // River tries again at its next poll
	}
	w.fetching.end()
	w.handling.Add(int64(len(claims)))
	w.fetchedAt = time.Now()
	return entries
}

// gather returns how many entries to fetch. River asks as soon as the first handler of a batch
// returns. If the rest are as quick, a moment's wait lets one transaction replace all of them.
func (w *worker) gather(room int) int {
	if !w.db.Wakeable() {
		return room
	}
	for wait := time.After(fetchCooldown - time.Since(w.fetchedAt)); wait != nil && w.handling.Load() > 0; {
		select {
		case <-w.idle:
		case <-wait:
			wait = nil
		}
	}
	return max(room, w.config.Concurrency-int(w.handling.Load()))
}

// claimsOf reads entries, oldest first. A damaged one has no run id, so it starts nothing.
func (w *worker) claimsOf(entries []*rivertype.JobRow) []*claim {
	claims := make([]*claim, len(entries))
	for i, row := range entries {
		var args entry
		_ = json.Unmarshal(row.EncodedArgs, &args)
		job := cmp.Or(w.jobs[strings.TrimPrefix(row.Kind, kindPrefix)], &definition{})
		claims[i] = &claim{job: job, entry: row.ID, runID: args.RunID, leasedAt: time.Now()}
	}
	slices.SortFunc(claims, func(a, b *claim) int { return cmp.Compare(a.entry, b.entry) })
	return claims
}

// start returns the claims that started their runs, and discards the entries of the rest.
func (t *txn) start(ctx context.Context, claims []*claim) (granted []*claim, _ error) {
	rows := make([][]any, len(claims))
	for i, c := range claims {
		rows[i] = []any{c.runID, c.entry, store.Millis(t.now.Add(c.job.Timeout + leaseMargin)), c.job.maxAttempts(), c.job.AtMostOnce}
	}
	type started struct {
		entry     int64
		announced bool
		spent     float64
		Attempt
	}
	all, err := store.Rows(ctx, t.Conn, func(s *started) []any {
		return []any{&s.entry, &s.announced, &s.spent, &s.Number, &s.Workspace, &s.Key, &s.DueAt, (*[]byte)(&s.Input)}
	}, `
		UPDATE jobs_runs SET state = 'running', attempts = attempts + 1, started_at = $2,
			lease_until = lease, max_attempts = most, at_most_once = once
		FROM`+t.client.db.Batch(`run text, delivered bigint, lease bigint, most integer, once boolean`)+`
		WHERE id`+t.client.db.Matches("run")+`AND entry = delivered AND state IN ('queued', 'retrying') AND (expires_at = 0 OR expires_at > $2)
		RETURNING entry, announced, `+spentOn("$3")+`, attempts, workspace, idempotency_key, due_at, input`,
		store.JSON{Slice: rows}, t.now, dayOf(t.now))
	if err != nil {
		return nil, err
	}
	byEntry := make(map[int64]*started, len(all))
	for i := range all {
		byEntry[all[i].entry] = &all[i]
	}
	var refusedRuns []string
	var refusedEntries []int64
	for _, c := range claims {
		run := byEntry[c.entry]
		if run == nil {
			refusedRuns, refusedEntries = append(refusedRuns, c.runID), append(refusedEntries, c.entry)
			continue
		}
		run.RunID, run.Job, run.MaxAttempts, run.client = c.runID, c.job.Name, c.job.maxAttempts(), t.client
		c.attempt, c.overBudget = &run.Attempt, c.job.Spends && t.client.config.Safety.stops(run.spent)
		granted = append(granted, c)
		if !run.announced {
			t.log(Event{Kind: JobScheduled, RunID: c.runID, Job: c.job.Name})
		}
		t.log(Event{Kind: JobStarted, RunID: c.runID, Job: c.job.Name, Attempts: run.Number})
	}
	if err := t.Discard(ctx, refusedEntries); err != nil {
		return nil, err
	}
	return granted, t.expireAmong(ctx, refusedRuns)
}

// renewIfLate extends the lease of an attempt that could not start promptly, as behind a blocked
// run log. It reports false if the run may have gone to another worker.
func (w *worker) renewIfLate(ctx context.Context, c *claim) bool {
	if time.Since(c.leasedAt) < lateStart {
		return true
	}
	renewed, err := w.exec(ctx, `UPDATE jobs_runs SET lease_until = $3 WHERE id = $1 AND entry = $2 AND state = 'running'`,
		c.runID, c.entry, w.config.Clock.Now().Add(c.job.Timeout+leaseMargin))
	return err == nil && renewed > 0
}

// interruptLost interrupts the handlers whose runs were cancelled, purged or given to another
// worker. It asks the database, because notifications do not cross a pooler or a lost connection.
func (w *worker) interruptLost(ctx context.Context) error {
	handling := map[int64]*claim{}
	var runIDs []string
	for _, held := range w.held.Range {
		if c := held.(*claim); c.interrupt.Load() != nil {
			handling[c.entry], runIDs = c, append(runIDs, c.runID)
		}
	}
	if runIDs == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	kept, err := store.Column[int64](ctx, w.db.Reader(), `SELECT entry FROM jobs_runs WHERE id`+w.db.InList()+`AND state = 'running'`, store.JSON{Slice: runIDs})
	if err != nil {
		return err
	}
	for _, entryID := range kept {
		delete(handling, entryID)
	}
	for _, c := range handling {
		(*c.interrupt.Load())()
	}
	return nil
}

func (t *txn) expireAmong(ctx context.Context, runIDs []string) error {
	if len(runIDs) == 0 {
		return nil
	}
	overdue, err := store.Rows(ctx, t.Conn, (*position).fields,
		`SELECT`+positionColumns+`FROM jobs_runs AS run WHERE id`+t.client.db.InList()+`AND`+expiredBy("$2"), store.JSON{Slice: runIDs}, t.now)
	if err != nil {
		return err
	}
	moves := make([]move, len(overdue))
	for i, run := range overdue {
		moves[i] = run.fail(Expired, CodeExpired)
	}
	_, err = t.apply(ctx, moves)
	return err
}

// expiredBy is the condition for a run that has waited past its expiry.
func expiredBy(now string) string {
	return ` run.state IN ('scheduled', 'queued', 'retrying') AND run.expires_at BETWEEN 1 AND ` + now + ` `
}
