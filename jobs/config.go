package jobs

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"
)

// Config describes a [Client]. Only Database is required.
type Config struct {
	// Database is the path of an SQLite file, which is created with its folder, or a
	// postgres:// URL. A URL is never stored, logged or quoted in an error.
	Database string
	// Schema is the PostgreSQL schema for the library's tables and River's, created if it is
	// missing. Empty means "rcf_jobs". SQLite ignores it.
	Schema string

	// Jobs are the jobs that this client knows. One that is never started needs no handlers,
	// and can also use any job that a worker has registered in the database.
	Jobs []Job
	// Retry fills the zero fields of each job's policy. Its own zero fields mean
	// 3 attempts, Exponential and one second.
	Retry RetryPolicy
	// Timeout is for jobs that set none. Zero means one minute.
	Timeout time.Duration
	// Limits are ceilings on jobs and inputs.
	Limits Limits

	// Concurrency is how many handlers this worker runs at once. Zero means 10.
	Concurrency int
	// ExternalCron leaves cron to an outside timer that calls [Client.Fire]. The worker still
	// drives one-shots, alerts and reconciling.
	ExternalCron bool
	// Clock is the scheduler's clock. Nil means real time.
	Clock Clock

	// OnEvent receives the run log, one call at a time, after each change has committed.
	// New attempts wait for it, and it must not call the client. If it is nil, a worker logs the
	// runs that this client enqueues, cancels, resolves or reconciles.
	OnEvent func(Event)
	// Logger receives diagnostics, River's included. They hold no input, error text or
	// address. Nil means [slog.Default].
	Logger *slog.Logger

	// CatchUp makes [Client.Start] fire, once, each cron job that missed a slot.
	CatchUp bool
	// Alerts turns on alerts about jobs that keep failing.
	Alerts *Alerts
	// Safety turns on the spend ceiling, and skips a slot while its job has a live run.
	Safety *Safety
	// Recovery turns on retention and the window for at-most-once runs.
	Recovery *Recovery
}

// Limits are the ceilings of the queue provider that a project has chosen.
// A job or an input above one is refused.
type Limits struct {
	Provider    string        // named in refusals
	MaxAttempts int           // zero means no ceiling
	Timeout     time.Duration // zero means no ceiling
	MinTimeout  time.Duration // the shortest timeout allowed; zero means one second
	Delay       time.Duration // the longest that a run or a retry may be delayed; zero means no ceiling
	InputBytes  int           // zero means 1,000,000
}

func (l Limits) owner() string { return cmp.Or(l.Provider, "this queue") }

// Alerts configures failure alerts. In each list of waits, the last repeats forever.
type Alerts struct {
	// Sink takes the alerts of jobs that have no sink of their own.
	Sink AlertSink
	// Threshold is how many terminal failures in a row open an episode. Zero means 3.
	Threshold int
	// RetryAfter are the waits after failed deliveries. Empty means 5, 15 and 60 minutes.
	RetryAfter []time.Duration
	// RepeatAfter are the waits after delivered alerts. Empty means 1, 6 and 24 hours.
	RepeatAfter []time.Duration
}

// Safety configures run safety.
type Safety struct {
	// DailySpendCeiling stops jobs that spend once this much has been reported in the UTC day,
	// over all workspaces. Zero means no ceiling.
	DailySpendCeiling int64
}

// Recovery configures reconciling, retention and the alarms of [Client.Health].
type Recovery struct {
	// AmbiguousAfter is the least time that an at-most-once run stays in flight before the
	// reconciler parks it. Zero means 15 minutes.
	AmbiguousAfter time.Duration
	// RetentionMonths is how many calendar months finished runs are kept. Zero means 13.
	RetentionMonths int
	// DispatcherSilence is how long no worker may be active. Zero means 15 minutes.
	DispatcherSilence time.Duration
	// ReconcileSilence is how long nothing may reconcile. Zero means 48 hours.
	ReconcileSilence time.Duration
}

// resolve checks the configuration and fills in its defaults, on a copy.
func (c Config) resolve() (Config, error) {
	c.Retry = c.Retry.or(RetryPolicy{MaxAttempts: 3, Backoff: Exponential, BaseDelay: time.Second})
	c.Timeout = cmp.Or(c.Timeout, time.Minute)
	c.Limits.InputBytes = cmp.Or(c.Limits.InputBytes, 1_000_000)
	c.Limits.MinTimeout = cmp.Or(c.Limits.MinTimeout, time.Second)
	c.Concurrency = cmp.Or(c.Concurrency, 10)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Clock == nil {
		c.Clock = realClock{}
	}
	if c.Alerts != nil {
		c.Alerts = new(c.Alerts.withDefaults())
	}
	if c.Safety != nil {
		c.Safety = new(*c.Safety)
	}
	if c.Recovery != nil {
		c.Recovery = new(c.Recovery.withDefaults())
	}
	return c, c.check()
}

func (c Config) check() error {
	switch a, r := c.Alerts, c.Recovery; {
	case c.Database == "":
		return invalidf("no database: give the path of an SQLite file, or a postgres:// URL")
	case c.Concurrency < 1 || c.Concurrency > river.QueueNumWorkersMax:
		return invalidf("concurrency is %d, and must be from 1 to %d", c.Concurrency, river.QueueNumWorkersMax)
	case c.Limits.MaxAttempts < 0 || min(c.Limits.Timeout, c.Limits.MinTimeout, c.Limits.Delay) < 0 || c.Limits.InputBytes < 0:
		return invalidf("a limit cannot be negative")
	case a != nil && (a.Threshold < 0 || min(slices.Min(a.RetryAfter), slices.Min(a.RepeatAfter)) < time.Millisecond):
		return invalidf("the alert threshold and every wait between alerts must be positive")
	case c.Safety != nil && c.Safety.DailySpendCeiling < 0:
		return invalidf("the daily spend ceiling cannot be negative; 0 means none")
	case r != nil && (r.RetentionMonths < 0 || min(r.AmbiguousAfter, r.DispatcherSilence, r.ReconcileSilence) < 0):
		return invalidf("a recovery period cannot be negative")
	}
	return nil
}

func (a Alerts) withDefaults() Alerts {
	a.Threshold = cmp.Or(a.Threshold, 3)
	if len(a.RetryAfter) == 0 {
		a.RetryAfter = []time.Duration{5 * time.Minute, 15 * time.Minute, time.Hour}
	}
	if len(a.RepeatAfter) == 0 {
		a.RepeatAfter = []time.Duration{time.Hour, 6 * time.Hour, 24 * time.Hour}
	}
	return a
}

func (r Recovery) withDefaults() Recovery {
	r.AmbiguousAfter = cmp.Or(r.AmbiguousAfter, 15*time.Minute)
	r.RetentionMonths = cmp.Or(r.RetentionMonths, 13)
	r.DispatcherSilence = cmp.Or(r.DispatcherSilence, 15*time.Minute)
	r.ReconcileSilence = cmp.Or(r.ReconcileSilence, 48*time.Hour)
	return r
}
