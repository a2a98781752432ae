package service

import (
	"context"
	"errors"
	"time"

	"github.com/rcf/rcf/internal/probes/service/server"
	"github.com/rcf/rcf/internal/probes/service/wire"
)

// An attempt is one sending of a request.
type attempt struct {
	wire.Reply
	sent, ended time.Time
}

func (a attempt) took() time.Duration { return a.ended.Sub(a.sent) }

func (e *exchange) attempt(ctx context.Context, p *server.Process) attempt {
	sent := time.Now()
	// The port of a service that has ended may be another program's by now.
	if exit := p.Exit(); p.Address == "" || exit != nil && !exit.PortOpen {
		return attempt{wire.Reply{Err: wire.ErrRefused}, sent, sent}
	}
	reply := e.request.Send(ctx, p.Address)
	return attempt{reply, sent, time.Now()}
}

// pauseAfter grows, so that a long wait does not run into a rate limit.
func pauseAfter(began time.Time) time.Duration { return 50*time.Millisecond + time.Since(began)/10 }

// repeat sends the request until its status is the one that is waited for, and returns the last attempt.
func (e *exchange) repeat(ctx context.Context, p *server.Process) attempt {
	for began := time.Now(); ; {
		last := e.attempt(ctx, p)
		again := e.UntilStatus != 0 && last.Status != e.UntilStatus || e.WhileStatus != 0 && last.Status == e.WhileStatus
		left := milliseconds(e.ForMs) - time.Since(began)
		if !again || left <= 0 || errors.Is(last.Err, wire.ErrTimedOut) || p.Exit() != nil || ctx.Err() != nil {
			return last
		}
		server.Pause(ctx, min(left, pauseAfter(began)))
	}
}

// slowestUntil sends the request until another has ended. It returns the slowest attempt, or the first that failed.
func (e *exchange) slowestUntil(ctx context.Context, p *server.Process, otherEnded <-chan struct{}) (slowest attempt) {
	for began := time.Now(); ; {
		next := e.attempt(ctx, p)
		if next.Err != nil {
			return next
		}
		if next.took() >= slowest.took() {
			slowest = next
		}
		select {
		case <-otherEnded:
			return slowest
		case <-time.After(pauseAfter(began)):
		}
	}
}
