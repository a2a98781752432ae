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
	// leaseMargin is added to a job's timeout before its worker is assumed dead.
	leaseMargin = 20 * time.Second
	// abandonAfter is how long a handler has to return once its context has ended. With lateStart,
	// it must fit in leaseMargin.
	abandonAfter = 15 * time.Second
	lateStart    = 2 * time.Second
	// killPatience is how long a killed worker waits for a handler, or for the database.
	killPatience = 5 * time.Second
	// stopLag is how long after a signal has reached a handler the worker may begin to stop.
	stopLag      = time.Second
	longestError = 2000
)

var (
	errTimedOut  = errors.New("the attempt ran out of time")
	errAbandoned = errors.New("the handler ignored its context, and was abandoned")
	errPanicked  = errors.New("panic")
)

// Attempt is the information that a [Handler] gets.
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

// attempt runs the handler, and returns the run's next state.
func (w *worker) attempt(ctx context.Context, c *claim) move {
	job := c.job
	at := position{id: c.runID, job: job.Name, state: Running, entry: c.entry, attempts: c.attempt.Number}
	if c.overBudget {
		return at.fail(Failed, CodeBudgetExceeded)
	}
	if ctx.Err() != nil || !w.renewIfLate(ctx, c) {
		return at.handBack() // even an at-most-once run, since it has not acted
	}
	ctx, cancel := context.WithTimeoutCause(ctx, job.Timeout, errTimedOut)
	defer cancel()
	c.interrupt.Store(&cancel)
	began := time.Now()
	err := w.call(ctx, func() error { return job.Handler(ctx, c.attempt) })
	took, interruption := time.Since(began), context.Cause(ctx)
	if interruption == nil && errors.Is(err, ErrTerminated) {
		select {
		case <-w.looping.Done():
			interruption = err
		case <-time.After(w.scaled(stopLag)):
		}
	}
	m := judge(job, at, err, interruption)
	m.took = took
	if err != nil {
		m.message = storableText(err)
	}
	return m
}

// judge decides what happens after an attempt. interruption is why its context ended, if it did.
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
	case job.AtMostOnce && (interruption != nil || errors.Is(err, ErrTerminated)):
		return at.fail(NeedsVerification, CodeAmbiguous)
	case errors.Is(interruption, errTimedOut):
		code = CodeTimeout
	case interruption != nil:
		return at.handBack()
	case errors.Is(err, errPanicked):
		code = CodePanic
	}
	// An abandoned handler is still running, so a retry would run beside it.
	if at.attempts >= job.maxAttempts() || errors.Is(err, errAbandoned) {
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
func (w *worker) call(ctx context.Context, code func() error) error {
	result := make(chan error, 1)
	go func() {
		err := errPanicked // the result if the handler calls runtime.Goexit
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
	ctx, cancel := afterStop(context.Background(), w.alive, killPatience)
	defer cancel()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	case <-time.After(w.scaled(abandonAfter)):
	}
	return errAbandoned
}

// storableText returns the start of an error's text, without what PostgreSQL refuses.
// fmt survives an Error method that panics, as a nil pointer's does.
func storableText(err error) string {
	text := fmt.Sprint(err)
	text = text[:min(len(text), longestError)]
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}
