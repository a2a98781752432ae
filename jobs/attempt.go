package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"
)

const (
	// abandonAfter is how long a handler has to return once its context has ended.
	abandonAfter = 5 * time.Second
	// leaseMargin is added to a job's timeout before its worker is taken for dead.
	leaseMargin  = 20 * time.Second
	longestError = 2000
)

var (
	errTimedOut  = errors.New("the attempt ran out of time")
	errAbandoned = errors.New("the handler ignored its context, and was abandoned")
	errPanicked  = errors.New("panic")
)

// Attempt is what a [Handler] is told.
type Attempt struct {
	// RunID is the same in every attempt, so it suits an outside service's idempotency key.
	RunID     string
	Job       string
	Workspace string
	Key       string
	// Number counts from 1 up to MaxAttempts.
	Number, MaxAttempts int
	// DueAt is when this attempt came due: for a cron run's first, its slot.
	DueAt time.Time
	Input json.RawMessage

	client *Client
}

// work handles one delivery from River.
func (w *worker) work(ctx context.Context, entryID int64) {
	held, _ := w.held.Load(entryID)
	if c, granted := held.(*claim); granted && !c.taken.Swap(true) {
		// The slot is free before the outcome is stored. If the process dies in between, the
		// reconciler treats the attempt like any other that lost its worker.
		w.ends.add(w.attempt(ctx, c))
		if w.handling.Add(-1) == 0 {
			signal(w.idle)
		}
	}
}

// attempt runs the handler, and returns what becomes of the run.
func (w *worker) attempt(ctx context.Context, c *claim) move {
	job := c.job
	at := position{id: c.runID, job: job.Name, state: Running, entry: c.entry, attempts: c.attempt.Number}
	if c.overBudget {
		return at.fail(Failed, CodeBudgetExceeded)
	}
	if ctx.Err() != nil {
		return at.handBack() // even an at-most-once run, since it has not acted
	}
	ctx, cancel := context.WithTimeoutCause(ctx, job.Timeout, errTimedOut)
	defer cancel()
	began := time.Now()
	err := call(ctx, func() error { return job.Handler(ctx, c.attempt) })
	m := judge(job, at, err, context.Cause(ctx))
	m.took = time.Since(began)
	if err != nil {
		m.message = storableText(err)
	}
	return m
}

// judge decides what follows an attempt. interruption is why its context ended, if it did.
func judge(job *definition, at position, err, interruption error) move {
	if err == nil {
		return move{position: at, to: Completed, event: JobCompleted}
	}
	if permanent, ok := errors.AsType[*permanentError](err); ok {
		if job.AtMostOnce && permanent.code == CodeAmbiguous {
			return at.fail(NeedsVerification, CodeAmbiguous)
		}
		return at.fail(Failed, permanent.code)
	}
	code := CodeHandlerError
	switch {
	case interruption != nil && job.AtMostOnce:
		return at.fail(NeedsVerification, CodeAmbiguous)
	case errors.Is(interruption, errTimedOut):
		code = CodeTimeout
	case interruption != nil:
		return at.handBack()
	case errors.Is(err, errPanicked):
		code = CodePanic
	}
	if at.attempts >= job.maxAttempts() {
		return at.fail(Failed, code)
	}
	m := at.fail(Retrying, code)
	m.delay = job.Retry.delayAfter(at.attempts)
	return m
}

func (d *definition) maxAttempts() int {
	if d.AtMostOnce {
		return 1
	}
	return d.Retry.MaxAttempts
}

// call runs the user's code in a goroutine that can be left behind.
func call(ctx context.Context, code func() error) error {
	result := make(chan error, 1)
	go func() {
		err := errPanicked // stands if the handler calls runtime.Goexit
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("%w: %v\n%s", errPanicked, value, debug.Stack())
			}
			result <- err
		}()
		err = code()
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(abandonAfter):
		return errAbandoned
	}
}

// storableText returns the start of an error's text, without what PostgreSQL refuses.
// fmt survives an Error method that panics, as a nil pointer's does.
func storableText(err error) string {
	text := fmt.Sprint(err)
	text = text[:min(len(text), longestError)]
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}
