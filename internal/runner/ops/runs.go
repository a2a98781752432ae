package ops

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/jobs"
)

// DeadLetters is another name for the failed state.
const DeadLetters = "dead"

// States lists what a Query's state can be.
func States() []string {
	var names []string
	for _, state := range jobs.States() {
		names = append(names, string(state))
	}
	return append(names, DeadLetters)
}

// A Query selects runs, newest first. With no workspace it sees only the runs that have none.
type Query struct {
	Job, State, Workspace string
	AllWorkspaces         bool
	// Before is the id of the last run on the previous page.
	Before string
	Limit  int
}

// DefaultLimit and MaxLimit are sizes of a page.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// A Run has the run log's names for its id and its job, so that the two can be joined.
type Run struct {
	ID        string      `json:"jobId"`
	Job       string      `json:"jobName"`
	Workspace string      `json:"workspace,omitzero"`
	Key       string      `json:"key,omitzero"`
	State     jobs.State  `json:"state"`
	Attempts  int         `json:"attempts"`
	Input     jsondoc.Raw `json:"input"`
	// Code and Error are those of the latest failure.
	Code       string    `json:"code,omitzero"`
	Error      string    `json:"error,omitzero"`
	CreatedAt  time.Time `json:"createdAt"`
	DueAt      time.Time `json:"dueAt"`
	ExpiresAt  time.Time `json:"expiresAt,omitzero"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

func newRun(r jobs.Run) Run {
	return Run{
		r.ID, r.Job, r.Workspace, r.Key, r.State, r.Attempts, jsondoc.Raw(r.Input), r.Code, r.Error,
		r.CreatedAt, r.DueAt, r.ExpiresAt, r.StartedAt, r.FinishedAt,
	}
}

// Run returns one run, of any workspace.
func (o Operator) Run(ctx context.Context, id string) (Run, error) {
	run, err := o.Client.Run(ctx, id)
	return newRun(run), err
}

// Runs calls visit with each run of one page. If there are older runs, it returns the Before of the next page.
func (o Operator) Runs(ctx context.Context, q Query, visit func(Run) error) (next string, err error) {
	switch {
	case q.State != "" && !slices.Contains(States(), q.State):
		return "", diag.Inputf("state: there is no state %.100q; %s", q.State, diag.Suggest(q.State, States(), "use one of "+strings.Join(States(), ", ")))
	case q.Limit < 1 || q.Limit > MaxLimit:
		return "", diag.Inputf("limit: %d is out of range; ask for 1 to %d runs, and for more with before", q.Limit, MaxLimit)
	case q.Workspace != "" && q.AllWorkspaces:
		return "", diag.Inputf("ask for one workspace or for all, not both")
	case q.State == DeadLetters:
		q.State = string(jobs.Failed)
	}
	filter := jobs.Filter{Job: q.Job, State: jobs.State(q.State), Workspace: q.Workspace, AllWorkspaces: q.AllWorkspaces, Before: q.Before, Limit: q.Limit + 1}
	var last string
	err = o.Client.EachRun(ctx, filter, func(run jobs.Run) error {
		if q.Limit == 0 {
			next = last
			return nil
		}
		q.Limit, last = q.Limit-1, run.ID
		return visit(newRun(run))
	})
	return next, err
}

// WriteRuns writes one page as JSON. A bad query writes nothing.
func (o Operator) WriteRuns(ctx context.Context, q Query, list *RunList) error {
	next, err := o.Runs(ctx, q, func(run Run) error { return list.Add(jsondoc.Compact(run)) })
	if err != nil {
		return err
	}
	return list.End(next)
}

// A RunList writes {"runs": [...], "next": ID} on one line, a run at a time.
type RunList struct {
	to io.Writer
	// Started is set once anything has been written.
	Started bool
}

// NewRunList returns a list that has written nothing yet.
func NewRunList(to io.Writer) *RunList { return &RunList{to: to} }

// Add writes one element, which is JSON.
func (l *RunList) Add(element []byte) error {
	before := ","
	if !l.Started {
		before, l.Started = `{"runs":[`, true
	}
	// Control characters can only be inside JSON strings, where \u escapes keep the same value.
	_, err := io.WriteString(l.to, before+escape.Line(string(element), ""))
	return err
}

// End closes the list. An empty next is left out.
func (l *RunList) End(next string) error {
	end := "]}\n"
	if next != "" {
		end = `],"next":` + string(jsondoc.Compact(next)) + "}\n"
	}
	if !l.Started {
		end = `{"runs":[` + end
	}
	_, err := io.WriteString(l.to, end)
	return err
}

// Retry gives a run that has ended, other than by completing, a new set of attempts.
func (o Operator) Retry(ctx context.Context, id string) (Run, error) {
	return o.after(ctx, id, o.Client.Retry(ctx, id))
}

// Cancel ends an unfinished run.
func (o Operator) Cancel(ctx context.Context, id string) (Run, error) {
	return o.after(ctx, id, o.Client.Cancel(ctx, id))
}

// Settle records what a person found out about a run that needs verification.
func (o Operator) Settle(ctx context.Context, id, as string) (Run, error) {
	if state := jobs.State(as); state != jobs.Completed && state != jobs.Failed {
		return Run{}, diag.Inputf("as: say completed if the work was done, or failed if it was not")
	}
	return o.after(ctx, id, o.Client.Resolve(ctx, id, jobs.State(as)))
}

func (o Operator) after(ctx context.Context, id string, change error) (Run, error) {
	if change != nil {
		return Run{}, change
	}
	return o.Run(ctx, id)
}

// A Clearing is the result of a purge or a reset.
type Clearing struct {
	Workspace string `json:"workspace"`
	Purged    bool   `json:"purged"`
	// HadRuns is false for a workspace that is empty, or whose name is misspelled.
	HadRuns bool `json:"hadRuns"`
}

// Clear removes a workspace's history and, if it is a purge, its schedules and spend too.
func (o Operator) Clear(ctx context.Context, workspace string, purge bool) (Clearing, error) {
	runs, err := o.Client.Runs(ctx, jobs.Filter{Workspace: workspace, Limit: 1})
	if err != nil {
		return Clearing{}, err
	}
	done := Clearing{workspace, purge, len(runs) > 0}
	if purge {
		return done, o.Client.Purge(ctx, workspace)
	}
	return done, o.Client.Reset(ctx, workspace)
}
