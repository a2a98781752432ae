package jobs_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/rcf/rcf/jobs"
)

const victimDatabase = "JOBS_TEST_VICTIM_DATABASE"

func TestMain(m *testing.M) {
	if database := os.Getenv(victimDatabase); database != "" {
		beVictim(database, os.Args[1])
		return
	}
	m.Run()
}

func crashJobs(handler jobs.Handler) []jobs.Job {
	return []jobs.Job{
		{Name: "ordinary", Handler: handler},
		{Name: "last-try", Handler: handler, Retry: jobs.RetryPolicy{MaxAttempts: 1}},
		{Name: "charge", Handler: handler, AtMostOnce: true},
	}
}

// beVictim is a worker that hangs in a job, or in an alert, and says so. It ends with its stdin.
func beVictim(database, hangIn string) {
	ctx := context.Background()
	hang := func(runID string) error {
		fmt.Println(runID)
		select {}
	}
	config := alerting(func(_ context.Context, alert jobs.Alert) error { return hang(alert.RunID) })
	config.Database, config.Clock = database, jobs.NewManualClock(monday)
	config.Jobs = append(crashJobs(func(_ context.Context, a *jobs.Attempt) error { return hang(a.RunID) }), flaky)
	client := must(jobs.Open(ctx, config))
	requests := []jobs.Request{{Job: hangIn}}
	if hangIn == "alert" {
		requests = slices.Repeat([]jobs.Request{{Job: flaky.Name}}, 3)
	}
	must(client.EnqueueMany(ctx, requests))
	must(0, client.Start(ctx))
	must(io.ReadAll(os.Stdin))
}

// crashDuring kills a worker's process in the middle of one of crashJobs, or of an "alert".
func (w *world) crashDuring(what string) (runID string) {
	w.Helper()
	victim := exec.CommandContext(w.ctx, must(os.Executable()), what)
	victim.Env, victim.Stderr = append(os.Environ(), victimDatabase+"="+w.database), os.Stderr
	defer must(victim.StdinPipe()).Close()
	lines := bufio.NewScanner(must(victim.StdoutPipe()))
	w.ok(victim.Start())
	hanging := lines.Scan()
	_ = victim.Process.Kill()
	_ = victim.Wait()
	w.equal("the victim got there", hanging, true)
	return lines.Text()
}

func TestKilledWorkersRunsAreClosed(t *testing.T) {
	onBoth(t, func(w *world) {
		ordinary, lastTry, charge := w.crashDuring("ordinary"), w.crashDuring("last-try"), w.crashDuring("charge")
		client, other := w.start(jobs.Config{}, crashJobs(succeed)...), w.start(jobs.Config{}, crashJobs(succeed)...)
		w.clock.Advance(time.Minute)
		w.ok(client.Tick(w.ctx))
		w.equal("at its timeout", w.outcome(client, ordinary), "running 1")

		w.pass(20*time.Second, client, other)
		w.pass(day, client, other)
		// One worker may rescue it and the other run it, and each has its own log.
		w.equal("ordinary", slices.Sorted(slices.Values(w.story(ordinary))), []string{"jobCompleted 2", "jobFailed 1", "jobStarted 2"})
		w.equal("last try", w.story(lastTry), []string{"jobFailed 1 worker_lost"})
		w.equal("at most once", w.story(charge), []string{"jobFailed 1 ambiguous"})
		w.equal("parked", w.outcome(client, charge), "needsVerification 1 ambiguous")
	})
}

func TestRescuedRunsAndSlotsGoAheadOfABacklog(t *testing.T) {
	onBoth(t, func(w *world) {
		w.crashDuring("ordinary")
		client := w.open(jobs.Config{Concurrency: 1}, append(crashJobs(succeed), okJob, cronJob("hourly", "@hourly"))...)
		must(client.EnqueueMany(w.ctx, []jobs.Request{{Job: "ok"}, {Job: "ok"}}))
		w.clock.Advance(time.Hour)
		must(client.Reconcile(w.ctx))
		must(client.Fire(w.ctx, "hourly", time.Time{}))
		w.ok(client.Start(w.ctx))
		w.pass(0, client)
		w.equal("order", w.jobsWith(jobs.JobStarted), []string{"ordinary", "hourly", "ok", "ok"})
	})
}

func TestAtMostOnceRunIsAmbiguousAfterItsWindow(t *testing.T) {
	onBoth(t, func(w *world) {
		id := w.crashDuring("charge")
		client := w.open(jobs.Config{Recovery: &jobs.Recovery{}}, crashJobs(succeed)...)
		w.clock.Advance(5 * time.Minute)
		w.equal("after 5 minutes", must(client.Reconcile(w.ctx)), jobs.Reconciled{})
		w.clock.Advance(15 * time.Minute)
		w.equal("after 20", must(client.Reconcile(w.ctx)), jobs.Reconciled{Ambiguous: 1})
		w.ok(client.Start(w.ctx))
		w.pass(day, client)
		w.equal("resent", w.jobsWith(jobs.JobStarted), []string{})

		w.ok(client.Retry(w.ctx, id))
		w.pass(0, client)
		w.equal("once a person retries it", w.outcome(client, id), "completed 1")
	})
}
