package jobs_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// inbox is a sink that keeps what it is sent, even while it fails.
type inbox struct {
	down atomic.Bool
	mu   sync.Mutex
	sent []jobs.Alert
}

func (i *inbox) send(_ context.Context, alert jobs.Alert) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.sent = append(i.sent, alert); i.down.Load() {
		return errBroken
	}
	return nil
}

func (i *inbox) alerts() []jobs.Alert {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.sent)
}

func (i *inbox) count() int { return len(i.alerts()) }

func alerting(sink jobs.AlertSink) jobs.Config { return jobs.Config{Alerts: &jobs.Alerts{Sink: sink}} }

// flaky fails unless its input is "ok".
var flaky = jobs.Job{Name: "sync", Retry: jobs.RetryPolicy{MaxAttempts: 1}, Handler: func(_ context.Context, a *jobs.Attempt) error {
	if string(a.Input) == `"ok"` {
		return nil
	}
	return errBroken
}}

func (w *world) performMany(client *jobs.Client, job string, n int) {
	must(client.EnqueueMany(w.ctx, slices.Repeat([]jobs.Request{{Job: job}}, n)))
	w.pass(0, client)
}

// cadence checks that count goes up by one after each wait, and no sooner.
func (w *world) cadence(client *jobs.Client, count func() int, waits ...time.Duration) {
	w.Helper()
	for _, wait := range waits {
		before := count()
		w.pass(wait-time.Second, client)
		w.equal("just before "+wait.String(), count(), before)
		w.pass(time.Second, client)
		w.equal("after "+wait.String(), count(), before+1)
	}
}

func TestThresholdOpensAnEpisode(t *testing.T) {
	onBoth(t, func(w *world) {
		var sink inbox
		client := w.start(alerting(sink.send), jobs.Job{Name: "sync", Handler: fail})
		w.performMany(client, "sync", 2)
		w.equal("after six attempts at two runs", sink.count(), 0)
		third := w.perform(client, "sync")
		w.performMany(client, "sync", 2)
		w.equal("alerts", sink.alerts(), []jobs.Alert{{Job: "sync", Failures: 3, Code: "handler_error", RunID: third, OpenedAt: monday}})
		health := must(w.open(jobs.Config{}).Health(w.ctx))
		w.equal("episodes", health.Episodes, []jobs.Episode{{Job: "sync", Failures: 5, Code: "handler_error", OpenedAt: monday, NextAlertAt: monday.Add(time.Hour)}})
		w.equal("healthy", health.OK(), false)
	})
}

func TestCountFarPastTheThresholdAlertsAtOnce(t *testing.T) {
	testenv.Slow(t)
	onBoth(t, func(w *world) {
		silent := w.start(jobs.Config{}, flaky)
		w.performMany(silent, "sync", 253)
		w.ok(silent.Close())
		var sink inbox
		w.pass(0, w.start(alerting(sink.send), flaky))
		w.equal("alerts", sink.count(), 1)
		w.equal("failures", sink.alerts()[0].Failures, 253)
	})
}

func TestAlertCadence(t *testing.T) {
	onBoth(t, func(w *world) {
		var sink inbox
		sink.down.Store(true)
		client := w.start(alerting(sink.send), flaky)
		w.performMany(client, "sync", 3)
		w.cadence(client, sink.count, 5*time.Minute, 15*time.Minute, time.Hour, time.Hour)
		sink.down.Store(false)
		w.cadence(client, sink.count, time.Hour, time.Hour, 6*time.Hour, day, day)
		sink.down.Store(true)
		w.cadence(client, sink.count, day, 5*time.Minute)
	})
}

func TestEpisodeSurvivesRestartAndPause(t *testing.T) {
	onBoth(t, func(w *world) {
		var sink inbox
		client := w.start(alerting(sink.send), flaky)
		w.performMany(client, "sync", 3)
		w.ok(client.Close())
		w.clock.Advance(20 * time.Minute)
		client = w.start(alerting(sink.send), flaky)
		w.cadence(client, sink.count, 40*time.Minute)

		w.ok(client.Pause(w.ctx, ""))
		w.pass(5*day, client)
		w.equal("while paused", sink.count(), 2)
		w.ok(client.Resume(w.ctx, ""))
		w.pass(0, client)
		w.equal("on resume", sink.count(), 3)
		w.cadence(client, sink.count, day)
	})
}

func TestEpisodeIsSavedBeforeTheSend(t *testing.T) {
	onBoth(t, func(w *world) {
		w.crashDuring("alert")
		var sink inbox
		client := w.start(alerting(sink.send), flaky)
		w.pass(0, client)
		w.equal("straight after the crash", sink.count(), 0)
		w.cadence(client, sink.count, 5*time.Minute)
	})
}

func TestLateSendCannotReopenAnEpisode(t *testing.T) {
	onBoth(t, func(w *world) {
		sending, results := make(chan jobs.Alert), make(chan error)
		client := w.start(alerting(func(_ context.Context, alert jobs.Alert) error {
			sending <- alert
			return <-results
		}), flaky)
		failThrice := func() {
			must(client.EnqueueMany(w.ctx, slices.Repeat([]jobs.Request{{Job: "sync"}}, 3)))
			w.equal("failures in the alert", receive(w, sending).Failures, 3)
		}
		repair := func() {
			id := w.enqueue(client, jobs.Request{Job: "sync", Input: "ok"})
			w.await("it has run, beside a sink that hangs", func() bool { return w.outcome(client, id) == "completed 1" })
		}
		failThrice()
		repair()
		failThrice() // a new episode alerts at once
		repair()
		results <- nil
		results <- errBroken
		w.pass(2*day, client)
		w.equal("episodes", must(client.Health(w.ctx)).Episodes, []jobs.Episode{})
	})
}

func TestOneAlertUsesOneSink(t *testing.T) {
	onBoth(t, func(w *world) {
		var general, own inbox
		own.down.Store(true)
		routed := jobs.Job{Name: "routed", Handler: fail, AlertSink: own.send}
		var workers []*jobs.Client
		for range 3 {
			workers = append(workers, w.start(alerting(general.send), flaky, routed))
		}
		w.performMany(workers[0], "sync", 30)
		w.performMany(workers[1], "routed", 30)
		w.pass(0, workers...)
		w.equal("alerts", []int{general.count(), own.count()}, []int{1, 1})
		w.equal("routes", general.alerts()[0].Job+" "+own.alerts()[0].Job, "sync routed")
		w.pass(time.Hour, workers...)
		w.equal("an hour on", []int{general.count(), own.count()}, []int{2, 2})
	})
}

func TestBadSinksAreReportedOnTheCadence(t *testing.T) {
	onBoth(t, func(w *world) {
		config := alerting(nil)
		config.ExternalCron = true
		client := w.start(config, flaky, jobs.Job{Name: "routed", Handler: fail, AlertSink: func(context.Context, jobs.Alert) error { panic("boom") }})
		for job, reason := range map[string]string{"sync": "sink_missing", "routed": "sink_failed"} {
			reports := func() int { return strings.Count(w.logged(), "job="+job+" reason="+reason) }
			w.performMany(client, job, 3)
			w.equal(reason, reports(), 1)
			w.cadence(client, reports, 5*time.Minute, 15*time.Minute)
		}
	})
}
