package engine

import (
	"bytes"
	"sync"
)

const (
	// maxTailBytes is how much of a program's output a script can see.
	maxTailBytes = 1 << 20
	tailSlack    = maxTailBytes / 4
)

// A Tail keeps the last MiB that is written to it. The zero value is ready, and is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	data []byte
	// written, if set, gets a token after a write.
	written chan<- struct{}
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, data[max(0, len(data)-maxTailBytes-1):]...); len(t.data) > maxTailBytes+tailSlack {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-maxTailBytes-1:])]
	}
	select {
	case t.written <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.data) <= maxTailBytes {
		return string(t.data)
	}
	// The first line is cut, and may start in the middle of a secret.
	end := t.data[len(t.data)-maxTailBytes:]
	if at := bytes.IndexByte(end[:maskMargin], '\n'); at >= 0 {
		return string(end[at+1:])
	}
	return string(end[maskMargin:])
}
