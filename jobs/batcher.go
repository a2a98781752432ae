package jobs

// batcher gathers items from many goroutines, so that they share one transaction. It adds no
// delay: a batch is whatever arrived while the last one was being written.
type batcher[T any] struct {
	items chan T
	done  chan struct{}
}

func newBatcher[T any](flush func([]T)) *batcher[T] {
	b := &batcher[T]{items: make(chan T, batchSize), done: make(chan struct{})}
	go func() {
		defer close(b.done)
		for first := range b.items {
			batch := []T{first}
			for len(b.items) > 0 && len(batch) < batchSize {
				batch = append(batch, <-b.items)
			}
			flush(batch)
		}
	}()
	return b
}

// add blocks only while a whole batch is already waiting.
func (b *batcher[T]) add(item T) { b.items <- item }

// close waits for the last flush. Nothing may be added after it.
func (b *batcher[T]) close() {
	close(b.items)
	<-b.done
}
