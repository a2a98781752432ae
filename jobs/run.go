package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rcf/rcf/jobs/internal/store"
)

// State is the stage that a run has reached.
type State string

// The last four states are terminal.
const (
	Scheduled         State = "scheduled"         // not yet handed to the queue, as a one-shot before its time
	Queued            State = "queued"            // waiting for a worker
	Running           State = "running"           // in a handler
	Retrying          State = "retrying"          // waiting for its next attempt
	NeedsVerification State = "needsVerification" // an at-most-once run of unknown outcome, parked for a person
	Completed         State = "completed"         // it succeeded
	Failed            State = "failed"            // a dead letter
	Cancelled         State = "cancelled"         // by an operator
	Expired           State = "expired"           // its expiry passed before it could start
)

// States returns every state, in the order in which a run reaches them.
func States() []State {
	return []State{Scheduled, Queued, Running, Retrying, NeedsVerification, Completed, Failed, Cancelled, Expired}
}

func (s State) waiting() bool { return s == Queued || s == Retrying }

func (s State) finished() bool {
	return s == Completed || s == Failed || s == Cancelled || s == Expired
}

// Run is one piece of work, through all of its attempts. A time that does not apply is zero.
type Run struct {
	ID        string          `json:"id"`
	Job       string          `json:"job"`
	Workspace string          `json:"workspace,omitempty"`
	Key       string          `json:"key,omitempty"`
	State     State           `json:"state"`
	Attempts  int             `json:"attempts"`
	Input     json.RawMessage `json:"input"`
	// Code classifies the latest failure, and Error is the start of its text. Error may quote
	// the input, so protect it in the same way.
	Code  string `json:"code,omitempty"`
	Error string `json:"error,omitempty"`

	CreatedAt  time.Time `json:"createdAt"`
	DueAt      time.Time `json:"dueAt"` // of its latest or next attempt
	ExpiresAt  time.Time `json:"expiresAt,omitzero"`
	StartedAt  time.Time `json:"startedAt,omitzero"` // of its latest attempt
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

// runColumns are those that jobs_runs and jobs_history share.
const runColumns = ` id, job, workspace, idempotency_key, state, attempts, code, error, created_at, due_at, expires_at, started_at, input `

// fields matches runColumns and then finished_at.
func (r *Run) fields() []any {
	return []any{
		&r.ID, &r.Job, &r.Workspace, &r.Key, &r.State, &r.Attempts, &r.Code, &r.Error,
		&r.CreatedAt, &r.DueAt, &r.ExpiresAt, &r.StartedAt, (*[]byte)(&r.Input), &r.FinishedAt,
	}
}

// Filter selects runs. An empty Job or State matches all.
type Filter struct {
	Job   string
	State State
	// Workspace is the reader's scope. Empty sees only runs that belong to no workspace.
	Workspace string
	// AllWorkspaces is the operator's view, and overrides Workspace.
	AllWorkspaces bool
	// Before is the id of the last run of the previous page.
	Before string
	// Limit is the most runs to return. Zero means 100.
	Limit int
}

// Runs lists runs, newest first. The dead letters are those whose state is [Failed].
func (c *Client) Runs(ctx context.Context, filter Filter) ([]Run, error) {
	return c.filterRuns(ctx, filter, runColumns)
}

// EachRun is [Client.Runs] for pages that may not fit in memory: it reads large inputs one at a time.
// It stops at the first error from visit.
func (c *Client) EachRun(ctx context.Context, filter Filter, visit func(Run) error) error {
	runs, err := c.filterRuns(ctx, filter, strings.Replace(runColumns, " input ", " CASE WHEN octet_length(input) <= 8192 THEN input ELSE '' END ", 1))
	if err != nil {
		return err
	}
	for _, run := range runs {
		if len(run.Input) == 0 {
			whole, err := c.Run(ctx, run.ID)
			if errors.Is(err, ErrNotFound) {
				continue // it has just been deleted
			} else if err != nil {
				return err
			}
			run.Input = whole.Input
		}
		if err := visit(run); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) filterRuns(ctx context.Context, filter Filter, columns string) ([]Run, error) {
	if filter.State != "" && !slices.Contains(States(), filter.State) {
		return nil, invalidf("the state %q is not one of %v", filter.State, States())
	}
	if filter.Limit < 0 {
		return nil, invalidf("the limit cannot be negative")
	}
	if err := cmp.Or(checkLabel("job", filter.Job), checkLabel("workspace", filter.Workspace)); err != nil {
		return nil, err
	}
	if id, _ := uuid.Parse(filter.Before); filter.Before != "" && id.String() != filter.Before {
		return nil, invalidf("before: %.100q is not a run id; use the id of the last run on the previous page", filter.Before)
	}
	where, args := "true", []any{}
	and := func(applies bool, condition string, arg any) {
		if applies {
			args = append(args, arg)
			where += fmt.Sprintf(" AND %s $%d", condition, len(args))
		}
	}
	and(filter.Job != "", "job =", filter.Job)
	and(filter.Before != "", "id <", filter.Before)
	// SQLite uses a partial index only for a query that repeats its condition.
	and(filter.State == Completed, "state =", filter.State)
	and(filter.State != Completed && filter.State != "", "state <> 'completed' AND state =", filter.State)
	and(!filter.AllWorkspaces && filter.Workspace == "", "workspace =", "")
	and(!filter.AllWorkspaces && filter.Workspace != "", "workspace <> '' AND workspace =", filter.Workspace)
	return c.selectRuns(ctx, columns, cmp.Or(filter.Limit, 100), where, args...)
}

// Run returns one run, of any workspace.
func (c *Client) Run(ctx context.Context, id string) (Run, error) {
	if isWord(id, longestName) {
		found, err := c.selectRuns(ctx, runColumns, 1, "id = $1", id)
		if err != nil {
			return Run{}, err
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return Run{}, errorf(ErrNotFound, "there is no run with the id %q", id)
}

// selectRuns reads both tables in one statement, so a run that finishes meanwhile is seen once.
func (c *Client) selectRuns(ctx context.Context, columns string, limit int, where string, args ...any) ([]Run, error) {
	return store.Rows(ctx, c.db.Reader(), (*Run).fields, fmt.Sprintf(`
		SELECT * FROM (SELECT %[1]s, 0 FROM jobs_runs WHERE %[2]s ORDER BY id DESC LIMIT %[3]d) AS unfinished
		UNION ALL
		SELECT * FROM (SELECT %[1]s, finished_at FROM jobs_history WHERE %[2]s ORDER BY id DESC LIMIT %[3]d) AS finished
		ORDER BY id DESC LIMIT %[3]d`, columns, where, limit), args...)
}

// Count is how many runs of a job are in a state.
type Count struct {
	Job   string `json:"job"`
	State State  `json:"state"`
	Runs  int64  `json:"runs"`
}

// Counts counts the runs that are kept, over all workspaces, and leaves out zeros.
func (c *Client) Counts(ctx context.Context) ([]Count, error) {
	finished := `SELECT job, state, CAST(sum(runs) AS bigint) FROM jobs_totals GROUP BY job, state HAVING sum(runs) > 0`
	if c.db.Scoped(ctx) { // the totals cover workspaces that this role may not see
		finished = `SELECT job, state, count(*) FROM jobs_history GROUP BY job, state`
	}
	return store.Rows(ctx, c.db.Reader(), func(n *Count) []any { return []any{&n.Job, &n.State, &n.Runs} }, `
		SELECT job, state, count(*) FROM jobs_runs GROUP BY job, state
		UNION ALL `+finished+` ORDER BY job, state`)
}
