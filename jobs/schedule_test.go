package jobs_test

import (
	"sync"
	"testing"
	"time"

	"github.com/rcf/rcf/jobs"
)

func cronJob(name, cron string) jobs.Job { return jobs.Job{Name: name, Cron: cron, Handler: succeed} }

// slots lists when each run was due, oldest first.
func (w *world) slots(client *jobs.Client) (times []string) {
	for _, run := range must(client.Runs(w.ctx, jobs.Filter{})) {
		times = append([]string{run.DueAt.Format("Jan 2 15:04")}, times...)
	}
	return times
}

func TestCronFiresOnTheMinute(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, cronJob("refresh", "* * * * *"))
		w.pass(40*time.Second-time.Millisecond, client)
		w.equal("early", w.slots(client), []string{})
		w.pass(time.Millisecond, client)
		w.pass(30*time.Second, client)
		w.equal("on the minute", w.slots(client), []string{"Mar 2 12:01"})
		w.pass(300*day, client)
		w.equal("after a jump", w.slots(client), []string{"Mar 2 12:01", "Dec 27 12:01"})
		w.equal("completed", len(w.jobsWith(jobs.JobCompleted)), 2)
	})
}

func TestCronFollowsItsZone(t *testing.T) {
	onBoth(t, func(w *world) {
		w.clock.Set(time.Date(2026, 11, 1, 5, 0, 0, 0, time.UTC))
		client := w.start(jobs.Config{}, jobs.Job{Name: "night", Cron: "30 1 * * *", Zone: "America/New_York", Handler: succeed})
		for range 5 {
			w.pass(30*time.Minute, client)
		}
		w.equal("slots", w.slots(client), []string{"Nov 1 05:30"})
	})
}

func TestWorkerTicksByItself(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start(jobs.Config{}, cronJob("refresh", "* * * * *"))
		w.clock.Advance(time.Minute)
		w.await("the slot has run", func() bool { return len(w.jobsWith(jobs.JobCompleted)) == 1 })
	})
}

func TestThreeSchedulersFireASlotOnce(t *testing.T) {
	onBoth(t, func(w *world) {
		job := cronJob("refresh", "* * * * *")
		slowClock := jobs.NewManualClock(monday)
		a, b, slow := w.start(jobs.Config{}, job), w.start(jobs.Config{}, job), w.start(jobs.Config{Clock: slowClock}, job)
		for range 3 {
			w.clock.Advance(time.Minute)
			var ticks sync.WaitGroup
			for _, client := range []*jobs.Client{a, b} {
				ticks.Go(func() { w.check(client.Tick(w.ctx)) })
			}
			ticks.Wait()
			w.pass(0, a, b)
			slowClock.Advance(time.Minute) // the run has finished by now
			w.pass(0, slow)
		}
		w.equal("slots", w.slots(a), []string{"Mar 2 12:01", "Mar 2 12:02", "Mar 2 12:03"})
	})
}

func TestClockSetBackRepeatsNothing(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, cronJob("hourly", "@hourly"))
		for _, hours := range []int{1, 1, -2, 1, 1, 1} {
			w.pass(time.Duration(hours)*time.Hour, client)
		}
		w.equal("slots", w.slots(client), []string{"Mar 2 13:00", "Mar 2 14:00", "Mar 2 15:00"})
	})
}

func TestOneShotsFireOnceAndRetire(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{ExternalCron: true}, jobs.Job{Name: "remind", Handler: succeed})
		delayed := w.enqueue(client, jobs.Request{Job: "remind", Delay: time.Hour})
		timed := w.enqueue(client, jobs.Request{Job: "remind", At: monday.Add(day)})
		past := w.enqueue(client, jobs.Request{Job: "remind", At: monday.Add(-day)})
		outcomes := func() []string {
			return []string{w.outcome(client, past), w.outcome(client, delayed), w.outcome(client, timed)}
		}
		w.pass(time.Hour-time.Millisecond, client)
		w.equal("early", outcomes(), []string{"completed 1", "scheduled 0", "scheduled 0"})
		w.pass(time.Millisecond, client)
		w.equal("after the delay", outcomes(), []string{"completed 1", "completed 1", "scheduled 0"})
		w.pass(day, client)
		w.pass(day, client)
		w.equal("log", w.story(timed), ranOnce)
	})
}

func TestFireIsIdempotentForASlot(t *testing.T) {
	onBoth(t, func(w *world) {
		worker := w.start(jobs.Config{ExternalCron: true, CatchUp: true}, cronJob("hourly", "@hourly"), jobs.Job{Name: "plain", Handler: succeed})
		w.pass(2*time.Hour, worker)
		w.equal("fired by the worker", w.fired(), []string{})

		timer := w.open(jobs.Config{})
		firings := make([]jobs.Firing, 5)
		var fires sync.WaitGroup
		for i := range firings {
			fires.Go(func() { firings[i] = must(timer.Fire(w.ctx, "hourly", time.Time{})) })
		}
		fires.Wait()
		w.pass(time.Minute, worker)
		w.equal("slots", w.slots(worker), []string{"Mar 2 14:00"})
		again := must(timer.Fire(w.ctx, "hourly", time.Time{}))
		w.equal("again", again.Skipped, jobs.SkipFired)
		for _, firing := range firings {
			w.equal("the slot's run", firing.RunID, again.RunID)
		}
		w.equal("an older slot", must(timer.Fire(w.ctx, "hourly", monday)).Skipped, jobs.SkipFired)

		w.refused(errOf(timer.Fire(w.ctx, "hourly", monday.Add(day))), jobs.ErrInvalid, "future")
		w.refused(errOf(timer.Fire(w.ctx, "plain", time.Time{})), jobs.ErrInvalid, "no cron")
		w.refused(errOf(timer.Fire(w.ctx, "unknown", time.Time{})), jobs.ErrNotFound)
	})
}
