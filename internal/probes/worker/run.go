package worker

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	// patience is how long rcf waits for the next thing to happen to any run. Only a stuck worker uses it up.
	patience = 20 * time.Second
	// A failing job is followed for up to maxAttempts, or for fewAttempts if its settings allow more than that.
	maxAttempts = 101
	fewAttempts = 12
)

// A run is one job that rcf has enqueued.
type run struct {
	observation
	id        string
	job       job
	action    action
	index     int
	useSample bool
	done      bool

	// held is the connection of an attempt that waits for rcf, in the process pid of the worker.
	held     net.Conn
	pid      int
	worker   *process
	released bool
	killed   bool
}

func (r *run) end(how outcome) {
	if !r.done {
		r.done, r.Outcome = true, how
	}
}

func (r *run) giveUp(why string) {
	if !r.done {
		r.done, r.Unjudged = true, why
	}
}

func (r *run) release() {
	if r.held != nil {
		send(r.held, order{Do: succeed})
		r.held, r.released = nil, true
	}
}

func isDone(r *run) bool { return r.done }

func isHeld(r *run) bool { return r.done || r.held != nil }

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func (b *bench) enqueue(j job, do action, useSample bool) *run {
	r := &run{id: uuid.NewString(), job: j, action: do, index: len(b.runs), useSample: useSample, worker: b.workerOf(j.Name)}
	b.runs[r.id] = r
	secret, number := b.output.secretOf(r.index)
	send(r.worker.orders, order{Do: enqueue, Run: r.id, Job: j.Name, Secret: secret, Number: number, UseSample: useSample, Hold: do == hold})
	return r
}

// follow waits until each run has got somewhere. Those that do not are left unjudged.
// If the worker exits first, that is a failure.
func (b *bench) follow(runs []*run, arrived func(*run) bool) error {
	isLost := func() bool {
		return slices.ContainsFunc(runs, func(r *run) bool { return r.worker.gone && !arrived(r) })
	}
	for b.lastNews = time.Now(); time.Since(b.lastNews) < patience; {
		over, err := b.await(patience-time.Since(b.lastNews), func() bool { return all(runs, arrived) || isLost() })
		if err != nil || all(runs, arrived) {
			return err
		}
		if over {
			return b.failure("the worker exited while it had jobs", "it must keep running when a job succeeds, fails or hangs", "")
		}
	}
	for _, r := range runs {
		switch {
		case arrived(r):
		case r.Attempts == 0:
			r.giveUp(fmt.Sprintf("the worker did not start it within %s", patience))
		default:
			r.giveUp(fmt.Sprintf("nothing more happened to it for %s", patience))
		}
		if r.done {
			r.release()
		}
	}
	return nil
}

func (b *bench) handle(e event) error {
	r := b.runs[e.Run]
	switch {
	case e.Kind == "invalid":
		return b.failure("the kit sent a message that rcf cannot read", e.Text, "see docs/kits.md")
	case e.hungUp:
		b.hungUp(e, r)
	case e.Kind == "ready":
		b.workers = append(b.workers, &process{message: e.message, orders: e.conn})
	case e.Kind == "attempt":
		b.attempt(e, r)
	case r != nil:
		b.lastNews = time.Now()
		send(e.conn, order{Do: r.progress(e.message)})
	default:
		if w := b.workerWith(e.PID); w != nil {
			w.hear(e.message)
		}
		// A job that rcf did not enqueue is not retried.
		send(e.conn, order{Do: drop})
	}
	return nil
}

func (w *process) hear(m message) {
	switch m.Kind {
	case "listed":
		w.Jobs, w.Schedules = m.Jobs, m.Schedules
	case "signalled":
		w.signalled = true
	case "draining":
		w.draining = true
	case "settled":
		w.settled = true
	}
}

func (b *bench) workerWith(pid int) *process {
	if at := slices.IndexFunc(b.workers, func(w *process) bool { return w.PID == pid }); at >= 0 {
		return b.workers[at]
	}
	return nil
}

func (b *bench) hungUp(e event, r *run) {
	if w := b.workerWith(e.PID); w != nil && w.orders == e.conn {
		w.gone = true
	}
	if r != nil && r.held == e.conn {
		if r.held = nil; r.action == hang {
			r.end(timedOut)
		}
	}
}

func (b *bench) attempt(e event, r *run) {
	if r == nil || r.done {
		send(e.conn, order{Do: succeed})
		return
	}
	b.lastNews = time.Now()
	r.Attempts++
	waits := r.action == hang || r.action == hold
	if waits && r.Attempts > 1 {
		r.end(map[action]outcome{hang: timedOut, hold: rerun}[r.action])
		send(e.conn, order{Do: succeed})
		return
	}
	send(e.conn, order{Do: r.action})
	if waits {
		r.held, r.pid, r.LimitMs = e.conn, e.PID, e.LimitMs
		r.worker = cmp.Or(b.workerWith(e.Worker), r.worker)
	}
	if r.action == hang && e.LimitMs == 0 {
		send(r.worker.orders, order{Do: expire, Run: r.id, Job: r.job.Name})
	}
}

// progress records what a kit says about a run, and returns the reply.
func (r *run) progress(m message) action {
	if r.done {
		return drop
	}
	if m.Kind == "limit" {
		r.limit(m)
		return proceed
	}
	r.Error, r.Denials = r.generalise(m.Error), r.Denials+m.Denials
	switch {
	case m.Outcome == unsent:
		r.notReached("it could not be enqueued")
	case r.Attempts <= len(r.DelaysMs) && r.action != hold || r.Attempts == 0:
		r.notReached("a decorator or hook stopped it before its body")
	case r.action == hang:
		r.end(timedOut)
	case r.released:
		r.end(finished)
	case r.killed && m.Outcome != lost && m.Outcome != stranded && (m.Kind == "ended" || len(r.DelaysMs) > 0):
		r.giveUp("it was delivered again, but a decorator or hook stopped it before its body, as a lock would")
	case m.Outcome == disturbed && r.Denials == 0:
		r.NeedsSample = !r.useSample
		r.giveUp("code around its body needs details that the error which rcf threw does not have: " + r.Error)
	case m.Outcome == disturbed:
		r.giveUp("code around its body failed on a denied connection, which changed what happened next: " + r.Error)
	case m.Kind == "ended":
		r.Kept, r.KeptMs, r.Advice = m.Kept, m.KeptMs, m.Advice
		r.end(m.Outcome)
	default:
		return r.retry(m)
	}
	return drop
}

func (r *run) notReached(why string) {
	r.NeedsNetwork = r.Denials > 0 || strings.Contains(r.Error, "rcf denied")
	r.NeedsSample = !r.useSample && !r.NeedsNetwork
	r.giveUp(strings.TrimSuffix(why+": "+r.Error, ": "))
}

func (r *run) limit(m message) {
	r.LimitMs, r.Inferred = m.LimitMs, m.Unforced || m.LimitMs == 0 && r.action == hang
	switch {
	case m.Error != "":
		r.giveUp(m.Error)
	case m.LimitMs == 0:
		r.end(stillHung)
	case m.Unforced || r.action == hangReal:
		r.end(timedOut)
	default:
		return
	}
	r.release()
}

func (r *run) retry(m message) action {
	r.DelaysMs = append(r.DelaysMs, m.DelayMs)
	most := maxAttempts
	if r.job.Endless || r.job.MaxAttempts >= maxAttempts {
		most = fewAttempts
	}
	switch {
	case r.action == succeed:
		r.end(retried)
	case r.Attempts >= most && (r.job.MaxAttempts >= maxAttempts || r.action == throw) || r.Attempts >= maxAttempts:
		r.end(endless)
	default:
		return proceed
	}
	return drop
}

// generalise takes what is particular to the run out of a text, so that one cause reads the same for every job.
func (r *run) generalise(text string) string {
	return strings.NewReplacer(r.id, "ID", r.job.Name, "JOB").Replace(text)
}
