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

// claim is a fetched entry's bid to start its run.
type claim struct {
	job   *definition
	entry int64
	runID string

	attempt    *Attempt // nil if the run is not this entry's to start
	overBudget bool
	taken      atomic.Bool // by a handler, so that an entry delivered twice runs once
}

// fetch takes entries from the queue and starts their runs, in one transaction. So the intent
// to run is stored before any handler is called, and a crash leaves no entry taken in vain.
func (w *worker) fetch(ctx context.Context, room int, fetch store.Fetch) (entries []*rivertype.JobRow) {
	if w.looping.Err() != nil {
		return nil
	}
	limit := w.gather(room)
	var claims []*claim
	release := func() {
		for _, c := range claims {
			w.held.CompareAndDelete(c.entry, c)
		}
	}
	err := w.writeBatch(ctx, func(t *txn) (err error) {
		release() // of a try that lost a deadlock
		if entries, err = fetch(t.tx, limit); err != nil || len(entries) == 0 {
			return err
		}
		if len(entries) > room {
			w.db.Wake() // River comes back by itself only if it gets just what it asked for
		}
		if claims, err = t.start(ctx, w.claimsOf(entries)); err != nil {
			return err
		}
		for _, c := range claims {
			w.held.Store(c.entry, c)
		}
		// Whoever dispatched these entries has committed, but may not have logged it yet.
		w.dispatching.Lock()
		defer w.dispatching.Unlock()
		return nil
	})
	if err != nil {
		release()
		w.logTrouble("starting runs failed", err)
		return nil // River tries again at its next poll
	}
	w.handling.Add(int64(len(claims)))
	w.fetchedAt = time.Now()
	return entries
}

// gather returns how many entries to fetch. River asks as soon as the first handler of a batch
// returns. If the rest are as quick, a moment's wait lets one transaction serve all their places.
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

// claimsOf reads entries, oldest first. A damaged one names no run, and so starts none.
func (w *worker) claimsOf(entries []*rivertype.JobRow) []*claim {
	claims := make([]*claim, len(entries))
	for i, row := range entries {
		var args entry
		_ = json.Unmarshal(row.EncodedArgs, &args)
		job := cmp.Or(w.jobs[strings.TrimPrefix(row.Kind, kindPrefix)], &definition{})
		claims[i] = &claim{job: job, entry: row.ID, runID: args.RunID}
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
	if err := t.discard(ctx, refusedEntries); err != nil {
		return nil, err
	}
	return granted, t.expireAmong(ctx, refusedRuns)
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
