// Package runner connects a project's job files, alert sinks and HTTP API to the jobs library. It is what rcf jobs runs.
//
//	r := runner.Runner{Config: cfg, Logger: logger, Console: console}
//	err := r.Work(ctx, runner.WorkOptions{Concurrency: 10, RunLog: os.Stdout})
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/runner/alert"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/internal/runner/httpapi"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

// A Runner opens one project's queue, to operate it or to work it.
type Runner struct {
	Config *config.Config
	// Logger gets diagnostics, which are separate from the run log.
	Logger  *slog.Logger
	Console Console
}

// A Console is how a runner talks to the person who started it. It must be safe for concurrent use.
type Console interface {
	Notef(format string, args ...any)
	Warnf(format string, args ...any)
	PrintFaults(diag.Faults)
	// HandlerOutput shows a line that a job's handler printed.
	HandlerOutput(source, line string)
	// Command formats an rcf command for the user to run.
	Command(words ...string) string
	// ProviderCommand formats the command that applies a blueprint with this capability.
	ProviderCommand(capability string) string
}

// A SurfaceError is a feature that the project's operator-surface answer turns off.
type SurfaceError struct {
	Config  *config.Config
	Feature string
	// Needs is the answer that turns the feature on.
	Needs config.Surface
}

func (e *SurfaceError) Error() string {
	return fmt.Sprintf("operator-surface is %s, which turns off %s", e.Config.Surface, e.Feature)
}

// A FileNeed says whether an operation needs the job files. A broken file should not stop an operator from managing runs.
type FileNeed int

// The needs.
const (
	WithoutFiles FileNeed = iota
	// WithFilesIfValid falls back to the jobs that workers have registered.
	WithFilesIfValid
	WithFiles
)

// Connect opens the queue without working it. The caller closes the operator's Client.
func (r Runner) Connect(ctx context.Context, need FileNeed) (ops.Operator, error) {
	operator, err := r.connect(ctx, need)
	if faults, ok := errors.AsType[diag.Faults](err); ok && need == WithFilesIfValid {
		r.Console.Warnf("using the jobs that workers have registered, because a job file failed to load: %s", faults[0])
		return r.connect(ctx, WithoutFiles)
	}
	return operator, err
}

func (r Runner) connect(ctx context.Context, need FileNeed) (operator ops.Operator, err error) {
	operator.Config = r.Config
	if need != WithoutFiles {
		if operator.Files, err = r.JobFiles(ctx); err != nil {
			return operator, err
		}
	}
	operator.Client, err = r.openQueue(ctx, operator.Files, func(*jobs.Config) {})
	return operator, err
}

// warnOfOtherQueues warns if the database in use may not be the queue that the user has in mind.
func (r Runner) warnOfOtherQueues(ctx context.Context, database string) {
	if provider := r.Config.Provider; provider != config.OwnProvider && provider != "" {
		r.Console.Warnf("rcf jobs uses a local queue with the limits of %s; nothing is sent to the real queue", provider)
	}
	if _, err := os.Stat(r.Config.SQLiteFile()); err != nil || !jobs.IsPostgres(database) {
		return
	}
	unfinished, err := countUnfinished(ctx, r.Config.SQLiteFile())
	switch {
	case err != nil:
		r.Console.Warnf("cannot tell whether runs still wait in %s: %v", config.SQLitePath, err)
	case unfinished > 0:
		r.Console.Warnf("%d unfinished run(s) in %s will not run while %s is set; unset it to list, run or cancel them, or delete that file",
			unfinished, config.SQLitePath, config.URLVariable)
	}
}

func countUnfinished(ctx context.Context, file string) (unfinished int64, err error) {
	client, err := jobs.Open(ctx, jobs.Config{Database: file})
	if err != nil {
		return 0, err
	}
	defer client.Close()
	counts, err := client.Counts(ctx)
	for _, count := range counts {
		if !slices.Contains([]jobs.State{jobs.Completed, jobs.Failed, jobs.Cancelled, jobs.Expired}, count.State) {
			unfinished += count.Runs
		}
	}
	return unfinished, err
}

// openQueue opens the project's database. It calls adjust to change the library's settings first.
func (r Runner) openQueue(ctx context.Context, jobFiles []files.File, adjust func(*jobs.Config)) (*jobs.Client, error) {
	settings, err := r.Config.Library(os.Getenv)
	if err != nil {
		return nil, err
	}
	settings.Logger = r.Logger
	for _, file := range jobFiles {
		settings.Jobs = append(settings.Jobs, file.Job)
	}
	adjust(&settings)
	if !jobs.IsPostgres(settings.Database) {
		store := journal.New(r.Config.Root)
		store.Notify = func(message string) { r.Console.Notef("%s", message) }
		if err := store.Prepare(ctx); err != nil {
			return nil, err
		}
	}
	client, err := jobs.Open(ctx, settings)
	if bad, ok := errors.AsType[*jobs.DefinitionError](err); ok {
		err = diag.Faults{{File: jobFiles[bad.Index].Path, Rule: "job", Message: bad.Err.Error()}}
	}
	if err == nil {
		r.warnOfOtherQueues(ctx, settings.Database)
	}
	return client, err
}

// JobFiles loads the job files for a verb that runs no handler.
func (r Runner) JobFiles(ctx context.Context) ([]files.File, error) {
	folder, err := r.loadJobFiles(ctx, nil)
	if err != nil {
		return nil, err
	}
	folder.Close()
	return folder.Files, nil
}

// loadJobFiles hides the worker's secrets from handlers. They do get the queue's URL, so that they can enqueue.
func (r Runner) loadJobFiles(ctx context.Context, output func(source, line string)) (*files.Folder, error) {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, alert.VariablePrefix) || strings.HasPrefix(variable, httpapi.TokenVariable+"=")
	})
	var secrets redact.Secrets
	secrets.Add(os.Getenv(config.URLVariable), os.Getenv("PGPASSWORD"))
	secrets.AddEnvironment(config.URLVariable + "=" + os.Getenv(config.URLVariable)) // its password, by itself
	return files.Load(ctx, files.Options{Root: r.Config.Root, Dir: r.Config.JobsPath(), Env: env, Output: output, Secrets: &secrets})
}

// FileWarnings returns a job file's warnings, including settings that need a blueprint that is not applied.
func (r Runner) FileWarnings(file files.File) diag.Faults {
	warnings := slices.Clip(file.Warnings)
	warn := func(isSet bool, field diag.Field, capability string) {
		if isSet && !r.Config.Has(capability) {
			warnings = append(warnings, diag.Fault{
				File: file.Path, Field: field, Warning: true, Message: "has no effect yet",
				Fix: "run " + r.Console.ProviderCommand(capability),
			})
		}
	}
	warn(file.AlertRoute != alert.Route{}, "alertRoute", config.FailureAlerts)
	warn(file.AsksCatchUp, "catchUp", config.CatchUp)
	warn(file.AsksNoOverlap, "allowOverlap", config.RunSafety)
	return warnings
}
