package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// Job defines one kind of work. Only Name is required, and Handler in a client that is started.
type Job struct {
	// Name has at most 100 letters, digits and "_.:-".
	Name    string
	Handler Handler
	// InputSchema is a JSON Schema. Input that breaks it is refused at enqueue.
	InputSchema json.RawMessage
	// Retry takes its zero fields from Config.Retry.
	Retry RetryPolicy
	// Timeout bounds one attempt, and is at least a second. Zero means Config.Timeout.
	Timeout time.Duration

	// Cron is an expression for [ParseCron]. Its runs have the input {}.
	Cron string
	// Zone is the IANA time zone of Cron. Empty means UTC.
	Zone string
	// AllowOverlap fires a slot even while the job has a live run, under Config.Safety.
	AllowOverlap bool
	// SkipCatchUp leaves the job out of Config.CatchUp.
	SkipCatchUp bool

	// Workspace owns the job, its cron runs, and runs whose request names no other.
	Workspace string
	// AtMostOnce gives each run a single attempt. If that times out, is interrupted or loses
	// its worker, the run is parked as [NeedsVerification].
	AtMostOnce bool
	// Spends puts the job under the daily spend ceiling. See [Attempt.Spend].
	Spends bool
	// AlertSink takes this job's alerts instead of the sink in Config.Alerts.
	AlertSink AlertSink
}

// Handler does one attempt at a run. An error or a panic fails the attempt.
//
// ctx ends when the job's timeout passes, the run is cancelled, or [Client.Stop] runs out of
// time. Go cannot end a goroutine, so a handler that has not returned 15 seconds after its timeout
// is abandoned. Its run fails without a retry, which would run beside it.
type Handler func(ctx context.Context, attempt *Attempt) error

// Typed is a job whose input is a T. Put its Job in Config.Jobs.
type Typed[T any] struct{ Job }

// Define gives a job a handler that takes its input decoded from JSON.
// Input that does not fit a T fails at once, with [CodeInvalidInput].
func Define[T any](job Job, handle func(ctx context.Context, attempt *Attempt, input T) error) Typed[T] {
	job.Handler = func(ctx context.Context, attempt *Attempt) error {
		var input T
		if err := json.Unmarshal(attempt.Input, &input); err != nil {
			return Permanent(CodeInvalidInput, err)
		}
		return handle(ctx, attempt, input)
	}
	return Typed[T]{job}
}

// With returns a request to run the job on input.
func (t Typed[T]) With(input T) Request { return Request{Job: t.Name, Input: input} }

// RetryPolicy says how often, and how soon, a failed attempt is followed by another.
type RetryPolicy struct {
	MaxAttempts int // the first included
	Backoff     Backoff
	BaseDelay   time.Duration
}

// Backoff is how the delay grows from one attempt to the next.
type Backoff string

// The delay after attempt n.
const (
	Constant    Backoff = "constant"    // base
	Linear      Backoff = "linear"      // base × n
	Exponential Backoff = "exponential" // base × 2^(n-1), and at most ten minutes
)

const longestExponentialDelay = 10 * time.Minute

func (p RetryPolicy) or(fallback RetryPolicy) RetryPolicy {
	return RetryPolicy{
		MaxAttempts: cmp.Or(p.MaxAttempts, fallback.MaxAttempts),
		Backoff:     cmp.Or(p.Backoff, fallback.Backoff),
		BaseDelay:   cmp.Or(p.BaseDelay, fallback.BaseDelay),
	}
}

func (p RetryPolicy) delayAfter(attempt int) time.Duration {
	switch p.Backoff {
	case Constant:
		return p.BaseDelay
	case Linear:
		return time.Duration(min(float64(p.BaseDelay)*float64(attempt), float64(longestWait)))
	}
	if p.BaseDelay > longestExponentialDelay>>(attempt-1) {
		return longestExponentialDelay
	}
	return p.BaseDelay << (attempt - 1)
}
