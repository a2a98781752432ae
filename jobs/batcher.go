package jobs

import "time"

// batcher gathers items from many goroutines, so that they share one transaction.
// An item that comes when it is idle is flushed at once.
type batcher[T any] struct {
	items   chan T
	hurried chan struct{}
	done    chan struct{}
}

// newBatcher starts one that waits for the interval after each flush, unless a whole batch is waiting.
func newBatcher[T any](interval time.Duration, flush func([]T)) *batcher[T] {
	b := &batcher[T]{items: make(chan T, batchSize), hurried: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(b.done)
		for first := range b.items {
			batch := []T{first}
			for len(b.items) > 0 && len(batch) < batchSize {
				batch = append(batch, <-b.items)
			}
			flush(batch)
			select {
			case <-time.After(interval):
			case <-b.hurried:
			}
		}
	}()
	return b
}

// add blocks only while a whole batch is already waiting.
func (b *batcher[T]) add(item T) {
	if b.items <- item; len(b.items) == batchSize {
		b.hurry()
	}
}

// hurry ends the current or next wait early.
func (b *batcher[T]) hurry() { signal(b.hurried) }

// close waits for the last flush. Nothing may be added after it.
func (b *batcher[T]) close() {
	close(b.items)
	for {
		select {
		case b.hurried <- struct{}{}:
		case <-b.done:
			return
		}
	}
}

// signal leaves a token in a channel that has room for one.
func signal(waiting chan<- struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}
