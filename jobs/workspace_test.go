package jobs_test

import (
	"context"
	"testing"
	"time"

	"github.com/rcf/rcf/jobs"
)

var workspaceTables = []string{"jobs_definitions", "jobs_runs", "jobs_history", "jobs_keys", "jobs_spend"}

// tenantJobs gives each workspace a daily job that spends 5 and fails.
func tenantJobs(workspaces ...string) (all []jobs.Job) {
	for _, workspace := range workspaces {
		all = append(all, jobs.Job{
			Name: "report:" + workspace, Workspace: workspace, Cron: "@daily",
			Handler: func(ctx context.Context, a *jobs.Attempt) error { return jobs.Permanent("broken", a.Spend(ctx, 5)) },
		})
	}
	return all
}

// populate gives a workspace of tenantJobs a finished run and a waiting one, each with a key.
func (w *world) populate(client *jobs.Client, workspace string) {
	w.enqueue(client, jobs.Request{Job: "report:" + workspace, Key: "finished"})
	w.enqueue(client, jobs.Request{Job: "report:" + workspace, Key: "waiting", Delay: 100 * day})
	w.pass(0, client)
}

// rowsOf counts a workspace's rows in each of workspaceTables.
func (w *world) rowsOf(client *jobs.Client, workspace string) (counts []int) {
	for _, table := range workspaceTables {
		counts = append(counts, w.count(client, table+` WHERE workspace = '`+workspace+`'`))
	}
	return counts
}

func TestPurgeRemovesAWorkspace(t *testing.T) {
	onBoth(t, func(w *world) {
		g := newGate()
		client := w.start(jobs.Config{}, append(tenantJobs("acme", "zenith"), jobs.Job{Name: "long", Handler: g.handle})...)
		w.populate(client, "acme")
		w.populate(client, "zenith")
		running := w.enqueue(client, jobs.Request{Job: "long", Workspace: "acme"})
		receive(w, g.entered)

		w.ok(w.open(jobs.Config{}).Purge(w.ctx, "acme"))
		w.equal("interrupted", receive(w, g.interrupted), running)
		w.pass(0, client)
		w.equal("the other's rows", w.rowsOf(client, "zenith"), []int{1, 1, 1, 2, 1})
		w.equal("failure streaks", w.count(client, "jobs_failures"), 1)
		w.pass(day, client)
		w.equal("fired from outside", must(client.Fire(w.ctx, "report:acme", time.Time{})).Skipped, jobs.SkipPaused)
		w.equal("its rows after its slot", w.rowsOf(client, "acme"), []int{0, 0, 0, 0, 0})
		w.ok(client.Close())

		client = w.start(jobs.Config{CatchUp: true}, tenantJobs("acme")...)
		w.ok(client.Resume(w.ctx, ""))
		w.pass(day, client)
		w.equal("its rows after a restart", w.rowsOf(client, "acme"), []int{0, 0, 0, 0, 0})
		w.equal("listed as paused", must(client.Jobs(w.ctx))[0].Paused, true)
		w.ok(client.Resume(w.ctx, "report:acme"))
		w.pass(day, client)
		w.equal("runs once it is resumed", len(must(client.Runs(w.ctx, jobs.Filter{Workspace: "acme"}))), 1)
		w.refused(client.Purge(w.ctx, ""), jobs.ErrInvalid)
	})
}

func TestResetKeepsSchedulesAndSpend(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, tenantJobs("acme", "zenith")...)
		w.populate(client, "acme")
		w.populate(client, "zenith")
		w.ok(client.Reset(w.ctx, "acme"))
		w.equal("its rows", w.rowsOf(client, "acme"), []int{1, 1, 0, 1, 1})
		w.equal("the other's rows", w.rowsOf(client, "zenith"), []int{1, 1, 1, 2, 1})
		w.equal("spend", must(client.Spent(w.ctx)), map[string]int64{"acme": 5, "zenith": 5})
		w.pass(12*time.Hour, client)
		w.equal("runs after its slot", len(must(client.Runs(w.ctx, jobs.Filter{Workspace: "acme", State: jobs.Failed}))), 1)
	})
}

func TestReaderSeesOnlyItsWorkspace(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, tenantJobs("", "acme", "zenith")...)
		for _, workspace := range []string{"", "acme", "zenith"} {
			w.populate(client, workspace)
		}
		seen := func(filter jobs.Filter) (workspaces []string) {
			for _, run := range must(client.Runs(w.ctx, filter)) {
				workspaces = append(workspaces, run.Workspace)
			}
			return workspaces
		}
		w.equal("scoped", seen(jobs.Filter{Workspace: "acme"}), []string{"acme", "acme"})
		w.equal("asking for another's job", seen(jobs.Filter{Workspace: "acme", Job: "report:zenith"}), []string{})
		w.equal("scoped to none", seen(jobs.Filter{}), []string{"", ""})
		w.equal("operator", seen(jobs.Filter{AllWorkspaces: true}), []string{"zenith", "zenith", "acme", "acme", "", ""})
	})
}
