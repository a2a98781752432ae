package config

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/jobs"
)

// SQLitePath is the queue's file, from the project's root.
const SQLitePath = journal.StateFolder + "/jobs.db"

// The variables that move the queue to PostgreSQL.
const (
	URLVariable    = "RCF_QUEUE_URL"
	SchemaVariable = "RCF_QUEUE_SCHEMA"
)

// OwnProvider is the queue blueprint that describes rcf jobs itself. For any other, rcf jobs is a stand-in.
const OwnProvider = "messaging-queue-sql"

// Library returns the settings of the jobs library, with no jobs and no alert sink.
func (c *Config) Library(getenv func(string) string) (jobs.Config, error) {
	config := jobs.Config{
		Database: c.SQLiteFile(),
		Retry:    c.Retry.Library(),
		Timeout:  span(c.TimeoutMs, time.Millisecond),
		Limits: jobs.Limits{
			Provider:    c.Provider,
			MaxAttempts: int(c.Limits["maxAttempts"].Value),
			Timeout:     span(c.Limits["timeoutMs"].Value, time.Millisecond),
			Delay:       span(c.Limits["delayMs"].Value, time.Millisecond),
			InputBytes:  int(c.Limits["messageBytes"].Value),
		},
		ExternalCron: c.Mode != InProcess,
		CatchUp:      c.Has(CatchUp),
	}
	if c.Has(FailureAlerts) {
		config.Alerts = &jobs.Alerts{Threshold: c.FailureThreshold, RetryAfter: minutes(c.AlertRetryMinutes), RepeatAfter: minutes(c.AlertRepeatMinutes)}
	}
	if c.Has(RunSafety) {
		config.Safety = &jobs.Safety{DailySpendCeiling: c.DailySpendCeiling}
	}
	if c.Has(Recovery) {
		config.Recovery = &jobs.Recovery{
			AmbiguousAfter:    span(c.AmbiguousAfterMinutes, time.Minute),
			RetentionMonths:   c.RetentionMonths,
			DispatcherSilence: span(c.DispatcherSilenceMinutes, time.Minute),
			ReconcileSilence:  span(c.ReconcileSilenceDays, 24*time.Hour),
		}
	}
	if address := strings.TrimSpace(getenv(URLVariable)); address != "" {
		// The library would treat anything else as a file name, including its password.
		if !jobs.IsPostgres(address) {
			return config, diag.InputError(URLVariable + " does not start with postgres://; correct it, or unset it to use SQLite")
		}
		config.Database, config.Schema = address, strings.TrimSpace(getenv(SchemaVariable))
	}
	return config, nil
}

// SQLiteFile is [SQLitePath] as a path that can be opened.
func (c *Config) SQLiteFile() string { return filepath.Join(c.Root, filepath.FromSlash(SQLitePath)) }

// FireTolerance is how long after its slot a cron run may start.
func (c *Config) FireTolerance() time.Duration { return span(c.FireToleranceMs, time.Millisecond) }

// Library returns the policy as the library's type.
func (p RetryPolicy) Library() jobs.RetryPolicy {
	return jobs.RetryPolicy{MaxAttempts: p.MaxAttempts, Backoff: jobs.Backoff(p.Backoff), BaseDelay: span(p.BaseDelayMs, time.Millisecond)}
}

func span(count int64, unit time.Duration) time.Duration { return time.Duration(count) * unit }

func minutes(counts []int64) []time.Duration {
	steps := make([]time.Duration, len(counts))
	for i, count := range counts {
		steps[i] = span(count, time.Minute)
	}
	return steps
}
