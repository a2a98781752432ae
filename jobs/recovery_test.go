package jobs_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

var okJob = jobs.Job{Name: "ok", Handler: succeed}

func TestEnqueueFollowsTheCallersTransaction(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, okJob)
		request := jobs.Request{Job: "ok", Key: "order-7"}
		tx := must(client.DB().BeginTx(w.ctx, nil))
		undone := must(client.EnqueueTx(w.ctx, tx, request))
		w.ok(tx.Rollback())
		tx = must(client.DB().BeginTx(w.ctx, nil))
		kept := must(client.EnqueueTx(w.ctx, tx, request))
		w.equal("before the commit", must(client.Runs(w.ctx, jobs.Filter{})), []jobs.Run{})
		w.ok(tx.Commit())
		w.pass(0, client)
		w.equal("committed", w.story(kept.RunID), ranOnce)
		w.equal("rolled back", w.story(undone.RunID), []string{})
		w.refused(errOf(client.Run(w.ctx, undone.RunID)), jobs.ErrNotFound)
	})
}

func TestRejectedWorkIsKeptAndRetried(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, okJob)
		repair := w.sabotage(client, "INSERT ON river_job")
		id := w.enqueue(client, jobs.Request{Job: "ok"})
		w.equal("a hand-off fails", client.Tick(w.ctx) != nil, true)
		w.equal("kept", w.outcome(client, id), "scheduled 0")
		repair()
		w.pass(0, client)
		w.equal("log", w.story(id), ranOnce)
	})
}

func TestInterruptedHandOffMakesOneRun(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, okJob, cronJob("hourly", "@hourly"))
		id := w.enqueue(client, jobs.Request{Job: "ok", Delay: time.Hour})
		// Each fails after its entry has gone into the queue.
		repairs := []func(){w.sabotage(client, "UPDATE ON jobs_runs"), w.sabotage(client, "UPDATE ON jobs_definitions")}
		w.clock.Advance(time.Hour)
		for range 2 {
			w.equal("the tick fails", client.Tick(w.ctx) != nil, true)
		}
		w.equal("entries", w.count(client, "river_job"), 0)
		for _, repair := range repairs {
			repair()
		}
		w.pass(0, client)
		w.equal("the one-shot", w.story(id), ranOnce)
		w.equal("runs", len(w.slots(client)), 2)
	})
}

func TestRedeliveryStoresNothingMore(t *testing.T) {
	onBoth(t, func(w *world) {
		g := newGate()
		client := w.open(jobs.Config{}, jobs.Job{Name: "long", Handler: g.handle})
		id := w.enqueue(client, jobs.Request{Job: "long"})
		const columns = ` id, args, kind, max_attempts, queue `
		w.tamper(client, `CREATE TABLE copied AS SELECT`+columns+`FROM river_job`)
		drained := func() bool { return w.count(client, "river_job") == 0 }
		w.ok(client.Start(w.ctx))
		receive(w, g.entered)
		w.tamper(client, `UPDATE river_job SET state = 'available', attempt = 0`)
		w.await("the live run's entry has come again", drained)
		close(g.release)
		w.pass(0, client)
		finished := must(client.Runs(w.ctx, jobs.Filter{}))

		w.tamper(client, `INSERT INTO river_job (`+columns+`) SELECT * FROM copied`)
		w.await("the finished run's entry has come again", drained)
		w.pass(0, client)
		w.equal("runs", must(client.Runs(w.ctx, jobs.Filter{})), finished)
		w.equal("log", w.story(id), ranOnce)
		w.equal("further calls of the handler", len(g.entered), 0)
	})
}

func TestRunsWhoseEntriesVanishedAreQueuedAgain(t *testing.T) {
	testenv.Slow(t)
	onBoth(t, func(w *world) {
		client := w.open(jobs.Config{}, okJob)
		must(client.EnqueueMany(w.ctx, slices.Repeat([]jobs.Request{{Job: "ok"}}, 1100)))
		w.tamper(client, `DELETE FROM river_job WHERE id > 50`)
		w.equal("reconciled", must(client.Reconcile(w.ctx)), jobs.Reconciled{Requeued: 1050})
		w.equal("again", must(client.Reconcile(w.ctx)), jobs.Reconciled{})
		w.pass(0, w.start(jobs.Config{Concurrency: 200}, okJob))
		w.equal("counts", must(client.Counts(w.ctx)), []jobs.Count{{Job: "ok", State: jobs.Completed, Runs: 1100}})
	})
}

func TestExpiredWorkIsRecordedAndNotRun(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.open(jobs.Config{}, okJob)
		queued := w.enqueue(client, jobs.Request{Job: "ok", ExpiresAt: monday.Add(time.Hour)})
		oneShot := w.enqueue(client, jobs.Request{Job: "ok", Delay: day, ExpiresAt: monday.Add(time.Hour)})
		inTime := w.enqueue(client, jobs.Request{Job: "ok", ExpiresAt: monday.Add(day)})
		w.clock.Advance(time.Hour)
		w.equal("reconciled", must(client.Reconcile(w.ctx)), jobs.Reconciled{Expired: 2})
		w.ok(client.Start(w.ctx))
		// The clock does not move, so only the worker's own check can catch this one.
		unswept := w.enqueue(client, jobs.Request{Job: "ok", ExpiresAt: monday})
		w.pass(0, client)
		for _, id := range []string{queued, oneShot, unswept} {
			w.equal("log", w.story(id), []string{"jobScheduled 0", "jobFailed 0 expired"})
			w.equal("outcome", w.outcome(client, id), "expired 0 expired")
		}
		w.equal("in time", w.outcome(client, inTime), "completed 1")
	})
}

func TestOldHistoryIsDeleted(t *testing.T) {
	testenv.Slow(t)
	onBoth(t, func(w *world) {
		worker := w.start(jobs.Config{}, okJob)
		w.enqueue(worker, jobs.Request{Job: "ok", Key: "old"})
		must(worker.EnqueueMany(w.ctx, slices.Repeat([]jobs.Request{{Job: "ok", Delay: day, ExpiresAt: monday}}, 1100)))
		waiting := w.enqueue(worker, jobs.Request{Job: "ok", Delay: 1000 * day})
		w.pass(time.Second, worker)
		w.clock.Advance(time.Hour)
		young := w.perform(worker, "ok")
		w.ok(worker.Stop(w.ctx))

		w.clock.Set(monday.AddDate(0, 13, 0).Add(time.Minute))
		w.equal("without Recovery", must(worker.Reconcile(w.ctx)), jobs.Reconciled{})
		client := w.open(jobs.Config{Recovery: &jobs.Recovery{}})
		w.equal("with it", must(client.Reconcile(w.ctx)), jobs.Reconciled{Deleted: 1101})
		w.equal("what stays", []string{w.outcome(client, young), w.outcome(client, waiting)}, []string{"completed 1", "scheduled 0"})
		w.equal("keys", w.count(client, "jobs_keys"), 0)
	})
}

func TestSilenceAlarmsAreReadFromOutside(t *testing.T) {
	onBoth(t, func(w *world) {
		monitor := w.open(jobs.Config{})
		alarmsAfter := func(d time.Duration) []bool {
			w.clock.Advance(d)
			health := must(monitor.Health(w.ctx))
			return []bool{health.DispatcherSilent, health.ReconcileSilent, !health.OK()}
		}
		w.equal("with no data", alarmsAfter(0), []bool{true, true, true})
		worker := w.start(jobs.Config{})
		w.pass(3*day, worker)
		w.ok(worker.Close())
		w.equal("under 15 minutes", alarmsAfter(15*time.Minute-time.Second), []bool{false, false, false})
		w.equal("at 15 minutes", alarmsAfter(time.Second), []bool{true, false, true})
		w.equal("under two days", alarmsAfter(2*day-16*time.Minute), []bool{true, false, true})
		w.equal("at two days", alarmsAfter(time.Minute), []bool{true, true, true})
		must(monitor.Reconcile(w.ctx))
		w.equal("once reconciled", alarmsAfter(0), []bool{true, false, true})
	})
}

func TestCancelledWorkIsNotRevived(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.open(jobs.Config{}, okJob)
		requests := []jobs.Request{{Job: "ok", Key: "queued"}, {Job: "ok", Key: "one-shot", Delay: time.Hour}}
		receipts := must(client.EnqueueMany(w.ctx, requests))
		for _, receipt := range receipts {
			w.ok(client.Cancel(w.ctx, receipt.RunID))
		}
		w.ok(client.Start(w.ctx))
		w.pass(day, client)
		for i, again := range must(client.EnqueueMany(w.ctx, requests)) {
			w.equal("repeated", again, jobs.Receipt{RunID: receipts[i].RunID, Duplicate: true})
			w.equal("history", w.outcome(client, again.RunID), "cancelled 0 cancelled")
		}
		w.pass(day, client)
		w.equal("started", w.jobsWith(jobs.JobStarted), []string{})
		w.equal("an error was logged", strings.Contains(w.logged(), "level=ERROR"), false)
	})
}
