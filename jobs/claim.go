package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

const (
	// writeTimeout ends a try on a connection that has gone silent.
	writeTimeout = time.Minute
	longestPause = 5 * time.Second
)

// claim asks that a delivered entry may start its run.
type claim struct {
	job     *definition
	entry   int64
	runID   string
	decided chan struct{}

	attempt    *Attempt // nil if the run is not this entry's to start
	overBudget bool
	unstored   bool // the worker stopped while the database was away
}

// storeStarts commits the intent to run before any handler is called.
func (w *worker) storeStarts(claims []*claim) {
	slices.SortFunc(claims, func(a, b *claim) int { return cmp.Compare(a.entry, b.entry) })
	stored := w.persist("starting runs failed", func(ctx context.Context, t *txn) error {
		if err := t.start(ctx, claims); err != nil {
			return err
		}
		// Whoever dispatched these entries has committed, but may not have logged it yet.
		w.dispatching.Lock()
		defer w.dispatching.Unlock()
		return t.checkBudget(ctx, claims)
	})
	for _, c := range claims {
		if !stored {
			c.attempt, c.unstored = nil, true
		}
		close(c.decided)
	}
}

func (t *txn) start(ctx context.Context, claims []*claim) error {
	rows := make([][]any, len(claims))
	for i, c := range claims {
		rows[i] = []any{c.runID, c.entry, store.Millis(t.now.Add(c.job.Timeout + leaseMargin)), c.job.maxAttempts(), c.job.AtMostOnce}
	}
	type started struct {
		entry int64
		Attempt
	}
	all, err := store.Rows(ctx, t.Conn, func(s *started) []any {
		return []any{&s.entry, &s.Number, &s.Workspace, &s.Key, &s.DueAt, (*[]byte)(&s.Input)}
	}, `
		UPDATE jobs_runs SET state = 'running', attempts = attempts + 1, started_at = $2,
			lease_until = lease, max_attempts = most, at_most_once = once
		FROM`+t.client.db.Batch(`run text, delivered bigint, lease bigint, most integer, once boolean`)+`
		WHERE id = run AND entry = delivered AND state IN ('queued', 'retrying') AND (expires_at = 0 OR expires_at > $2)
		RETURNING entry, attempts, workspace, idempotency_key, due_at, input`, store.JSON{Slice: rows}, t.now)
	if err != nil {
		return err
	}
	attempts := make(map[int64]*Attempt, len(all))
	for i := range all {
		attempts[all[i].entry] = &all[i].Attempt
	}
	var refused []string
	for _, c := range claims {
		c.attempt = attempts[c.entry]
		delete(attempts, c.entry) // an entry that was delivered twice starts once
		if c.attempt == nil {
			refused = append(refused, c.runID)
			continue
		}
		c.attempt.RunID, c.attempt.Job, c.attempt.MaxAttempts, c.attempt.client = c.runID, c.job.Name, c.job.maxAttempts(), t.client
		t.log(Event{Kind: JobStarted, RunID: c.runID, Job: c.job.Name, Attempts: c.attempt.Number})
	}
	return t.expireAmong(ctx, refused)
}

func (t *txn) expireAmong(ctx context.Context, runIDs []string) error {
	if len(runIDs) == 0 {
		return nil
	}
	overdue, err := store.Rows(ctx, t.Conn, (*position).fields,
		`SELECT`+positionColumns+`FROM jobs_runs AS run WHERE id IN`+t.client.db.List()+`AND`+expiredBy("$2"), store.JSON{Slice: runIDs}, t.now)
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

func (w *worker) storeEnds(moves []move) {
	w.persist("storing outcomes failed", func(ctx context.Context, t *txn) error {
		_, err := t.apply(ctx, moves)
		return err
	})
	for _, m := range moves {
		w.held.Delete(m.entry)
	}
	if w.config.Alerts != nil && slices.ContainsFunc(moves, move.isFailure) {
		select {
		case w.nudge <- struct{}{}:
		default:
		}
	}
}

// persist writes until it succeeds, and reports whether it did. A killed worker gets one short
// try, so that it can hand back its runs and still exit without a database.
func (w *worker) persist(trouble string, do func(context.Context, *txn) error) bool {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
		unwatch := context.AfterFunc(w.alive, func() { time.AfterFunc(longestPause, cancel) })
		err := w.write(ctx, func(t *txn) error { return do(ctx, t) })
		unwatch()
		cancel()
		if err == nil {
			return true
		}
		w.logTrouble(trouble, err)
		select {
		case <-w.alive.Done():
			return false
		case <-time.After(pause):
		}
	}
}
