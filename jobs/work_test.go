package jobs_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rcf/rcf/jobs"
)

func TestTypedJobGetsItsInput(t *testing.T) {
	onBoth(t, func(w *world) {
		type user struct {
			ID   int64
			Name string
		}
		got := make(chan user, 1)
		greet := jobs.Define(jobs.Job{Name: "greet"}, func(_ context.Context, _ *jobs.Attempt, u user) error {
			got <- u
			return nil
		})
		client := w.start(jobs.Config{}, greet.Job)
		want := user{1<<62 + 1, "Zoë <&> \x00 ' \" jobs_runs $1 😀"}
		id := w.enqueue(client, greet.With(want))
		misfit := w.enqueue(client, jobs.Request{Job: "greet", Input: "text"})
		w.pass(0, client)
		w.equal("input", receive(w, got), want)
		w.equal("log", w.story(id), ranOnce)
		w.equal("outcome", w.outcome(client, id), "completed 1")
		w.equal("misfit", w.outcome(client, misfit), "failed 1 invalid_input")
	})
}

func TestFailingJobBecomesADeadLetter(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, jobs.Job{Name: "mail", Handler: fail})
		id := w.enqueue(client, jobs.Request{Job: "mail", Input: json.RawMessage(`{"b": 1.50, "a": null}`)})
		w.pass(0, client)
		w.equal("log", w.story(id), []string{
			"jobScheduled 0", "jobStarted 1", "jobFailed 1", "jobStarted 2", "jobFailed 2", "jobStarted 3", "jobFailed 3 handler_error",
		})
		dead := must(client.Runs(w.ctx, jobs.Filter{State: jobs.Failed}))
		w.equal("dead letters", dead, []jobs.Run{{
			ID: id, Job: "mail", State: jobs.Failed, Attempts: 3, Input: []byte(`{"b":1.50,"a":null}`), Code: "handler_error", Error: "broken",
			CreatedAt: monday, DueAt: monday.Add(2 * time.Millisecond), StartedAt: monday, FinishedAt: monday,
		}})
	})
}

func TestRetryWaitsForItsDelay(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{},
			jobs.Job{Name: "slow", Handler: fail, Retry: jobs.RetryPolicy{Backoff: jobs.Constant, BaseDelay: time.Hour}},
			jobs.Job{Name: "later", Handler: succeed})
		id := w.enqueue(client, jobs.Request{Job: "slow"})
		w.await("it awaits a retry", func() bool { return w.outcome(client, id) == "retrying 1 handler_error" })
		w.equal("reconciled", must(client.Reconcile(w.ctx)), jobs.Reconciled{})
		later := w.enqueue(client, jobs.Request{Job: "later"})
		w.await("later work has overtaken it", func() bool { return w.outcome(client, later) == "completed 1" })
		w.equal("outcome", w.outcome(client, id), "retrying 1 handler_error")
		w.equal("due", must(client.Run(w.ctx, id)).DueAt, monday.Add(time.Hour))
	})
}

type nilError struct{ text string }

func (e *nilError) Error() string { return e.text }

func TestHowAttemptsEnd(t *testing.T) {
	onBoth(t, func(w *world) {
		returns := func(err error) jobs.Handler { return func(context.Context, *jobs.Attempt) error { return err } }
		cases := []struct {
			job  jobs.Job
			want string
		}{
			{jobs.Job{Handler: func(context.Context, *jobs.Attempt) error { panic("boom") }}, "failed 3 panic"},
			{jobs.Job{Handler: func(context.Context, *jobs.Attempt) error { runtime.Goexit(); return nil }}, "failed 3 panic"},
			{jobs.Job{Handler: returns(errors.New("\x00\xff" + strings.Repeat("é", 5000)))}, "failed 3 handler_error"},
			{jobs.Job{Handler: returns((*nilError)(nil))}, "failed 3 handler_error"},
			{jobs.Job{Handler: returns(context.Canceled)}, "failed 3 handler_error"},
			{jobs.Job{Handler: returns(fmt.Errorf("wrapped: %w", jobs.Permanent("no_such_user", errBroken)))}, "failed 1 no_such_user"},
			{jobs.Job{Handler: returns(jobs.Permanent("ada@example.com is unknown", nil))}, "failed 1 permanent_error"},
			{jobs.Job{Handler: newGate().handle, Timeout: time.Second, Retry: jobs.RetryPolicy{MaxAttempts: 2}}, "failed 2 timeout"},
			{jobs.Job{Handler: newGate().handle, Timeout: time.Second, AtMostOnce: true}, "needsVerification 1 ambiguous"},
			{jobs.Job{Handler: fail, AtMostOnce: true}, "failed 1 handler_error"},
			{jobs.Job{Handler: func(_ context.Context, a *jobs.Attempt) error {
				if a.Number < a.MaxAttempts {
					return errBroken
				}
				return nil
			}}, "completed 3"},
		}
		var all []jobs.Job
		var requests []jobs.Request
		for i, c := range cases {
			c.job.Name = fmt.Sprint(i)
			all, requests = append(all, c.job), append(requests, jobs.Request{Job: c.job.Name})
		}
		client := w.start(jobs.Config{}, all...)
		receipts := must(client.EnqueueMany(w.ctx, requests))
		w.pass(0, client)
		for i, c := range cases {
			w.equal(fmt.Sprint("case ", i), w.outcome(client, receipts[i].RunID), c.want)
		}
	})
}

func TestWorkersShareRunsWithoutRepeats(t *testing.T) {
	onBoth(t, func(w *world) {
		var mu sync.Mutex
		attempts := map[string][]int{}
		job := jobs.Job{Name: "flaky", Handler: func(_ context.Context, a *jobs.Attempt) error {
			mu.Lock()
			defer mu.Unlock()
			if attempts[a.RunID] = append(attempts[a.RunID], a.Number); a.Number == 1 {
				return errBroken
			}
			return nil
		}}
		clients := []*jobs.Client{w.start(jobs.Config{}, job), w.start(jobs.Config{}, job), w.start(jobs.Config{}, job)}
		requests := make([]jobs.Request, 200)
		for i := range requests {
			requests[i].Job = "flaky"
		}
		receipts := must(clients[0].EnqueueMany(w.ctx, requests))
		w.pass(0, clients...)
		for _, receipt := range receipts {
			w.equal("attempts", attempts[receipt.RunID], []int{1, 2})
		}
		w.equal("counts", must(clients[1].Counts(w.ctx)), []jobs.Count{{Job: "flaky", State: jobs.Completed, Runs: 200}})
	})
}

func TestConcurrencyIsReachedAndNeverPassed(t *testing.T) {
	onBoth(t, func(w *world) {
		const concurrency = 5
		var calls, inside atomic.Int64
		full := make(chan struct{})
		client := w.start(jobs.Config{Concurrency: concurrency}, jobs.Job{Name: "mixed", Handler: func(context.Context, *jobs.Attempt) error {
			defer inside.Add(-1)
			if n := inside.Add(1); n > concurrency {
				w.Errorf("%d handlers ran at once", n)
			}
			// Every 40th call keeps its slot until all five are taken.
			switch call := calls.Add(1); {
			case call == 40*concurrency:
				close(full)
			case call%40 == 0:
				<-full
			default:
				time.Sleep(time.Duration(call%3) * time.Millisecond)
			}
			return nil
		}})
		w.performMany(client, "mixed", 250)
		w.equal("counts", must(client.Counts(w.ctx)), []jobs.Count{{Job: "mixed", State: jobs.Completed, Runs: 250}})
	})
}

func TestWorkerLeavesJobsThatItLacks(t *testing.T) {
	onBoth(t, func(w *world) {
		newer := jobs.Job{Name: "newer", Handler: succeed}
		old := w.start(jobs.Config{}, jobs.Job{Name: "old", Handler: succeed})
		empty := w.start(jobs.Config{})
		id := w.enqueue(w.open(jobs.Config{}, newer), jobs.Request{Job: "newer"})
		w.perform(old, "old")
		w.pass(time.Hour, old, empty)
		w.equal("before", w.outcome(old, id), "queued 0")
		w.pass(0, w.start(jobs.Config{}, newer))
		w.equal("after", w.outcome(old, id), "completed 1")
	})
}

func TestStopDrains(t *testing.T) {
	onBoth(t, func(w *world) {
		g := newGate()
		client := w.start(jobs.Config{}, jobs.Job{Name: "long", Handler: g.handle})
		id := w.enqueue(client, jobs.Request{Job: "long"})
		receive(w, g.entered)
		stopped := make(chan error)
		go func() { stopped <- client.Stop(w.ctx) }()
		w.await("it is stopping", func() bool { return errors.Is(client.Tick(w.ctx), jobs.ErrState) })
		close(g.release)
		w.ok(receive(w, stopped))
		w.equal("outcome", w.outcome(client, id), "completed 1")
		w.refused(client.Start(w.ctx), jobs.ErrState)
	})
}

func TestStopOutOfTimeHandsRunsBack(t *testing.T) {
	onBoth(t, func(w *world) {
		g := newGate()
		client := w.start(jobs.Config{},
			jobs.Job{Name: "long", Handler: g.handle, Retry: jobs.RetryPolicy{MaxAttempts: 1}},
			jobs.Job{Name: "charge", Handler: g.handle, AtMostOnce: true})
		long, charge := w.enqueue(client, jobs.Request{Job: "long"}), w.enqueue(client, jobs.Request{Job: "charge"})
		receive(w, g.entered)
		receive(w, g.entered)
		ctx, cancel := context.WithTimeout(w.ctx, time.Millisecond)
		defer cancel()
		w.refused(client.Stop(ctx), context.DeadlineExceeded)
		w.equal("handed back", w.outcome(client, long), "queued 0")

		w.pass(0, w.start(jobs.Config{}, jobs.Job{Name: "long", Handler: succeed}, jobs.Job{Name: "charge", Handler: succeed}))
		w.equal("ordinary", w.outcome(client, long), "completed 1")
		w.equal("at most once", w.outcome(client, charge), "needsVerification 1 ambiguous")
	})
}

func TestOutcomeSurvivesADatabaseFault(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, okJob)
		repair := w.sabotage(client, "INSERT ON jobs_history")
		id := w.enqueue(client, jobs.Request{Job: "ok"})
		w.await("the fault is logged", func() bool { return strings.Contains(w.logged(), "storing outcomes failed") })
		repair()
		w.pass(0, client)
		w.equal("log", w.story(id), ranOnce)
	})
}

func TestLogsHoldNoContent(t *testing.T) {
	onBoth(t, func(w *world) {
		const secret = "https://ada:hunter2@example.com/123-45-6789"
		leak := func(context.Context, jobs.Alert) error { return errors.New(secret) }
		client := w.start(jobs.Config{Alerts: &jobs.Alerts{Threshold: 1, Sink: leak}},
			jobs.Job{Name: "errs", Handler: func(_ context.Context, a *jobs.Attempt) error { return errors.New(string(a.Input)) }},
			jobs.Job{Name: "panics", Handler: func(_ context.Context, a *jobs.Attempt) error { panic(string(a.Input)) }})
		for _, job := range []string{"errs", "panics"} {
			w.enqueue(client, jobs.Request{Job: job, Input: secret, Key: secret, Workspace: secret})
		}
		w.pass(0, client)
		w.ok(client.Stop(w.ctx))
		logs := w.logged() + string(must(json.Marshal(w.events)))
		for _, want := range []string{"River client started", "sink_failed", `"terminalErrorCode":"panic"`} {
			w.equal("the logs hold "+want, strings.Contains(logs, want), true)
		}
		for _, leaked := range []string{"hunter2", "example.com", "123-45-6789", "127.0.0.1", w.database} {
			w.equal("the logs hold "+leaked, strings.Contains(logs, leaked), false)
		}
		w.equal("River's rows with an error", w.count(client, "river_job WHERE errors IS NOT NULL"), 0)
	})
}

func TestEventJSON(t *testing.T) {
	at := time.Date(2026, 3, 2, 13, 0, 20, 0, time.FixedZone("", 3600))
	got := must(json.Marshal(jobs.Event{Kind: jobs.JobStarted, RunID: "7", Job: "mail", Attempts: 2, Duration: 1500 * time.Millisecond, Time: at}))
	const want = `{"event":"jobStarted","jobId":"7","jobName":"mail","attempts":2,"duration":1500,"timestamp":"2026-03-02T12:00:20.000Z"}`
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
