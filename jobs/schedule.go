package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

const (
	beatInterval = 5 * time.Second
	// fireLead allows for an outside timer whose clock is ahead of ours.
	fireLead = 5 * time.Minute
)

// inFuture reports whether a stored time must have come from a clock that was wrong.
func inFuture(stored, now time.Time) bool { return stored.After(now.Add(fireLead)) }

// Firing is what happened to a cron slot.
type Firing struct {
	Slot time.Time `json:"slot"`
	// RunID is the slot's run, also when the job's newest slot is fired again.
	RunID string `json:"runId,omitempty"`
	// Skipped is empty if this call made the run.
	Skipped Skip `json:"skipped,omitempty"`
}

// Skip is why a slot made no run.
type Skip string

// A slot that was skipped does not fire later.
const (
	SkipFired   Skip = "alreadyFired" // this slot, or a later one, has been handled
	SkipPaused  Skip = "paused"       // the job is paused
	SkipOverlap Skip = "overlap"      // the job has a live run
)

// Fire fires a cron job's newest slot at or before a time, which is now if zero. However often
// and from however many processes it is called, a slot makes one run. It is how an outside timer
// drives a worker that has Config.ExternalCron.
func (c *Client) Fire(ctx context.Context, job string, at time.Time) (Firing, error) {
	d, err := c.lookUp(ctx, c.db.Reader(), job)
	if err != nil {
		return Firing{}, err
	}
	now := c.config.Clock.Now()
	switch {
	case d.cron == nil:
		return Firing{}, invalidf("the job %s has no cron schedule; enqueue it instead", job)
	case at.IsZero():
		at = now
	case inFuture(at, now):
		return Firing{}, invalidf("%s is in the future; %s can only be fired for a slot that has come", at.Format(time.RFC3339), job)
	}
	if err := c.introduce(ctx, d); err != nil {
		return Firing{}, err
	}
	slot := d.cron.lastSlot(at.AddDate(0, 0, -1), at)
	if slot.IsZero() {
		slot = d.cron.lastSlot(at.AddDate(-cronSearchYears, 0, 0), at)
	}
	return c.fire(ctx, d, slot)
}

func (c *Client) fire(ctx context.Context, job *definition, slot time.Time) (firing Firing, err error) {
	err = c.write(ctx, func(t *txn) error {
		firing = Firing{Slot: slot}
		if err := t.decideSlot(ctx, job, &firing); err != nil || firing.Skipped == SkipFired {
			return err
		}
		if firing.Skipped == "" {
			run := newRun(job, t.now, slot)
			if slot.After(t.now) {
				run.DueAt = t.now
			}
			if err := t.insert(ctx, []Run{run}, handOffFirst); err != nil {
				return err
			}
			firing.RunID = run.ID
		}
		_, err := t.Exec(ctx, `UPDATE jobs_definitions SET last_slot = $2, last_slot_run = $3 WHERE name = $1`, job.Name, slot, firing.RunID)
		return err
	})
	if err != nil {
		return Firing{}, err
	}
	return firing, nil
}

// decideSlot locks the job's row, and notes any reason to skip the slot. The row, not the run,
// remembers the slot, so it stays fired after its run has finished or been deleted.
func (t *txn) decideSlot(ctx context.Context, job *definition, firing *Firing) error {
	type schedule struct {
		paused   bool
		lastSlot time.Time
		lastRun  string
	}
	found, err := store.Rows(ctx, t.Conn, func(s *schedule) []any { return []any{&s.paused, &s.lastSlot, &s.lastRun} },
		`SELECT paused, last_slot, last_slot_run FROM jobs_definitions WHERE name = $1`+t.client.db.Either("", " FOR UPDATE"), job.Name)
	if err != nil {
		return err
	}
	if len(found) == 0 { // its workspace was purged
		firing.Skipped = SkipPaused
		return nil
	}
	last := found[0]
	handled := firing.Slot.Before(last.lastSlot)
	if handled && inFuture(last.lastSlot, t.now) {
		if handled, err = t.firedByWrongClock(ctx, job, firing.Slot, last.lastSlot); err != nil {
			return err
		}
	}
	switch {
	case firing.Slot.Equal(last.lastSlot):
		firing.Skipped, firing.RunID = SkipFired, last.lastRun
	case handled:
		firing.Skipped = SkipFired
	case last.paused:
		firing.Skipped = SkipPaused
	case t.client.config.Safety != nil && !job.AllowOverlap:
		var live bool
		if live, err = t.client.anyLive(ctx, t.Conn, t.now, job.Name); live {
			firing.Skipped = SkipOverlap
		}
	}
	return err
}

// firedByWrongClock decides a slot after the clock has gone back from lastSlot. A slot that has
// a run is not repeated, but those that the clock jumped over still fire. Like Vixie cron, it
// treats a change of three hours or more as a correction, and follows the new time.
func (t *txn) firedByWrongClock(ctx context.Context, job *definition, slot, lastSlot time.Time) (bool, error) {
	if lastSlot.Sub(t.now) >= cronLongestShift && t.now.Sub(slot) < fireLead {
		return false, nil
	}
	const inSlot = ` WHERE job = $1 AND created_at >= $2 AND created_at < $3`
	return store.Value[bool](ctx, t.Conn, `SELECT true FROM jobs_runs`+inSlot+` UNION ALL SELECT true FROM jobs_history`+inSlot+` LIMIT 1`,
		job.Name, slot, job.cron.Next(slot))
}

// schedule does whatever is due now. A step that fails does not block the others.
func (w *worker) schedule(ctx context.Context) error {
	w.ticking.Lock()
	defer w.ticking.Unlock()
	if err := w.looping.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	now := w.config.Clock.Now()
	err := errors.Join(w.logLeftEvents(ctx), w.fireDue(ctx, now), w.handOffDue(ctx, now))
	limit := w.scaled(stuckAfter)
	if stuck := w.fetching.over(limit) || w.storing.over(limit); err == nil && !stuck && now.Sub(w.beatAt).Abs() >= beatInterval {
		if err = w.beat(ctx, dispatcherBeat, now); err == nil {
			w.beatAt = now
		}
	}
	return errors.Join(err, w.alertDue(ctx, now))
}

func (w *worker) fireDue(ctx context.Context, now time.Time) error {
	if !w.registered.Load() {
		if err := w.register(ctx, now); err != nil {
			return err
		}
		w.registered.Store(true)
	}
	if w.config.ExternalCron {
		return nil
	}
	for _, name := range w.names {
		job := w.jobs[name]
		if job.cron == nil {
			continue
		}
		if slot := job.cron.lastSlot(w.seenUntil[name], now); !slot.IsZero() {
			if err := w.fireAndReport(ctx, job, slot); err != nil {
				return err
			}
		}
		w.seenUntil[name] = now
	}
	return nil
}

func (w *worker) fireAndReport(ctx context.Context, job *definition, slot time.Time) error {
	firing, err := w.fire(ctx, job, slot)
	if firing.Skipped == SkipOverlap {
		w.config.Logger.Warn("slot skipped, because the job has a live run", "job", job.Name)
	}
	return err
}

// handOffDue gives the queue the runs that have come due. The entry and the run's new state
// commit together, so a hand-off that is interrupted and repeated makes one run.
func (w *worker) handOffDue(ctx context.Context, now time.Time) error {
	const due = ` FROM jobs_runs AS run WHERE entry = 0 AND due_at <= $1 `
	type scheduled struct {
		position
		announced bool
		expiresAt time.Time
	}
	for {
		// Looking first avoids SQLite's write lock while nothing is due.
		found, err := store.Value[bool](ctx, w.db.Reader(), `SELECT true`+due+`LIMIT 1`, now)
		if err != nil || !found {
			return err
		}
		var runs []scheduled
		err = w.writeBatch(ctx, func(t *txn) error {
			runs, err = store.Rows(ctx, t.Conn, func(s *scheduled) []any { return append(s.fields(), &s.announced, &s.expiresAt) },
				`SELECT`+positionColumns+`, announced, expires_at`+due+`ORDER BY due_at, id LIMIT $2`+w.db.Either("", " FOR UPDATE SKIP LOCKED"),
				now, batchSize)
			if err != nil {
				return err
			}
			moves := make([]move, len(runs))
			for i, run := range runs {
				moves[i] = move{position: run.position, to: Queued}
				if !run.expiresAt.IsZero() && !run.expiresAt.After(now) {
					moves[i] = run.fail(Expired, CodeExpired)
				}
				moves[i].unannounced = !run.announced
			}
			_, err = t.apply(ctx, moves)
			return err
		})
		if err != nil || len(runs) < batchSize {
			return err
		}
	}
}
