package server

import (
	"context"
	"time"
)

// Poll reports whether done became true within the limit. It asks less often as time passes.
func Poll(ctx context.Context, limit time.Duration, done func() bool) bool {
	for began := time.Now(); !done(); Pause(ctx, min(10*time.Millisecond+time.Since(began)/20, 250*time.Millisecond)) {
		if ctx.Err() != nil || time.Since(began) > limit {
			return false
		}
	}
	return true
}

// Pause sleeps, unless ctx ends first.
func Pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
