package jobs

import (
	"context"
	"slices"
	"time"
)

const (
	// writeTimeout ends a try on a connection that has gone silent.
	writeTimeout = time.Minute
	longestPause = 5 * time.Second
	// outcomeInterval is the least time between two writes of outcomes, so that a busy worker makes few.
	outcomeInterval = 25 * time.Millisecond
)

func (w *worker) storeEnds(moves []move) {
	entryIDs := make([]int64, len(moves))
	for i, m := range moves {
		entryIDs[i] = m.entry
	}
	w.persist("storing outcomes failed", func(ctx context.Context, t *txn) error {
		if _, err := t.apply(ctx, moves); err != nil {
			return err
		}
		return t.discard(ctx, entryIDs)
	})
	for _, m := range moves {
		w.held.Delete(m.entry)
	}
	if w.config.Alerts != nil && slices.ContainsFunc(moves, move.isFailure) {
		signal(w.nudge)
	}
}

// persist writes until it succeeds. A killed worker gets one short
// try, so that it can hand back its runs and still exit without a database.
func (w *worker) persist(trouble string, do func(context.Context, *txn) error) {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
		unwatch := context.AfterFunc(w.alive, func() { time.AfterFunc(longestPause, cancel) })
		err := w.writeBatch(ctx, func(t *txn) error { return do(ctx, t) })
		unwatch()
		cancel()
		if err == nil {
			return
		}
		w.logTrouble(trouble, err)
		select {
		case <-w.alive.Done():
			return
		case <-time.After(pause):
		}
	}
}
