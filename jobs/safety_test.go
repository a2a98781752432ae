package jobs_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/rcf/rcf/jobs"
)

func TestKnownKeyReturnsTheFirstRun(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.open(jobs.Config{}, jobs.Job{Name: "charge", Handler: succeed}, jobs.Job{Name: "other", Handler: succeed})
		request := jobs.Request{Job: "charge", Key: "order-7", Input: 1}
		receipts := make([]jobs.Receipt, 8)
		var racers sync.WaitGroup
		for i := range receipts {
			racers.Go(func() { receipts[i] = must(client.Enqueue(w.ctx, request)) })
		}
		racers.Wait()
		first := receipts[0].RunID
		for _, receipt := range receipts {
			w.equal("run", receipt.RunID, first)
		}
		w.equal("entries", w.count(client, "river_job"), 1)
		w.ok(client.Start(w.ctx))
		w.pass(0, client)

		finished := must(client.Run(w.ctx, first))
		request.Input = 2
		w.equal("once finished", must(client.Enqueue(w.ctx, request)), jobs.Receipt{RunID: first, Duplicate: true})
		w.equal("runs", must(client.Runs(w.ctx, jobs.Filter{})), []jobs.Run{finished})
		w.equal("log", w.story(first), ranOnce)

		others := must(client.EnqueueMany(w.ctx, []jobs.Request{
			{Job: "other", Key: "order-7"}, {Job: "charge", Key: "order-7", Workspace: "acme"}, {Job: "other", Key: "order-7"},
		}))
		w.equal("under another job or workspace", others, []jobs.Receipt{
			{RunID: others[0].RunID}, {RunID: others[1].RunID}, {RunID: others[0].RunID, Duplicate: true},
		})
	})
}

func TestSlotIsSkippedWhileARunIsLive(t *testing.T) {
	onBoth(t, func(w *world) {
		g := newGate()
		client := w.start(jobs.Config{Safety: &jobs.Safety{}},
			jobs.Job{Name: "alone", Cron: "* * * * *", Handler: g.handle},
			jobs.Job{Name: "overlaps", Cron: "* * * * *", Handler: g.handle, AllowOverlap: true})
		for range 2 {
			w.clock.Advance(time.Minute)
			w.ok(client.Tick(w.ctx))
		}
		close(g.release)
		w.pass(0, client)
		w.equal("while live", w.fired(), []string{"alone", "overlaps", "overlaps"})
		w.pass(time.Minute, client)
		w.equal("afterwards", w.fired()[3:], []string{"alone", "overlaps"})
	})
}

func TestPausedScheduleFiresNothing(t *testing.T) {
	onBoth(t, func(w *world) {
		job := cronJob("hourly", "@hourly")
		client, operator := w.start(jobs.Config{}, job), w.open(jobs.Config{})
		w.ok(operator.Pause(w.ctx, "hourly"))
		client = w.restart(client, time.Hour, job)
		w.pass(time.Hour, client)
		w.ok(client.Close())
		w.clock.Advance(time.Hour)
		w.equal("fired from outside", must(operator.Fire(w.ctx, "hourly", time.Time{})).Skipped, jobs.SkipPaused)
		w.clock.Advance(time.Hour)
		w.ok(operator.Resume(w.ctx, "hourly"))
		client = w.restart(client, 0, job)
		w.pass(time.Hour, client)
		w.equal("slots", w.slots(client), []string{"Mar 2 17:00"})
		w.refused(operator.Pause(w.ctx, "unknown"), jobs.ErrNotFound)
	})
}

func TestCancelInterruptsAnotherWorkersHandler(t *testing.T) {
	onBoth(t, func(w *world) {
		g := newGate()
		client := w.start(jobs.Config{}, jobs.Job{Name: "long", Handler: g.handle})
		id := w.enqueue(client, jobs.Request{Job: "long"})
		receive(w, g.entered)
		w.ok(w.open(jobs.Config{}).Cancel(w.ctx, id))
		receive(w, g.interrupted)
		w.pass(day, client)
		w.equal("log", w.story(id), []string{"jobScheduled 0", "jobStarted 1", "jobFailed 1 cancelled"})
		w.await("no entry is left", func() bool { return w.count(client, "river_job") == 0 })
	})
}

func TestRacesLeaveOneTerminalState(t *testing.T) {
	onBoth(t, func(w *world) {
		operator := w.open(jobs.Config{})
		var cancels sync.WaitGroup
		client := w.start(jobs.Config{}, jobs.Job{Name: "raced", Handler: func(_ context.Context, a *jobs.Attempt) error {
			cancels.Go(func() { _ = operator.Cancel(w.ctx, a.RunID) })
			return nil
		}})
		w.performMany(client, "raced", 60)
		cancels.Wait()
		w.equal("history", w.count(client, "jobs_history"), 60)
		for _, run := range must(client.Runs(w.ctx, jobs.Filter{})) {
			end := map[jobs.State]string{jobs.Completed: "jobCompleted 1", jobs.Cancelled: "jobFailed 1 cancelled"}[run.State]
			w.equal("log", w.story(run.ID), []string{"jobScheduled 0", "jobStarted 1", end})
		}
	})
}

func TestSupersededAttemptStoresNothing(t *testing.T) {
	onBoth(t, func(w *world) {
		g := newGate()
		client := w.start(jobs.Config{}, jobs.Job{Name: "long", Handler: func(ctx context.Context, a *jobs.Attempt) error {
			if a.Number == 1 {
				return g.handle(context.WithoutCancel(ctx), a)
			}
			return jobs.Permanent("second", nil)
		}})
		id := w.enqueue(client, jobs.Request{Job: "long"})
		receive(w, g.entered)
		w.clock.Advance(time.Hour)
		w.equal("its own worker", must(client.Reconcile(w.ctx)), jobs.Reconciled{})
		w.equal("another", must(w.open(jobs.Config{}).Reconcile(w.ctx)), jobs.Reconciled{Requeued: 1})
		w.await("the second attempt has ended", func() bool { return w.outcome(client, id) == "failed 2 second" })
		close(g.release)
		w.pass(0, client)
		w.equal("outcome", w.outcome(client, id), "failed 2 second")
	})
}

func TestParkedRunsAreResolvedByAPerson(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, jobs.Job{Name: "charge", AtMostOnce: true, Handler: func(context.Context, *jobs.Attempt) error {
			return jobs.Permanent(jobs.CodeAmbiguous, errBroken)
		}})
		for outcome, want := range map[jobs.State]string{jobs.Completed: "completed 1", jobs.Failed: "failed 1 ambiguous"} {
			id := w.perform(client, "charge")
			w.equal("parked", w.outcome(client, id), "needsVerification 1 ambiguous")
			w.refused(client.Resolve(w.ctx, id, jobs.Queued), jobs.ErrInvalid)
			w.ok(client.Resolve(w.ctx, id, outcome))
			w.equal("resolved", w.outcome(client, id), want)
			w.refused(client.Resolve(w.ctx, id, outcome), jobs.ErrState)
		}
	})
}

func TestSpendCeiling(t *testing.T) {
	onBoth(t, func(w *world) {
		spender := jobs.Job{Name: "ask", Spends: true, Handler: func(ctx context.Context, a *jobs.Attempt) error { return a.Spend(ctx, 50) }}
		client := w.start(jobs.Config{Safety: &jobs.Safety{DailySpendCeiling: 100}}, spender, jobs.Job{Name: "free", Handler: succeed})
		outcomes := func(names ...string) (all []string) {
			for _, name := range names {
				all = append(all, w.outcome(client, w.perform(client, name)))
			}
			return all
		}
		w.equal("today", outcomes("ask", "ask", "ask", "free"), []string{"completed 1", "completed 1", "failed 1 budget_exceeded", "completed 1"})
		w.equal("spent", must(client.Spent(w.ctx)), map[string]int64{"": 100})
		w.pass(12*time.Hour, client)
		w.equal("tomorrow", outcomes("ask", "ask"), []string{"completed 1", "completed 1"})
		w.ok(client.Close())
		client = w.start(jobs.Config{Safety: &jobs.Safety{}}, spender)
		w.equal("with no ceiling", outcomes("ask"), []string{"completed 1"})
	})
}
