package jobs_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/jobs"
)

// restart stops a worker, lets time pass, and starts another that catches up.
func (w *world) restart(client *jobs.Client, downtime time.Duration, all ...jobs.Job) *jobs.Client {
	w.Helper()
	w.ok(client.Close())
	w.clock.Advance(downtime)
	client = w.start(jobs.Config{CatchUp: true}, all...)
	w.pass(0, client)
	return client
}

func TestFirstSeenIsStampedOnceAndIsNoRun(t *testing.T) {
	onBoth(t, func(w *world) {
		job := cronJob("annual", "@yearly")
		client := w.restart(w.start(jobs.Config{CatchUp: true}, job), 30*day, job)
		w.equal("status", must(client.Jobs(w.ctx)), []jobs.JobStatus{
			{Name: "annual", Cron: "@yearly", FirstSeenAt: monday, NextAt: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)},
		})
		w.equal("runs", w.slots(client), []string{})
	})
}

func TestOnlyAJobsOwnSlotsAreMissed(t *testing.T) {
	onBoth(t, func(w *world) {
		w.clock.Advance(3 * day) // Thursday noon
		all := []jobs.Job{cronJob("annual", "@yearly"), cronJob("weekday", "0 9 * * 1-5")}
		client := w.start(jobs.Config{CatchUp: true}, all...)
		w.pass(0, client)
		w.equal("when new", w.fired(), []string{})
		client = w.restart(client, day, all...)
		w.equal("on Friday, never having run", w.fired(), []string{"weekday"})
		w.restart(client, 2*day, append(all, cronJob("new-daily", "@daily"))...)
		w.equal("on Sunday", w.fired(), []string{"weekday"})
	})
}

func TestRunByHandCoversEarlierSlots(t *testing.T) {
	onBoth(t, func(w *world) {
		job := cronJob("daily", "@daily")
		client := w.start(jobs.Config{ExternalCron: true}, job)
		w.clock.Advance(day)
		w.perform(client, "daily")
		w.restart(client, time.Hour, job)
		w.equal("runs", w.fired(), []string{"daily"})
	})
}

func TestMissedJobsFireOnceMostOverdueFirst(t *testing.T) {
	onBoth(t, func(w *world) {
		all := []jobs.Job{
			cronJob("a-weekly", "@weekly"), cronJob("b-minutely", "* * * * *"), cronJob("c-daily", "@daily"),
			{Name: "opted-out", Cron: "@hourly", SkipCatchUp: true, Handler: succeed},
		}
		client := w.restart(w.start(jobs.Config{CatchUp: true}, all...), 400*day, all...)
		w.restart(client, 0, all...)
		w.equal("started", w.jobsWith(jobs.JobStarted), []string{"b-minutely", "c-daily", "a-weekly"})
	})
}

func TestNothingIsCaughtUpUnlessAsked(t *testing.T) {
	onBoth(t, func(w *world) {
		job := cronJob("daily", "@daily")
		w.ok(w.start(jobs.Config{}, job).Close())
		w.clock.Advance(3 * day)
		w.pass(0, w.start(jobs.Config{}, job))
		w.equal("fired", w.fired(), []string{})
	})
}

func TestUnknownStampMeansDoNotFire(t *testing.T) {
	onBoth(t, func(w *world) {
		all := []jobs.Job{cronJob("intact", "@daily"), cronJob("missing", "@daily"), cronJob("unreadable", "@daily")}
		client := w.start(jobs.Config{CatchUp: true}, all...)
		garbage := "'last week'"
		if w.postgres {
			garbage = "-5"
		}
		w.tamper(client, `UPDATE jobs_definitions SET first_seen_at = 0 WHERE name = 'missing'`)
		w.tamper(client, `UPDATE jobs_definitions SET first_seen_at = `+garbage+` WHERE name = 'unreadable'`)
		client = w.restart(client, 3*day, all...)
		w.equal("fired", w.fired(), []string{"intact"})
		w.restart(client, day, all...)
		w.equal("once stamped anew", w.fired(), []string{"intact", "intact", "missing", "unreadable"})
	})
}

func TestFailureToStampDoesNotStopStartUp(t *testing.T) {
	onBoth(t, func(w *world) {
		w.sabotage(w.open(jobs.Config{}), "UPDATE OF first_seen_at ON jobs_definitions")
		job := cronJob("daily", "@daily")
		client := w.restart(w.start(jobs.Config{CatchUp: true}, job), 3*day, job)
		w.equal("logged", strings.Contains(w.logged(), "stamping firstSeenAt failed"), true)
		w.equal("caught up", w.fired(), []string{})
		w.pass(day, client)
		w.equal("its next slot", w.jobsWith(jobs.JobCompleted), []string{"daily"})
	})
}

func TestOneShotDueInDowntimeFiresOnce(t *testing.T) {
	onBoth(t, func(w *world) {
		job := jobs.Job{Name: "remind", Handler: succeed}
		client := w.start(jobs.Config{CatchUp: true}, job)
		due := w.enqueue(client, jobs.Request{Job: "remind", Delay: time.Hour})
		future := w.enqueue(client, jobs.Request{Job: "remind", Delay: 90 * day})
		client = w.restart(w.restart(client, day, job), day, job)
		w.equal("due", w.story(due), ranOnce)
		w.equal("future", w.outcome(client, future), "scheduled 0")
	})
}
