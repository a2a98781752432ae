package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	alertsink "github.com/rcf/rcf/internal/runner/alert"
	jobconfig "github.com/rcf/rcf/internal/runner/config"
	jobfiles "github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/internal/runner/httpapi"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

func (a *app) readJobsConfig(ctx context.Context) (*jobconfig.Config, error) {
	p, err := a.openProject(ctx)
	if err != nil {
		return nil, err
	}
	return jobconfig.Read(p)
}

// loadJobFiles keeps the worker's own secrets from handlers. They do get the queue's URL, so that they can enqueue.
func loadJobFiles(ctx context.Context, config *jobconfig.Config, output func(source, line string)) (*jobfiles.Folder, error) {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, alertsink.VariablePrefix) || strings.HasPrefix(variable, httpapi.TokenVariable+"=")
	})
	url := strings.TrimSpace(os.Getenv(jobconfig.URLVariable))
	return jobfiles.Load(ctx, jobfiles.Options{Root: config.Root, Dir: config.JobsPath(), Env: env, Output: output, Secret: url})
}

// A fileNeed is what a verb wants with the job files. A broken one must not keep an operator from the runs.
type fileNeed int

const (
	withoutFiles fileNeed = iota
	// withFilesIfSound otherwise goes by the jobs that workers have registered.
	withFilesIfSound
	withFiles
)

// operate connects to the queue, without working it, for the length of act.
func (a *app) operate(ctx context.Context, need fileNeed, act func(ops.Operator) error) error {
	config, err := a.readJobsConfig(ctx)
	if err != nil {
		return err
	}
	operator, err := a.connect(ctx, config, need)
	if faults, ok := errors.AsType[diag.Faults](err); ok && need == withFilesIfSound {
		a.stderr.markedf(yellow, "[warning]", "going by the jobs that workers have registered, since a job file does not load: %s", faults[0])
		operator, err = a.connect(ctx, config, withoutFiles)
	}
	if err != nil {
		return err
	}
	defer operator.Client.Close()
	return act(operator)
}

func (a *app) connect(ctx context.Context, config *jobconfig.Config, need fileNeed) (operator ops.Operator, err error) {
	operator.Config = config
	if need != withoutFiles {
		if operator.Files, err = describeJobFiles(ctx, config); err != nil {
			return operator, err
		}
	}
	operator.Client, err = a.openQueue(ctx, config, operator.Files, func(*jobs.Config) {})
	return operator, err
}

// describeJobFiles loads the job files for a verb that runs no handler.
func describeJobFiles(ctx context.Context, config *jobconfig.Config) ([]jobfiles.File, error) {
	folder, err := loadJobFiles(ctx, config, nil)
	if err != nil {
		return nil, err
	}
	folder.Close()
	return folder.Files, nil
}

// openQueue opens the project's database. Adjust has the last word on the library's settings.
func (a *app) openQueue(ctx context.Context, config *jobconfig.Config, files []jobfiles.File, adjust func(*jobs.Config)) (*jobs.Client, error) {
	settings, err := config.Library(os.Getenv)
	if err != nil {
		return nil, err
	}
	settings.Logger = a.jobsLogger()
	for _, file := range files {
		settings.Jobs = append(settings.Jobs, file.Job)
	}
	adjust(&settings)
	if !jobconfig.IsPostgres(settings.Database) {
		if err := a.store(config.Root).Prepare(ctx); err != nil {
			return nil, err
		}
	}
	client, err := jobs.Open(ctx, settings)
	if bad, ok := errors.AsType[*jobs.DefinitionError](err); ok {
		err = diag.Faults{{File: files[bad.Index].Path, Rule: "job", Message: bad.Err.Error()}}
	}
	return client, err
}

// jobsLogger prints diagnostics on stderr, apart from the run log.
func (a *app) jobsLogger() *slog.Logger {
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// jobFileWarnings include what a file asks for in vain, since the blueprint that does it is not applied.
func (a *app) jobFileWarnings(config *jobconfig.Config, file jobfiles.File) diag.Faults {
	warnings := slices.Clip(file.Warnings)
	warn := func(isSet bool, field diag.Field, capability string) {
		if isSet && !config.Has(capability) {
			warnings = append(warnings, diag.Fault{
				File: file.Path, Field: field, Warning: true, Message: "has no effect yet",
				Fix: "run " + a.blueprintCommand("add", a.shelf.Providers(capability)[0]),
			})
		}
	}
	warn(file.AlertRoute != alertsink.Route{}, "alertRoute", jobconfig.FailureAlerts)
	warn(file.AsksCatchUp, "catchUp", jobconfig.CatchUp)
	warn(file.AsksNoOverlap, "allowOverlap", jobconfig.RunSafety)
	return warnings
}
