package ops

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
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
	// Before is the Next of the page before.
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

// A Page has a Next if there are older runs.
type Page struct {
	Runs []Run  `json:"runs"`
	Next string `json:"next,omitzero"`
}

// Runs returns one page.
func (o Operator) Runs(ctx context.Context, q Query) (Page, error) {
	switch {
	case q.State != "" && !slices.Contains(States(), q.State):
		return Page{}, diag.Inputf("state: there is no state %.100q; %s", q.State, diag.Suggest(q.State, States(), "use one of "+strings.Join(States(), ", ")))
	case q.Limit < 1 || q.Limit > MaxLimit:
		return Page{}, diag.Inputf("limit: %d is out of range; ask for 1 to %d runs, and for more with before", q.Limit, MaxLimit)
	case q.Workspace != "" && q.AllWorkspaces:
		return Page{}, diag.Inputf("ask for one workspace or for all, not both")
	case q.State == DeadLetters:
		q.State = string(jobs.Failed)
	}
	runs, err := o.Client.Runs(ctx, jobs.Filter{
		Job: q.Job, State: jobs.State(q.State), Workspace: q.Workspace, AllWorkspaces: q.AllWorkspaces, Before: q.Before, Limit: q.Limit + 1,
	})
	var page Page
	if len(runs) > q.Limit {
		runs, page.Next = runs[:q.Limit], runs[q.Limit-1].ID
	}
	for _, run := range runs {
		page.Runs = append(page.Runs, newRun(run))
	}
	return page, err
}

// Retry gives a run that has ended, other than by completing, a new set of attempts.
func (o Operator) Retry(ctx context.Context, id string) (Run, error) {
	return o.after(ctx, id, o.Client.Retry(ctx, id))
}

// Cancel withdraws a run that has not ended.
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
	// HadRuns is false for a workspace that is empty, or whose name is misspelt.
	HadRuns bool `json:"hadRuns"`
}

// Clear removes a workspace's history and, if it is a purge, its schedules and spend too.
func (o Operator) Clear(ctx context.Context, workspace string, purge bool) (Clearing, error) {
	page, err := o.Runs(ctx, Query{Workspace: workspace, Limit: 1})
	if err != nil {
		return Clearing{}, err
	}
	done := Clearing{workspace, purge, len(page.Runs) > 0}
	if purge {
		return done, o.Client.Purge(ctx, workspace)
	}
	return done, o.Client.Reset(ctx, workspace)
}
