package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

// position is an unfinished run's state when it was read.
type position struct {
	id, job  string
	state    State
	entry    int64
	attempts int
}

const positionColumns = ` run.id, run.job, run.state, run.entry, run.attempts `

func (p *position) fields() []any { return []any{&p.id, &p.job, &p.state, &p.entry, &p.attempts} }

// move takes a run to another state, if it is still where it was read. Every change of state
// except starting is a move, so when workers, reconcilers and operators race, exactly one wins.
type move struct {
	position
	to            State
	code, message string
	delay         time.Duration // before the next attempt
	refund        int           // attempts that do not count
	event         EventKind     // to log, if any
	unannounced   bool          // its jobScheduled has not been logged yet
	took          time.Duration
}

// fail returns the move for a failed attempt or run.
func (p position) fail(to State, code string) move {
	return move{position: p, to: to, code: code, event: JobFailed}
}

// handBack returns the move for an attempt that a stopping worker interrupts.
// If the run was cancelled instead, the move has no effect.
func (p position) handBack() move { return move{position: p, to: Queued, refund: 1, event: JobFailed} }

// apply makes moves, and returns those that took effect.
func (t *txn) apply(ctx context.Context, moves []move) ([]move, error) {
	var ending, continuing []move
	for _, m := range moves {
		if m.to.finished() {
			ending = append(ending, m)
		} else {
			continuing = append(continuing, m)
		}
	}
	ended, err := t.archive(ctx, ending)
	if err != nil {
		return nil, err
	}
	continued, err := t.update(ctx, continuing)
	if err != nil {
		return nil, err
	}
	moved := make(map[string]bool, len(moves))
	for _, id := range slices.Concat(ended, continued) {
		moved[id] = true
	}
	made := make([]move, 0, len(moved))
	for _, m := range moves {
		if moved[m.id] {
			made = append(made, m)
			for _, event := range m.events() {
				t.log(event)
			}
		}
	}
	return made, t.countFailures(ctx, made)
}

func (m move) events() (events []Event) {
	if m.unannounced {
		events = append(events, Event{Kind: JobScheduled, RunID: m.id, Job: m.job})
	}
	if m.event == "" {
		return events
	}
	event := Event{Kind: m.event, RunID: m.id, Job: m.job, Attempts: m.attempts, Duration: m.took}
	if !m.to.waiting() {
		event.Code = m.code
	}
	return append(events, event)
}

const moveColumns = `run text, was_entry bigint, was text, becomes text, new_code text, new_error text`

// unmoved joins each move of a batch to its run, if that is still where it was read.
func (t *txn) unmoved() string {
	return ` id` + t.client.db.Matches("run") + `AND entry = was_entry AND state = was `
}

func (m move) row() []any { return []any{m.id, m.entry, m.state, m.to, m.code, m.message} }

// archive moves runs into history, and returns the ids of those that it moved.
func (t *txn) archive(ctx context.Context, moves []move) ([]string, error) {
	if len(moves) == 0 {
		return nil, nil
	}
	rows := make([][]any, len(moves))
	for i, m := range moves {
		rows[i] = m.row()
	}
	const (
		insert  = ` INSERT INTO jobs_history (` + runColumns + `, finished_at) `
		outcome = ` id, job, workspace, idempotency_key, becomes, attempts, new_code, new_error, created_at, due_at, expires_at, started_at, input `
	)
	db := t.client.db
	if db.Postgres() {
		return store.Column[string](ctx, t.Conn,
			`WITH ended AS (DELETE FROM jobs_runs USING`+db.Batch(moveColumns)+`WHERE`+t.unmoved()+`RETURNING`+outcome+`)`+
				insert+`SELECT *, $2 FROM ended RETURNING id`, store.JSON{Slice: rows}, t.now)
	}
	ids, err := store.Column[string](ctx, t.Conn,
		insert+`SELECT`+outcome+`, $2 FROM`+db.Batch(moveColumns)+`CROSS JOIN jobs_runs WHERE`+t.unmoved()+`RETURNING id`,
		store.JSON{Slice: rows}, t.now)
	if err != nil {
		return nil, err
	}
	_, err = t.Exec(ctx, `DELETE FROM jobs_runs WHERE id`+db.InList(), store.JSON{Slice: ids})
	return ids, err
}

// update changes runs that stay unfinished, with a new entry for each that is to run again,
// and returns the ids of those that it changed.
func (t *txn) update(ctx context.Context, moves []move) ([]string, error) {
	if len(moves) == 0 {
		return nil, nil
	}
	var entries []entry
	for _, m := range moves {
		if m.to.waiting() {
			// An attempt that lost its worker has already waited its turn.
			entries = append(entries, entry{RunID: m.id, job: m.job, delay: m.delay, urgent: m.state == Running && m.delay == 0})
		}
	}
	entryIDs, err := t.dispatch(ctx, entries)
	if err != nil {
		return nil, err
	}
	rows := make([][]any, len(moves))
	for i, m := range moves {
		var due time.Time
		if m.state == Running && m.to.waiting() {
			due = t.now.Add(m.delay)
		}
		rows[i] = append(m.row(), entryIDs[m.id], store.Millis(due), m.refund)
	}
	return store.Column[string](ctx, t.Conn, `
		UPDATE jobs_runs SET state = becomes, attempts = attempts - refund, announced = true,
			code = coalesce(nullif(new_code, ''), code), error = CASE new_code WHEN '' THEN error ELSE new_error END,
			entry = coalesce(nullif(new_entry, 0), entry), due_at = coalesce(nullif(new_due, 0), due_at)
		FROM`+t.client.db.Batch(moveColumns+`, new_entry bigint, new_due bigint, refund integer`)+`
		WHERE`+t.unmoved()+`RETURNING id`, store.JSON{Slice: rows})
}
