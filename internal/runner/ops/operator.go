// Package ops is what an operator can ask of a project's jobs. The command line
// and the HTTP API both call it, so they take the same arguments and give the same JSON.
//
//	operator := ops.Operator{Client: client, Config: config, Files: folder.Files}
//	receipt, err := operator.Enqueue(ctx, "send-email", ops.Order{Delay: "10m"})
//
// A bad argument is a diag.InputError, or one of the library's errors.
package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/jobs"
)

// An Operator acts on one queue.
type Operator struct {
	Client *jobs.Client
	Config *config.Config
	// Files are the job files. Only the verbs that read definitions need them.
	Files []files.File
}

type unknownJobError string

func (e unknownJobError) Error() string { return string(e) }
func (unknownJobError) Unwrap() error   { return jobs.ErrNotFound }

// Names lists the jobs that have a file.
func (o Operator) Names() []string {
	names := make([]string, len(o.Files))
	for i, file := range o.Files {
		names[i] = file.Job.Name
	}
	return names
}

func (o Operator) file(name string) (files.File, error) {
	i, err := o.find(name, o.Names())
	if err != nil {
		return files.File{}, err
	}
	return o.Files[i], nil
}

// status finds a job among the files or, with none, among those that workers have registered.
func (o Operator) status(ctx context.Context, name string) (jobs.JobStatus, error) {
	statuses, err := o.Client.Jobs(ctx)
	if err != nil {
		return jobs.JobStatus{}, err
	}
	names := make([]string, len(statuses))
	for i, status := range statuses {
		names[i] = status.Name
	}
	i, err := o.find(name, names)
	if err != nil {
		return jobs.JobStatus{}, err
	}
	return statuses[i], nil
}

func (o Operator) find(name string, names []string) (int, error) {
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	fix := "the jobs are " + strings.Join(names, ", ")
	if len(names) == 0 {
		fix = "define it in a *.mjs or *.json file in " + o.Config.JobsDir
	}
	return 0, unknownJobError(fmt.Sprintf("there is no job %.200q; %s", name, diag.Suggest(name, names, fix)))
}

func noScheduleError(name string) error {
	return diag.Inputf("%s has no cron schedule; add one to its file, or enqueue the job", name)
}

// A Job is a definition, with the project's defaults filled in, and its status.
type Job struct {
	Name        string             `json:"name"`
	Description string             `json:"description,omitzero"`
	File        string             `json:"file"`
	Cron        string             `json:"cron,omitzero"`
	Timezone    string             `json:"timezone,omitzero"`
	Workspace   string             `json:"workspace,omitzero"`
	RetryPolicy config.RetryPolicy `json:"retryPolicy"`
	TimeoutMs   int64              `json:"timeoutMs"`
	Paused      bool               `json:"paused"`
	// Failures counts terminal failures since the last success.
	Failures  int       `json:"failures"`
	LastRunAt time.Time `json:"lastRunAt,omitzero"`
	NextAt    time.Time `json:"nextAt,omitzero"`
}

// A JobList is sorted by name.
type JobList struct {
	Jobs []Job `json:"jobs"`
}

// List describes the jobs that have a file.
func (o Operator) List(ctx context.Context) (JobList, error) {
	var list JobList
	statuses, err := o.Client.Jobs(ctx)
	for _, status := range statuses {
		if file, err := o.file(status.Name); err == nil {
			retry := file.Job.Retry
			if file.Job.AtMostOnce {
				retry.MaxAttempts = 1
			}
			list.Jobs = append(list.Jobs, Job{
				Name: status.Name, Description: file.Description, File: file.Path,
				Cron: status.Cron, Timezone: status.Zone, Workspace: status.Workspace,
				RetryPolicy: config.RetryPolicy{
					MaxAttempts: cmp.Or(retry.MaxAttempts, o.Config.Retry.MaxAttempts),
					Backoff:     cmp.Or(string(retry.Backoff), o.Config.Retry.Backoff),
					BaseDelayMs: retry.BaseDelay.Milliseconds(),
				},
				TimeoutMs: cmp.Or(file.Job.Timeout.Milliseconds(), o.Config.TimeoutMs),
				Paused:    status.Paused, Failures: status.Failures, LastRunAt: status.LastRunAt, NextAt: status.NextAt.UTC(),
			})
		}
	}
	slices.SortFunc(list.Jobs, func(a, b Job) int { return cmp.Compare(a.Name, b.Name) })
	return list, err
}

// A Switch is the result of a pause or a resume. It has no job if it was for all.
type Switch struct {
	Job    string `json:"jobName,omitzero"`
	Paused bool   `json:"paused"`
}

// SetPaused turns a job's schedule off or on, or every job's if name is empty.
func (o Operator) SetPaused(ctx context.Context, name string, paused bool) (Switch, error) {
	if name != "" {
		if _, err := o.status(ctx, name); err != nil {
			return Switch{}, err
		}
	}
	if paused {
		return Switch{name, true}, o.Client.Pause(ctx, name)
	}
	return Switch{name, false}, o.Client.Resume(ctx, name)
}

// Export returns a runner's configuration for the named jobs, or for all. It needs no client.
func (o Operator) Export(runner string, names []string, options export.Options) (export.Export, error) {
	for _, name := range names {
		if file, err := o.file(name); err != nil || file.Job.Cron == "" {
			return export.Export{}, cmp.Or(err, noScheduleError(name))
		}
	}
	var definitions []jobs.Job
	for _, file := range o.Files {
		if file.Job.Cron != "" {
			options.Scheduled = append(options.Scheduled, file.Job.Name)
		}
		if len(names) == 0 || slices.Contains(names, file.Job.Name) {
			definitions = append(definitions, file.Job)
		}
	}
	options.Project, options.Root, options.Now = o.Config.Name, o.Config.Root, time.Now()
	options.CatchUp, options.Tolerance = o.Config.Has(config.CatchUp), o.Config.FireTolerance()
	exported, err := export.For(runner, definitions, options)
	if o.Config.Mode == config.InProcess && exported.Files != nil {
		exported.Notes = append(exported.Notes, "scheduler-mode is inProcess, so workers fire these schedules too")
	}
	return exported, err
}
