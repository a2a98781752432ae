package jobs

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	largestBacklog = 16 << 20
	// lastWait is how long a worker that was told to stop waits for the reader of its stderr.
	lastWait = 2 * time.Second
)

// A backlog is a writer that never blocks, so that a slow reader of stderr cannot make a handler
// time out. When it is full it drops lines, and then says how many.
type backlog struct {
	to io.Writer

	mu      sync.Mutex
	waiting []byte
	dropped int
	writing sync.WaitGroup
	isBusy  bool
}

func (b *backlog) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.dropped > 0 || len(b.waiting) > largestBacklog {
		b.dropped++
	} else {
		b.waiting = append(b.waiting, line...)
	}
	if !b.isBusy {
		b.isBusy = true
		b.writing.Go(func() {
			for text := b.take(); text != nil; text = b.take() {
				_, _ = b.to.Write(text) // there is nowhere to report a failure
			}
		})
	}
	return len(line), nil
}

func (b *backlog) take() (text []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if text = b.waiting; b.dropped > 0 {
		text = fmt.Appendf(text, "[warning] dropped %d line(s), because stderr was not read fast enough\n", b.dropped)
	}
	b.waiting, b.dropped, b.isBusy = nil, 0, text != nil
	return text
}

// flush waits until everything is written, or until shortly after ctx ends.
func (b *backlog) flush(ctx context.Context) {
	written := make(chan struct{})
	go func() {
		b.writing.Wait()
		close(written)
	}()
	select {
	case <-written:
	case <-ctx.Done():
		select {
		case <-written:
		case <-time.After(lastWait):
		}
	}
}
