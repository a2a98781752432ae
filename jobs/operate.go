package jobs

import (
	"context"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

// overrule makes moves from outside the runs' workers. Each worker interrupts its own handlers; see [worker.interruptLost].
func (c *Client) overrule(ctx context.Context, moves ...move) (made []move, err error) {
	err = c.writeBatch(ctx, func(t *txn) error {
		made, err = t.overrule(ctx, moves)
		return err
	})
	if err != nil {
		return nil, err
	}
	return made, nil
}

func (t *txn) overrule(ctx context.Context, moves []move) ([]move, error) {
	made, err := t.apply(ctx, moves)
	if err != nil {
		return nil, err
	}
	var taken []int64
	for _, m := range made {
		if m.state == Running {
			taken = append(taken, m.entry)
		}
	}
	if err := t.Discard(ctx, taken); err != nil {
		return nil, err
	}
	return made, t.leaveForWorker(ctx, made)
}

// operate calls act to change a run, and explains why if it did not.
func (c *Client) operate(ctx context.Context, id, rule string, act func(*txn) (bool, error)) error {
	if isWord(id, longestName) {
		var done bool
		err := c.write(ctx, func(t *txn) (err error) {
			done, err = act(t)
			return err
		})
		if err != nil || done {
			return err
		}
	}
	run, err := c.Run(ctx, id)
	if err != nil {
		return err
	}
	return errorf(ErrState, "the run %s is in the state %s, and %s", id, run.State, rule)
}

// end finishes an unfinished run that meets a condition.
func (t *txn) end(ctx context.Context, id, condition string, how func(position) move) (bool, error) {
	var announced bool
	found, err := store.Rows(ctx, t.Conn, func(p *position) []any { return append(p.fields(), &announced) },
		`SELECT`+positionColumns+`, announced FROM jobs_runs AS run WHERE id = $1 AND `+condition+t.client.db.Either("", " FOR UPDATE"), id)
	if err != nil || len(found) == 0 {
		return false, err
	}
	m := how(found[0])
	m.unannounced = !announced
	_, err = t.overrule(ctx, []move{m})
	return true, err
}

// Cancel ends an unfinished run, and interrupts its handler on whichever worker has it.
// Neither reconciling nor a repeat of its idempotency key brings it back.
func (c *Client) Cancel(ctx context.Context, id string) error {
	return c.operate(ctx, id, "only an unfinished run can be cancelled", func(t *txn) (bool, error) {
		return t.end(ctx, id, "true", func(run position) move { return run.fail(Cancelled, CodeCancelled) })
	})
}

// Resolve records what a person found out about a run that needs verification:
// [Completed] if it acted, or [Failed] if not. [Client.Retry] runs it again instead.
func (c *Client) Resolve(ctx context.Context, id string, outcome State) error {
	if outcome != Completed && outcome != Failed {
		return invalidf("a run is resolved as %s or %s, not as %q", Completed, Failed, outcome)
	}
	return c.operate(ctx, id, "only one that needs verification can be resolved", func(t *txn) (bool, error) {
		return t.end(ctx, id, "state = 'needsVerification'", func(run position) move {
			if outcome == Failed {
				return run.fail(Failed, CodeAmbiguous)
			}
			return move{position: run, to: Completed, event: JobCompleted}
		})
	})
}

// Retry queues a run again that failed, was cancelled, expired or needs verification.
// It keeps its id and input, gets all of its attempts back, and no longer expires.
func (c *Client) Retry(ctx context.Context, id string) error {
	return c.operate(ctx, id, "only one that failed, was cancelled, expired or needs verification can be retried", func(t *txn) (bool, error) {
		for _, source := range []string{
			`jobs_history WHERE state <> 'completed'`,
			`jobs_runs WHERE state = 'needsVerification'`,
		} {
			runs, err := store.Rows(ctx, t.Conn, (*Run).fields, `DELETE FROM `+source+` AND id = $1 RETURNING`+runColumns+`, 0`, id)
			if err != nil {
				return false, err
			}
			if len(runs) > 0 {
				runs[0].DueAt, runs[0].ExpiresAt = t.now, time.Time{}
				return true, t.insert(ctx, runs, handOffNow)
			}
		}
		return false, nil
	})
}

// Pause turns off a job's schedule and holds its alerts, for every worker and across
// restarts. The name "" pauses all jobs. Runs that are enqueued still run.
func (c *Client) Pause(ctx context.Context, job string) error { return c.setPaused(ctx, job, true) }

// Resume undoes [Client.Pause]. Slots that passed meanwhile do not fire; an alert that came due
// is sent once. Resuming a job by name also brings back a schedule that [Client.Purge] removed.
func (c *Client) Resume(ctx context.Context, job string) error { return c.setPaused(ctx, job, false) }

func (c *Client) setPaused(ctx context.Context, name string, paused bool) error {
	jobs := c.definitions()
	if name != "" {
		job, err := c.lookUp(ctx, c.db.Reader(), name)
		if err != nil {
			return err
		}
		jobs = []*definition{job}
	}
	introduce := c.introduce
	if name != "" && !paused {
		introduce = c.restore
	}
	if err := introduce(ctx, jobs...); err != nil {
		return err
	}
	return c.write(ctx, func(t *txn) error {
		const chosen = ` WHERE (name = $1 OR $1 = '') AND paused <> $2`
		if !paused {
			// If no worker was running, the slots during the pause have not been skipped yet.
			_, err := t.Exec(ctx, `UPDATE jobs_definitions SET last_slot = $3, last_slot_run = ''`+chosen+` AND last_slot < $3`, name, paused, t.now)
			if err != nil {
				return err
			}
		}
		_, err := t.Exec(ctx, `UPDATE jobs_definitions SET paused = $2`+chosen, name, paused)
		return err
	})
}
