package jobs_test

import (
	"context"
	"testing"
	"time"

	"github.com/rcf/rcf/jobs"
)

func TestCronResumesAfterTheClockWasAhead(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, cronJob("tick", "* * * * *"))
		for _, ahead := range []time.Duration{day, 30 * time.Minute} {
			w.pass(ahead, client)
			w.pass(-ahead, client)
			w.equal("the next slot", must(client.Jobs(w.ctx))[0].NextAt.Sub(w.clock.Now()), 40*time.Second)
			w.pass(time.Minute, client)
		}
		w.equal("slots", w.slots(client), []string{"Mar 3 12:00", "Mar 2 12:01", "Mar 2 12:31", "Mar 2 12:02"})
	})
}

func TestFireAfterTheClockWasAheadRepeatsNoSlot(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.open(jobs.Config{}, cronJob("daily", "@daily"))
		var skipped []jobs.Skip
		for _, move := range []time.Duration{0, 10 * day, -10 * day, day, 0} {
			w.clock.Advance(move)
			skipped = append(skipped, must(client.Fire(w.ctx, "daily", time.Time{})).Skipped)
		}
		w.equal("skipped", skipped, []jobs.Skip{"", "", jobs.SkipFired, "", jobs.SkipFired})
	})
}

func TestOtherTimesFromAClockThatWasAheadBlockNothing(t *testing.T) {
	onBoth(t, func(w *world) {
		const year = 365 * day
		alerts := make(chan jobs.Alert, 10)
		config := jobs.Config{Alerts: &jobs.Alerts{Threshold: 1, Sink: func(_ context.Context, a jobs.Alert) error { alerts <- a; return nil }}}
		broken := jobs.Job{Name: "broken", Handler: fail}
		w.clock.Advance(year)
		client := w.start(config, broken, okJob)
		w.perform(client, "broken")
		w.ok(client.Stop(w.ctx))
		lost, waiting := w.enqueue(client, jobs.Request{Job: "ok"}), w.enqueue(client, jobs.Request{Job: "ok"})
		w.tamper(client, `UPDATE river_job SET created_at = '2999-01-01 00:00:00', scheduled_at = '2999-01-01 00:00:00'`)
		w.tamper(client, `UPDATE jobs_runs SET state = 'running', attempts = 1, max_attempts = 3, started_at = created_at, lease_until = created_at + 80000 WHERE id = '`+lost+`'`)

		w.clock.Advance(-year)
		w.equal("the alarm with no worker", must(client.Health(w.ctx)).DispatcherSilent, true)
		client = w.start(config, broken, okJob)
		w.equal("a run whose worker may be alive", w.outcome(client, lost), "running 1")
		w.pass(80*time.Second, client)
		w.equal("outcomes", []string{w.outcome(client, lost), w.outcome(client, waiting)}, []string{"completed 2", "completed 1"})
		w.equal("alerts", len(alerts), 2)
	})
}
