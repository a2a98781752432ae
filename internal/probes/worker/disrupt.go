package worker

import (
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	// mostSlots bounds the jobs that a worker is asked to run at once. Each may take a process.
	mostSlots = 12
	hangSlots = 6
	// signalTime is how long a wrapper gets to pass SIGTERM on, and busyTime how long a job goes on after it.
	signalTime = 2 * time.Second
	busyTime   = time.Second
	drainTime  = 8 * time.Second
)

// drillHang lets each job hang, and has the kit bring its time limit forward.
func (b *bench) drillHang(c *command, s survey) (found findings, err error) {
	jobs := s.drillable()
	if err := b.start(c, launchMode{Slots: min(len(jobs), hangSlots)}, jobs); err != nil {
		return found, err
	}
	var runs []*run
	for _, j := range jobs {
		if j.Hidden["limitInBody"] != "" && b.Jobs[j.Name].Sample != nil {
			runs = append(runs, b.enqueue(j, hangReal, true))
		} else {
			runs = append(runs, b.enqueue(j, hang, s.reach[j.Name].useSample))
		}
	}
	err = b.follow(runs, isDone)
	for _, r := range runs {
		if r.Unjudged != "" && r.LimitMs > 0 {
			r.Unjudged, r.Outcome = "", stillHung
		}
		found.add(r.job.Name, "hang", r.observation)
	}
	return found, err
}

// inBatches plays a round for as many jobs as the worker can hold at once, until each group has had one.
// A job that finds no free place gets the result of one with the same settings.
func (b *bench) inBatches(c *command, s survey, found *findings, round func(batch []job) error) error {
	jobs := s.drillable()
	if err := b.start(c, launchMode{Slots: min(len(jobs), mostSlots)}, jobs); err != nil {
		return err
	}
	slots := len(jobs)
	for _, w := range b.workers {
		if len(w.Jobs) > 0 {
			slots = min(slots, max(1, w.Slots))
		}
	}
	var firsts, others []job
	firstOf := map[string]string{}
	for _, j := range jobs {
		if _, isKnown := firstOf[j.Group]; isKnown && j.Group != "" {
			others = append(others, j)
		} else {
			firsts, firstOf[j.Group] = append(firsts, j), j.Name
		}
	}
	spare := min(len(others), (slots-len(firsts)%slots)%slots)
	for batch := range slices.Chunk(append(firsts, others[:spare]...), slots) {
		if err := round(batch); err != nil {
			return err
		}
	}
	for _, j := range others[spare:] {
		for kind, seen := range found.runs[firstOf[j.Group]] {
			seen.Inferred = true
			found.add(j.Name, kind, seen)
		}
	}
	return nil
}

// holdAll starts a run of each job and keeps it running. It returns once the broker knows what the worker has taken.
func (b *bench) holdAll(jobs []job, s survey) ([]*run, error) {
	runs := make([]*run, len(jobs))
	for i, j := range jobs {
		runs[i] = b.enqueue(j, hold, s.reach[j.Name].useSample)
	}
	if err := b.follow(runs, isHeld); err != nil {
		return nil, err
	}
	for _, r := range runs {
		if r.done && r.Unjudged == "" {
			r.Unjudged = "it ended before rcf could interrupt it"
		}
	}
	busy := busyWorkers(runs)
	for _, w := range busy {
		w.settled = false
		send(w.orders, order{Do: settle})
	}
	settled, err := b.await(patience, func() bool { return all(busy, func(w *process) bool { return w.settled }) })
	for _, r := range runs {
		if !settled {
			r.giveUp("the worker did not answer while it ran the job")
		}
	}
	return runs, err
}

func busyWorkers(runs []*run) (busy []*process) {
	for _, r := range runs {
		if r.held != nil && !slices.Contains(busy, r.worker) {
			busy = append(busy, r.worker)
		}
	}
	return busy
}

// signal sends a signal to one of the command's processes. A kit's word for an id is not enough.
func (b *bench) signal(pids []int, signal syscall.Signal) {
	for _, pid := range b.child.Processes() {
		if target, err := os.FindProcess(pid); err == nil && slices.Contains(pids, pid) {
			_ = target.Signal(signal) // it may have exited
			_ = target.Release()
		}
	}
}

// drillCrash kills the process that runs each job, and then the whole worker, and sees whether the job runs again.
func (b *bench) drillCrash(c *command, s survey) (found findings, err error) {
	err = b.inBatches(c, s, &found, func(batch []job) error {
		runs, err := b.holdAll(batch, s)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(runs, func(r *run) bool { return r.held != nil && r.pid != r.worker.PID }) {
			if err := b.killChildren(runs, &found); err != nil {
				return err
			}
			if runs, err = b.holdAll(batch, s); err != nil {
				return err
			}
		}
		b.end(0)
		mode := launchMode{Slots: len(batch)}
		for _, r := range runs {
			mode.Recover, r.killed = append(mode.Recover, r.id), true
		}
		if err := b.start(c, mode, s.drillable()); err != nil {
			return err
		}
		for _, r := range runs {
			r.worker = b.workerOf(r.job.Name)
		}
		err = b.follow(runs, isDone)
		for _, r := range runs {
			found.add(r.job.Name, "crash", r.observation)
		}
		return err
	})
	return found, err
}

func (b *bench) killChildren(runs []*run, found *findings) error {
	var pids []int
	var killed []*run
	for _, r := range runs {
		if r.held != nil && r.pid != r.worker.PID {
			pids, killed, r.killed = append(pids, r.pid), append(killed, r), true
		} else {
			r.release()
		}
	}
	b.signal(pids, syscall.SIGKILL)
	err := b.follow(runs, isDone)
	for _, r := range killed {
		found.add(r.job.Name, "childCrash", r.observation)
	}
	return err
}

// drillStop sends SIGTERM while each job runs, and sees whether it may finish.
func (b *bench) drillStop(c *command, s survey) (found findings, err error) {
	found.shutdown = &shutdown{PassesSignal: true, StopsTaking: true}
	isFresh := true
	round := func(batch []job, viaCommand bool) ([]*run, error) {
		if !isFresh {
			b.end(0)
			if err := b.start(c, launchMode{Slots: len(batch)}, s.drillable()); err != nil {
				return nil, err
			}
		}
		isFresh = false
		runs, err := b.holdAll(batch, s)
		if err != nil {
			return nil, err
		}
		return runs, b.terminate(runs, viaCommand, found.shutdown)
	}
	hasFinished := func(r *run) bool { return r.Outcome != interrupted }
	err = b.inBatches(c, s, &found, func(batch []job) error {
		viaCommand := isFresh && b.workerWith(b.child.PID()) == nil
		runs, err := round(batch, viaCommand)
		// The wrapper may have cut the jobs short, so the worker gets a signal of its own.
		if err == nil && viaCommand && !all(runs, hasFinished) {
			found.shutdown.StopsTaking = true
			runs, err = round(batch, false)
			found.shutdown.PassesSignal = found.shutdown.PassesSignal && !all(runs, hasFinished)
		}
		for _, r := range runs {
			found.add(r.job.Name, "stop", r.observation)
		}
		return err
	})
	return found, err
}

func (b *bench) terminate(runs []*run, viaCommand bool, seen *shutdown) error {
	busy := busyWorkers(runs)
	each := func(holds func(*process) bool) func() bool { return func() bool { return all(busy, holds) } }
	hasHeard := func(w *process) bool { return w.signalled || w.draining || w.gone }
	if viaCommand {
		b.child.Signal(syscall.SIGTERM)
		if _, err := b.await(signalTime, each(hasHeard)); err != nil {
			return err
		}
		seen.PassesSignal = all(busy, hasHeard)
	}
	var pids []int
	for _, w := range busy {
		if !hasHeard(w) {
			pids = append(pids, w.PID)
		}
	}
	b.signal(pids, syscall.SIGTERM)
	if _, err := b.await(drainTime, each(hasHeard)); err != nil {
		return err
	}
	if _, err := b.await(busyTime, each(func(w *process) bool { return w.gone })); err != nil {
		return err
	}
	if err := b.releaseInTurn(runs, each(func(w *process) bool { return w.gone })); err != nil {
		return err
	}
	if _, err := b.await(patience, func() bool { return all(runs, func(r *run) bool { return r.done || r.worker.gone }) }); err != nil {
		return err
	}
	for _, r := range runs {
		r.end(interrupted)
	}
	return b.awaitDraining(busy, seen)
}

// releaseInTurn lets one group of jobs finish before the others, since a worker may exit as soon as the first have.
func (b *bench) releaseInTurn(runs []*run, hasExited func() bool) error {
	isFirst := func(r *run) bool { return r.job.Group == runs[0].job.Group }
	for _, isTurn := range []func(*run) bool{isFirst, func(r *run) bool { return !isFirst(r) }} {
		for _, r := range runs {
			if !isTurn(r) {
				continue
			}
			if r.done && r.Unjudged == "" || r.held == nil || r.worker.gone {
				r.done, r.Outcome = true, interrupted
			}
			r.release()
		}
		if slices.ContainsFunc(runs, func(r *run) bool { return r.held != nil }) {
			if _, err := b.await(busyTime/2, hasExited); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitDraining sees whether the workers stop taking jobs. One that waits first has its timers brought forward.
func (b *bench) awaitDraining(workers []*process, seen *shutdown) error {
	isStopping := func(w *process) bool { return w.draining || w.gone }
	if stopping, err := b.await(busyTime, func() bool { return all(workers, isStopping) }); stopping || err != nil {
		return err
	}
	workers = slices.DeleteFunc(workers, isStopping)
	for _, w := range workers {
		send(w.orders, order{Do: hurry})
	}
	_, err := b.await(drainTime, func() bool { return all(workers, isStopping) })
	seen.StopsTaking = seen.StopsTaking && all(workers, func(w *process) bool { return w.draining })
	return err
}
