// Package config reads the settings of rcf jobs from the blueprints that a project has applied.
//
//	config, err := config.Read(p)
//
// A blueprint is known by the capability that it provides, so a fork of a shelf
// blueprint configures rcf jobs as the original does.
package config

import (
	"errors"
	"slices"

	"github.com/rcf/rcf/internal/project"
)

// The capabilities that configure rcf jobs.
const (
	BackgroundJobs = "backgroundJobs"
	CatchUp        = "jobCatchUp"
	FailureAlerts  = "jobFailureAlerts"
	RunSafety      = "jobRunSafety"
	Recovery       = "jobRecovery"
)

// A Mode says what fires cron schedules.
type Mode string

// InProcess is the one mode in which a worker fires them.
const InProcess Mode = "inProcess"

// A Surface is how operators reach jobs.
type Surface string

// The surfaces.
const (
	CommandLine  Surface = "cli"
	HTTPEndpoint Surface = "httpEndpoint"
	NoSurface    Surface = "none"
)

// A RetryPolicy is written the same way in an answer and in a job file.
type RetryPolicy struct {
	MaxAttempts int    `json:"maxAttempts"`
	Backoff     string `json:"backoff"`
	BaseDelayMs int64  `json:"baseDelayMs,omitzero"`
}

// A Config is the project's answers, in the units that they were asked in.
// Those of a recovery blueprint are zero unless it is applied.
type Config struct {
	// Root is the project's folder, and Name its name.
	Root, Name string
	// Slug is that of the blueprint that provides background jobs, and Provider that of its queue.
	Slug, Provider string
	// Limits are the provider's ceilings: maxAttempts, timeoutMs, delayMs and messageBytes.
	Limits map[string]project.Limit

	JobsDir         string
	Retry           RetryPolicy
	TimeoutMs       int64
	Mode            Mode
	Surface         Surface
	FireToleranceMs int64

	FailureThreshold   int
	AlertRetryMinutes  []int64
	AlertRepeatMinutes []int64

	DailySpendCeiling int64

	AmbiguousAfterMinutes    int64
	RetentionMonths          int
	DispatcherSilenceMinutes int64
	ReconcileSilenceDays     int64

	project *project.Project
}

// ErrNotApplied is the error for a project in which nothing provides background jobs.
var ErrNotApplied = errors.New("this project has no background jobs yet")

// A NoQueueError is a project whose jobs blueprint is applied without the queue that it requires.
type NoQueueError struct {
	Slug, Tag string
	// Providers are the shelf's.
	Providers []string
}

func (e *NoQueueError) Error() string {
	return e.Slug + " is applied with no queue, so there is nowhere to run jobs"
}

// Read checks the recorded answers again, since people edit sidecars. Bad ones are a diag.Faults.
func Read(p *project.Project) (*Config, error) {
	background := provider(p, BackgroundJobs)
	if background == nil {
		return nil, ErrNotApplied
	}
	c := &Config{Root: p.Root, Name: p.Manifest.ProjectName, Slug: background.Slug, Limits: p.Limits(background.Slug), project: p}
	if gate := background.Definition.Gate; gate != nil {
		if !gate.MetBy(p.Found(background)) {
			return nil, &NoQueueError{background.Slug, gate.Tag, p.Shelf.Providers(gate.Capabilities...)}
		}
		if queue := provider(p, gate.Capabilities...); queue != nil {
			c.Provider = queue.Slug
		}
	}
	return c, c.readAllAnswers()
}

// Answers is like Read, but works without jobs or a queue. It has no provider, and so no limits.
func Answers(p *project.Project) (*Config, error) {
	c := &Config{Root: p.Root, project: p}
	return c, c.readAllAnswers()
}

func (c *Config) readAllAnswers() error {
	p := c.project
	faults := slices.Concat(
		readAnswers(p, BackgroundJobs,
			into("jobs-dir", &c.JobsDir), into("default-retry-policy", &c.Retry), into("default-timeout-ms", &c.TimeoutMs),
			into("scheduler-mode", &c.Mode), into("operator-surface", &c.Surface), into("fire-tolerance-ms", &c.FireToleranceMs)),
		readAnswers(p, FailureAlerts,
			into("failure-threshold", &c.FailureThreshold),
			into("alert-retry-minutes", &c.AlertRetryMinutes), into("alert-repeat-minutes", &c.AlertRepeatMinutes)),
		readAnswers(p, RunSafety, into("daily-spend-ceiling", &c.DailySpendCeiling)),
		readAnswers(p, Recovery,
			into("ambiguous-after-minutes", &c.AmbiguousAfterMinutes), into("retention-months", &c.RetentionMonths),
			into("dispatcher-silence-minutes", &c.DispatcherSilenceMinutes), into("reconcile-silence-days", &c.ReconcileSilenceDays)),
	)
	return faults.Err()
}

// Has reports whether an applied blueprint provides the capability.
func (c *Config) Has(capability string) bool { return provider(c.project, capability) != nil }

// JobsPath is JobsDir as a path that can be opened.
func (c *Config) JobsPath() string { return c.project.Resolve(c.JobsDir) }

func provider(p *project.Project, capabilities ...string) *project.Applied {
	for _, applied := range p.Applied {
		if applied.Definition.Provides(capabilities...) {
			return applied
		}
	}
	return nil
}
