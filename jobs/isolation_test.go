package jobs_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

const hurried, patient = 0.01, 100

func (w *world) startScaled(factor float64, config jobs.Config, job jobs.Job) *jobs.Client {
	client := w.open(config, job)
	client.ScaleWaits(factor)
	w.ok(client.Start(w.ctx))
	return client
}

func TestAbandonedHandlerIsNotRetriedBesideItself(t *testing.T) {
	onBoth(t, func(w *world) {
		g := newGate()
		defer close(g.release)
		client := w.startScaled(hurried, jobs.Config{Limits: jobs.Limits{MinTimeout: time.Millisecond}}, jobs.Job{
			Name: "deaf", Timeout: time.Millisecond,
			Handler: func(ctx context.Context, a *jobs.Attempt) error { return g.handle(context.WithoutCancel(ctx), a) },
		})
		w.equal("outcome", w.outcome(client, w.perform(client, "deaf")), "failed 1 timeout")
	})
}

func TestHandlerTerminatedWithItsWorkerKeepsItsAttempt(t *testing.T) {
	onBoth(t, func(w *world) {
		entered := make(chan bool, 1)
		client := w.startScaled(patient, jobs.Config{}, jobs.Job{Name: "killed", Retry: jobs.RetryPolicy{MaxAttempts: 1}, Handler: func(context.Context, *jobs.Attempt) error {
			entered <- true
			return jobs.ErrTerminated
		}})
		id := w.enqueue(client, jobs.Request{Job: "killed"})
		receive(w, entered)
		w.ok(client.Stop(w.ctx))
		w.equal("outcome", w.outcome(client, id), "queued 0")
	})
}

// blockLog starts a client whose run log blocks at one kind of event, until release is called.
func (w *world) blockLog(kind jobs.EventKind, all ...jobs.Job) (client *jobs.Client, blocked <-chan bool, release func()) {
	reached := make(chan bool, 100)
	open, release := context.WithCancel(w.ctx)
	config := w.configure(jobs.Config{}, all...)
	config.OnEvent = func(event jobs.Event) {
		if event.Kind == kind {
			reached <- true
			<-open.Done()
		}
	}
	client = must(jobs.Open(w.ctx, config))
	w.Cleanup(func() { client.Close() })
	w.ok(client.Start(w.ctx))
	return client, reached, release
}

func TestBlockedRunLogDelaysNoOutcome(t *testing.T) {
	onBoth(t, func(w *world) {
		first, second := newGate(), newGate()
		client, blocked, release := w.blockLog(jobs.JobCompleted, jobs.Job{Name: "first", Handler: first.handle}, jobs.Job{Name: "second", Handler: second.handle})
		defer release()
		w.enqueue(client, jobs.Request{Job: "first"})
		id := w.enqueue(client, jobs.Request{Job: "second"})
		receive(w, first.entered)
		receive(w, second.entered)
		close(first.release)
		receive(w, blocked)
		close(second.release)
		w.await("the second outcome is stored", func() bool { return w.outcome(client, id) == "completed 1" })
	})
}

// The worker stores this run's end without calling a handler, so only the log shows that it is not done.
func TestSettleWaitsForTheRunLog(t *testing.T) {
	onBoth(t, func(w *world) {
		client, blocked, release := w.blockLog(jobs.JobFailed, okJob)
		defer release()
		w.enqueue(client, jobs.Request{Job: "ok", ExpiresAt: monday})
		receive(w, blocked)
		ctx, cancel := context.WithTimeout(w.ctx, 300*time.Millisecond)
		defer cancel()
		w.equal("settled beside a blocked log", client.Settle(ctx) == nil, false)
		release()
		w.pass(0, client)
	})
}

func TestAttemptThatLostItsLeaseBeforeStartingDoesNotRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	var calls atomic.Int64
	job := jobs.Job{Name: "once", AtMostOnce: true, Handler: func(context.Context, *jobs.Attempt) error { calls.Add(1); return nil }}
	client, blocked, release := w.blockLog(jobs.JobStarted, job)
	w.enqueue(client, jobs.Request{Job: "once"})
	receive(w, blocked)
	w.clock.Advance(time.Hour)
	w.equal("reconciled", must(w.open(jobs.Config{}).Reconcile(w.ctx)), jobs.Reconciled{Ambiguous: 1})
	time.Sleep(2 * time.Second) // long enough for the start to count as late
	release()
	w.pass(0, client)
	w.equal("calls", calls.Load(), int64(0))
}

func TestWorkerThatCannotStoreOutcomesIsUnhealthyAndStillStops(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.startScaled(hurried, jobs.Config{}, jobs.Job{Name: "ok", Handler: succeed, Timeout: 365 * day})
		repair := w.sabotage(client, "INSERT ON jobs_history")
		id := w.enqueue(client, jobs.Request{Job: "ok"})
		w.await("the fault is logged", func() bool { return strings.Contains(w.logged(), "storing outcomes failed") })
		w.await("the dispatcher is silent", func() bool {
			w.clock.Advance(time.Hour)
			w.ok(client.Tick(w.ctx))
			time.Sleep(20 * time.Millisecond)
			return must(client.Health(w.ctx)).DispatcherSilent
		})
		err := client.Stop(w.ctx)
		w.equal("Stop reports the outcome", err != nil && strings.Contains(err.Error(), "1 attempt(s) could not be stored"), true)

		repair()
		w.clock.Advance(366 * day)
		next := w.start(jobs.Config{}, okJob)
		w.pass(0, next)
		w.equal("recovered", w.outcome(next, id), "completed 2")
	})
}

func TestDeletedFileIsNotWrittenTo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted there")
	}
	t.Parallel()
	w := newWorld(t, false)
	client := w.start(jobs.Config{}, okJob)
	w.ok(os.RemoveAll(filepath.Dir(w.database)))
	w.refused(errOf(client.Enqueue(w.ctx, jobs.Request{Job: "ok"})), jobs.ErrDatabaseGone)

	replacement := w.open(jobs.Config{}, okJob)
	id := w.enqueue(replacement, jobs.Request{Job: "ok"})
	w.refused(errOf(client.Enqueue(w.ctx, jobs.Request{Job: "ok"})), jobs.ErrDatabaseGone)
	w.refused(errOf(client.Health(w.ctx)), jobs.ErrDatabaseGone)
	w.ok(client.Close())
	w.equal("the new queue", w.outcome(w.open(jobs.Config{}), id), "queued 0")
}

func TestDeletedLogIsNotWrittenTo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted there")
	}
	t.Parallel()
	for _, suffix := range []string{"-wal", "-shm"} {
		w := newWorld(t, false)
		link := filepath.Join(t.TempDir(), "link.db")
		w.ok(errors.Join(w.open(jobs.Config{}, okJob).Close(), os.Symlink(w.database, link)))
		client := must(jobs.Open(w.ctx, jobs.Config{Database: link, Clock: w.clock, Jobs: []jobs.Job{okJob}}))
		id := w.enqueue(client, jobs.Request{Job: "ok"})
		w.ok(os.Remove(w.database + suffix))
		w.refused(errOf(client.Enqueue(w.ctx, jobs.Request{Job: "ok"})), jobs.ErrDatabaseGone)
		w.ok(client.Close())
		w.equal("the run from before", w.outcome(w.open(jobs.Config{}), id), "queued 0")
	}
}

func TestWorkerLogsWhatAnOperatorDid(t *testing.T) {
	onBoth(t, func(w *world) {
		job := jobs.Job{Name: "charge", AtMostOnce: true, Handler: func(context.Context, *jobs.Attempt) error { return jobs.Permanent(jobs.CodeAmbiguous, nil) }}
		worker := w.start(jobs.Config{}, job)
		operator := must(jobs.Open(w.ctx, jobs.Config{Database: w.database, Clock: w.clock}))
		defer operator.Close()
		parked, later := w.perform(worker, "charge"), w.enqueue(operator, jobs.Request{Job: "charge", Delay: day})
		w.ok(errors.Join(operator.Resolve(w.ctx, parked, jobs.Completed), operator.Cancel(w.ctx, later)))
		w.pass(0, worker, worker)
		w.equal("resolved", w.story(parked)[2:], []string{"jobFailed 1 ambiguous", "jobCompleted 1"})
		w.equal("cancelled", w.story(later), []string{"jobScheduled 0", "jobFailed 0 cancelled"})
	})
}

func TestEnqueueAllStoresAllOrNone(t *testing.T) {
	testenv.Slow(t)
	onBoth(t, func(w *world) {
		client := w.open(jobs.Config{}, okJob)
		large := jobs.Request{Job: "ok", Input: strings.Repeat("x", 800_000)}
		requests := append(slices.Repeat([]jobs.Request{large}, 3), jobs.Request{Job: "ok", Key: "k"}, jobs.Request{Job: "ok", Key: "k"})
		each := func(yield func(jobs.Request, error) bool) {
			for _, request := range requests {
				if !yield(request, nil) {
					return
				}
			}
		}
		receipts := slices.Collect(must(client.EnqueueAll(w.ctx, each)))
		w.equal("the repeated key", receipts[4], jobs.Receipt{RunID: receipts[3].RunID, Duplicate: true})
		requests = append(requests, jobs.Request{Job: "unknown"})
		w.refused(errOf(client.EnqueueAll(w.ctx, each)), jobs.ErrNotFound, "request 6")
		w.equal("counts", must(client.Counts(w.ctx)), []jobs.Count{{Job: "ok", State: jobs.Queued, Runs: 4}})
	})
}

func TestCountsFollowHistoryWithoutReadingIt(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{Recovery: &jobs.Recovery{}}, append(tenantJobs("acme"), okJob)...)
		w.ok(client.Pause(w.ctx, ""))
		w.performMany(client, "ok", 3)
		w.ok(client.Retry(w.ctx, w.perform(client, "report:acme")))
		w.pass(200*day, client)
		w.perform(client, "ok")
		want := []jobs.Count{{Job: "ok", State: jobs.Completed, Runs: 4}, {Job: "report:acme", State: jobs.Failed, Runs: 1}}
		w.equal("after a retry", must(client.Counts(w.ctx)), want)
		w.ok(client.Purge(w.ctx, "acme"))
		w.pass(200*day, client)
		w.equal("rows of totals", w.count(client, "jobs_totals"), 1)
		w.ok(client.Stop(w.ctx))
		w.tamper(client, `ALTER TABLE jobs_history RENAME TO hidden`)
		w.equal("after a purge and retention", must(client.Counts(w.ctx)), []jobs.Count{{Job: "ok", State: jobs.Completed, Runs: 1}})
	})
}
