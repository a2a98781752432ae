package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

const reconcileInterval = 15 * time.Second

// Reconciled counts the runs that one reconciliation changed.
type Reconciled struct {
	Requeued  int `json:"requeued"`  // lost their worker or their queue entry, and will run
	Failed    int `json:"failed"`    // lost their worker on the last attempt
	Ambiguous int `json:"ambiguous"` // at-most-once runs, now parked
	Expired   int `json:"expired"`
	Deleted   int `json:"deleted"` // history past its retention
}

// Reconcile repairs what crashes leave behind. Every worker does it at its start and every
// 15 seconds, and any client may.
//
// An attempt has lost its worker once the clock passes its lease: the job's timeout and
// 20 seconds. The run is then retried, or fails with [CodeWorkerLost] if that was its last
// attempt. An at-most-once run is parked instead, under Config.Recovery not before
// AmbiguousAfter. A run whose queue entry has vanished is queued again, and one that has waited
// past its expiry is recorded as [Expired]. Under Config.Recovery, old history is deleted.
func (c *Client) Reconcile(ctx context.Context) (Reconciled, error) {
	r := &reconciler{Client: c, now: c.config.Clock.Now()}
	err := errors.Join(r.expire(ctx), r.closeLost(ctx), r.requeueStranded(ctx), r.deleteOld(ctx), r.sumTotals(ctx))
	if err == nil {
		err = c.beat(ctx, reconcilerBeat, r.now)
	}
	return r.Reconciled, err
}

func (w *worker) reconcileIfDue(ctx context.Context) error {
	w.reconciling.Lock()
	defer w.reconciling.Unlock()
	now := w.config.Clock.Now()
	// A manual clock gets a pass whenever it has moved, so that a test does not need to know the interval.
	_, manual := w.config.Clock.(*ManualClock)
	if moved := now.Sub(w.reconciledOn).Abs(); max(moved, time.Since(w.reconciled)) < reconcileInterval && (!manual || moved == 0) {
		return nil
	}
	done, err := w.Reconcile(ctx)
	if err != nil {
		return err
	}
	w.reconciled, w.reconciledOn = time.Now(), now
	if done.Requeued+done.Failed+done.Ambiguous > 0 {
		w.config.Logger.Warn("recovered runs that a worker or the queue had lost", "requeued", done.Requeued, "failed", done.Failed, "ambiguous", done.Ambiguous)
	}
	return nil
}

type reconciler struct {
	*Client
	Reconciled
	now time.Time
}

// suspect is a run that may need to be repaired.
type suspect struct {
	position
	startedAt   time.Time
	maxAttempts int
	atMostOnce  bool
}

// sweep pages through the runs that meet a condition on $2, and makes the move that decide returns for each.
func (r *reconciler) sweep(ctx context.Context, condition string, arg any, decide func(suspect) (move, bool)) error {
	for after := ""; ; {
		suspects, err := store.Rows(ctx, r.db.Reader(), func(s *suspect) []any {
			return append(s.fields(), &s.startedAt, &s.maxAttempts, &s.atMostOnce)
		}, fmt.Sprintf(`
			SELECT %s, run.started_at, run.max_attempts, run.at_most_once FROM jobs_runs AS run
			WHERE run.id > $1 AND %s ORDER BY run.id LIMIT %d`, positionColumns, condition, batchSize), after, arg)
		if err != nil {
			return err
		}
		var moves []move
		for _, s := range suspects {
			if m, ok := decide(s); ok {
				moves = append(moves, m)
			}
		}
		if err := r.repair(ctx, moves); err != nil || len(suspects) < batchSize {
			return err
		}
		after = suspects[len(suspects)-1].id
	}
}

func (r *reconciler) repair(ctx context.Context, moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	made, err := r.overrule(ctx, moves...)
	for _, m := range made {
		switch m.to {
		case Failed:
			r.Failed++
		case NeedsVerification:
			r.Ambiguous++
		case Expired:
			r.Expired++
		default:
			r.Requeued++
		}
	}
	return err
}

func (r *reconciler) expire(ctx context.Context) error {
	return r.sweep(ctx, expiredBy("$2"), r.now, func(s suspect) (move, bool) { return s.fail(Expired, CodeExpired), true })
}

func (r *reconciler) closeLost(ctx context.Context) error {
	recovery := r.config.Recovery
	var early []string
	condition := fmt.Sprintf(`run.state = 'running' AND (run.lease_until <= $2 OR run.started_at > $2 + %d)`, fireLead.Milliseconds())
	err := r.sweep(ctx, condition, r.now, func(s suspect) (move, bool) {
		switch {
		case inFuture(s.startedAt, r.now):
			early = append(early, s.id)
			return move{}, false
		case s.atMostOnce && recovery != nil:
			return s.fail(NeedsVerification, CodeAmbiguous), r.now.Sub(s.startedAt) >= recovery.AmbiguousAfter
		case r.holds(s.entry):
			return move{}, false // the clock jumped; the worker is this one, and alive
		case s.atMostOnce:
			return s.fail(NeedsVerification, CodeAmbiguous), true
		case s.attempts >= s.maxAttempts:
			return s.fail(Failed, CodeWorkerLost), true
		}
		return s.fail(Retrying, CodeWorkerLost), true
	})
	if err != nil || early == nil {
		return err
	}
	// These started by a clock that was ahead. Their workers may be alive, so the leases start again.
	_, err = r.exec(ctx, `UPDATE jobs_runs SET lease_until = lease_until - started_at + $2, started_at = $2 WHERE id`+r.db.InList()+`AND started_at > $2`,
		store.JSON{Slice: early}, r.now)
	return err
}

// requeueStranded finds waiting runs that no entry will start, or whose entry was made by a clock that was ahead.
func (r *reconciler) requeueStranded(ctx context.Context) error {
	// A subquery for each run, since a join can get a quadratic plan.
	stranded := `run.state IN ('queued', 'retrying') AND (SELECT state = $2 AND created_at < ` +
		r.db.Either(`datetime('now', '+5 minutes')`, `now() + interval '5 minutes'`) + ` FROM river_job WHERE id = run.entry) IS NOT TRUE`
	return r.sweep(ctx, stranded, "available", func(s suspect) (move, bool) { return move{position: s.position, to: s.state}, true })
}

func (c *Client) holds(entryID int64) (held bool) {
	if w := c.worker.Load(); w != nil {
		_, held = w.held.Load(entryID)
	}
	return held
}

func (r *reconciler) deleteOld(ctx context.Context) error {
	if r.config.Recovery == nil {
		return nil
	}
	cutoff := monthsBefore(r.now, r.config.Recovery.RetentionMonths)
	for more := true; more; {
		var deleted []string
		err := r.write(ctx, func(t *txn) (err error) {
			deleted, err = store.Column[string](ctx, t.Conn, `
				DELETE FROM jobs_history WHERE finished_at < $1
				AND id IN (SELECT id FROM jobs_history WHERE finished_at < $1 LIMIT $2) RETURNING id`, cutoff, batchSize)
			if err != nil {
				return err
			}
			if _, err := t.Exec(ctx, `DELETE FROM jobs_keys WHERE run`+r.db.InList(), store.JSON{Slice: deleted}); err != nil {
				return err
			}
			_, err = t.Exec(ctx, `DELETE FROM jobs_spend WHERE day < $1`, dayOf(cutoff))
			return err
		})
		if err != nil {
			return err
		}
		r.Deleted += len(deleted)
		more = len(deleted) == batchSize
	}
	// They are empty by now, so one that is busy can wait for another pass.
	r.logError("dropping an old partition failed", r.db.DropPartitions(ctx, cutoff))
	return nil
}

// sumTotals merges the rows that PostgreSQL's triggers add to jobs_totals.
func (r *reconciler) sumTotals(ctx context.Context) error {
	if !r.db.Postgres() {
		return nil
	}
	_, err := r.exec(ctx, `
		WITH parts AS (DELETE FROM jobs_totals RETURNING *)
		INSERT INTO jobs_totals SELECT job, state, sum(runs) FROM parts GROUP BY job, state HAVING sum(runs) <> 0`)
	return err
}

// monthsBefore counts back in calendar months. From the 31st it stops at a shorter month's last
// day, where AddDate would continue into the next month and delete newer history.
func monthsBefore(t time.Time, months int) time.Time {
	t = t.UTC()
	earlier := t.AddDate(0, -months, 0)
	if earlier.Day() != t.Day() {
		return earlier.AddDate(0, 0, -earlier.Day())
	}
	return earlier
}
