package jobs

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// writeTimeout ends a try on a connection that has stopped answering.
	writeTimeout = time.Minute
	longestPause = 5 * time.Second
	// stopPatience is how long a stopping worker keeps trying a write. It is within the 30 seconds that Kubernetes allows.
	stopPatience = 20 * time.Second
	// stuckAfter is how long a fetch or an outcome may be held up before the worker stops reporting itself active.
	stuckAfter = 30 * time.Second
	// outcomeInterval is the least time between two writes of outcomes, so that a busy worker batches them.
	outcomeInterval = 25 * time.Millisecond
)

func (w *worker) storeEnds(moves []move) {
	entryIDs := make([]int64, len(moves))
	for i, m := range moves {
		entryIDs[i] = m.entry
	}
	release := func() {
		for _, m := range moves {
			w.held.Delete(m.entry)
		}
		if w.config.Alerts != nil && slices.ContainsFunc(moves, move.isFailure) {
			signal(w.nudge)
		}
	}
	w.storing.begin()
	defer w.storing.end()
	err := w.persist("storing outcomes failed", func(ctx context.Context, t *txn) error {
		// A blocked run log must not keep later outcomes unsaved until their leases pass.
		t.logLater = func(log func()) {
			w.logging.Go(func() {
				log()
				release()
			})
		}
		if _, err := t.apply(ctx, moves); err != nil {
			return err
		}
		return t.Discard(ctx, entryIDs)
	})
	if err != nil {
		w.unsaved.Add(int64(len(moves)))
		release()
	}
}

// persist writes until it succeeds, or until a stopping worker runs out of time.
// A killed worker gets one try, so that it can hand back its runs and still exit without a database.
func (w *worker) persist(failure string, do func(context.Context, *txn) error) error {
	patience := w.scaled(stopPatience)
	if w.unsaved.Load() > 0 {
		patience /= 10 // an earlier write has already waited
	}
	patient, giveUp := afterStop(context.Background(), w.looping, patience)
	defer giveUp()
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		ctx, cancel := w.writeContext()
		unwatch := context.AfterFunc(patient, cancel)
		err := w.writeBatch(ctx, func(t *txn) error { return do(ctx, t) })
		unwatch()
		cancel()
		if w.logError(failure, err); err == nil || errors.Is(err, ErrDatabaseGone) {
			return err
		}
		select {
		case <-w.alive.Done():
			return err
		case <-patient.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// writeContext bounds one try at a write that should finish even if the worker is told to stop.
func (w *worker) writeContext() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	ctx, unwatchStop := afterStop(ctx, w.looping, stopPatience)
	ctx, unwatchKill := afterStop(ctx, w.alive, killPatience)
	return ctx, func() { cancel(); unwatchStop(); unwatchKill() }
}

// afterStop returns a context that ends a while after stop does, counting from now if it already has.
func afterStop(parent, stop context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	unwatch := context.AfterFunc(stop, func() { time.AfterFunc(wait, cancel) })
	return ctx, func() { unwatch(); cancel() }
}

// A stall measures how long a step has gone without succeeding.
type stall struct{ since atomic.Pointer[time.Time] }

func (s *stall) begin() { s.since.CompareAndSwap(nil, new(time.Now())) }
func (s *stall) end()   { s.since.Store(nil) }

func (s *stall) over(limit time.Duration) bool {
	since := s.since.Load()
	return since != nil && time.Since(*since) > limit
}
