package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/alertsink"
	"github.com/rcf/rcf/internal/jobconfig"
	"github.com/rcf/rcf/internal/jobfiles"
	"github.com/rcf/rcf/internal/jobhttp"
	"github.com/rcf/rcf/internal/jobops"
	"github.com/rcf/rcf/internal/jsondoc"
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
		return strings.HasPrefix(variable, alertsink.VariablePrefix) || strings.HasPrefix(variable, jobhttp.TokenVariable+"=")
	})
	return jobfiles.Load(ctx, jobfiles.Options{Root: config.Root, Dir: config.JobsPath(), Env: env, Output: output})
}

// A fileNeed is what a verb wants with the job files. A broken one must not keep an operator from the runs.
type fileNeed int

const (
	withoutFiles fileNeed = iota
	withFilesIfSound
	withFiles
)

// operate connects to the queue, without working it, for the length of act.
func (a *app) operate(ctx context.Context, need fileNeed, act func(jobops.Operator) error) error {
	config, err := a.readJobsConfig(ctx)
	if err != nil {
		return err
	}
	operator := jobops.Operator{Config: config}
	if need != withoutFiles {
		folder, err := loadJobFiles(ctx, config, nil)
		if err == nil {
			folder.Close()
			operator.Files = folder.Files
		} else if need == withFiles {
			return err
		}
	}
	if operator.Client, err = a.openQueue(ctx, config, operator.Files, func(*jobs.Config) {}); err != nil {
		return err
	}
	defer operator.Client.Close()
	return act(operator)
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
		err = jsondoc.Faults{{File: files[bad.Index].Path, Rule: "job", Message: bad.Err.Error()}}
	}
	return client, err
}

// jobsLogger prints diagnostics on stderr, apart from the run log.
func (a *app) jobsLogger() *slog.Logger {
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}
