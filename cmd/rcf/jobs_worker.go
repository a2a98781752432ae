package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	alertsink "github.com/rcf/rcf/internal/runner/alert"
	jobconfig "github.com/rcf/rcf/internal/runner/config"
	jobfiles "github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/internal/runner/httpapi"
	"github.com/rcf/rcf/jobs"
)

// A worker joins a project's job files, alert sinks and HTTP API to the library.
type worker struct {
	*app
	config  *jobconfig.Config
	options workOptions
	logger  *slog.Logger
	stop    context.CancelCauseFunc

	folder   *jobfiles.Folder
	tally    httpapi.Tally
	database string
}

// showsHandlerOutput is off under jobs-recovery, whose rule is that no log line has job content.
func (w *worker) showsHandlerOutput() bool {
	if w.options.isGiven("handler-output") {
		return w.options.handlerOutput
	}
	return !w.config.Has(jobconfig.Recovery)
}

func (w *worker) load(ctx context.Context) (err error) {
	var output func(source, line string)
	if w.showsHandlerOutput() {
		output = func(source, line string) { w.stderr.block("", "["+source+"] "+line) }
	}
	if w.folder, err = loadJobFiles(ctx, w.config, output); err != nil {
		return err
	}
	if len(w.folder.Files) == 0 {
		return diag.Inputf(`there is no *.mjs or *.json job file in %s (a *.js or *.ts file is not read); add one, such as hello.json: {"name": "hello", "command": ["echo", "hello"]}`, w.config.JobsDir)
	}
	var faults diag.Faults
	for _, file := range w.folder.Files {
		faults = slices.Concat(faults, file.Unrunnable, w.jobFileWarnings(w.config, file))
	}
	if faults.Err() != nil {
		w.folder.Close()
		return faults
	}
	w.printFaults(faults)
	return nil
}

func apiToken() string { return strings.TrimSpace(os.Getenv(httpapi.TokenVariable)) }

// listen returns no listener where there is to be no HTTP API.
func (w *worker) listen() (net.Listener, error) {
	switch isAsked := w.options.isGiven("listen"); {
	case w.options.listen == "off":
		return nil, nil
	case isAsked && w.config.Surface != jobconfig.HTTPEndpoint:
		return nil, w.surfaceRefusal(w.config, "the HTTP API", jobconfig.HTTPEndpoint)
	case !isAsked && (w.config.Surface != jobconfig.HTTPEndpoint || w.options.untilIdle):
		return nil, nil
	}
	listener, err := httpapi.Listen(w.options.listen, apiToken())
	if is[*net.OpError](err) {
		err = fmt.Errorf("%w; choose another address with --listen, or pass --listen off", err)
	}
	return listener, err
}

func (w *worker) adjust(settings *jobs.Config) {
	w.database = "SQLite in " + jobconfig.SQLitePath
	if jobconfig.IsPostgres(settings.Database) {
		w.database = "PostgreSQL"
	}
	settings.Concurrency = w.options.concurrency
	settings.OnEvent = func(event jobs.Event) {
		// An event has only names, codes and numbers, so nothing in it needs escaping.
		if _, err := w.stdout.Write(append(jsondoc.Compact(event), '\n')); errors.Is(err, syscall.EPIPE) {
			w.stop(&workerError{errors.New("nothing reads the run log any more, so the worker has drained")})
		}
		w.tally.Record(event)
	}
	needsDefaultSink := false
	for i, file := range w.folder.Files {
		if file.Job.Cron != "" {
			settings.Jobs[i].Handler = w.watchLateness(file.Job.Handler)
		}
		if file.AlertRoute == (alertsink.Route{}) {
			needsDefaultSink = true
		} else if settings.Alerts != nil {
			settings.Jobs[i].AlertSink = w.sink(file.AlertRoute, "alerts about "+file.Job.Name)
		}
	}
	if settings.Alerts != nil && needsDefaultSink {
		settings.Alerts.Sink = w.sink(alertsink.Route{}, "alerts")
	}
}

// watchLateness reports a run that starts past the fire tolerance. It still runs.
func (w *worker) watchLateness(handler jobs.Handler) jobs.Handler {
	return func(ctx context.Context, attempt *jobs.Attempt) error {
		if late := time.Since(attempt.DueAt); attempt.Number == 1 && late > w.config.FireTolerance() {
			w.logger.Warn("run started late", "job", attempt.Job, "jobId", attempt.RunID, "lateMs", late.Milliseconds(), "fireToleranceMs", w.config.FireToleranceMs)
			w.tally.RecordLate(attempt.Job)
		}
		return handler(ctx, attempt)
	}
}

// sink never holds up the worker: one that is not set up says so now, and again at each alert.
// The library logs no sink's error, as it cannot know that these hold no secret.
func (w *worker) sink(route alertsink.Route, subject string) jobs.AlertSink {
	send, unusable := alertsink.New(os.Getenv, w.config.Name, route)
	if unusable != nil {
		w.stderr.markedf(yellow, "[warning]", "%s have nowhere to go: %v", subject, unusable)
		send = func(context.Context, jobs.Alert) error { return unusable }
	}
	return func(ctx context.Context, alert jobs.Alert) error {
		err := send(ctx, alert)
		if err != nil {
			w.logger.Warn("alert sink failed", "job", alert.Job, "cause", err.Error())
		}
		return err
	}
}

func (w *worker) announce() {
	if provider := w.config.Provider; provider != jobconfig.OwnProvider && provider != "" {
		w.stderr.linef("[note] rcf jobs stands in for %s locally, under its ceilings: nothing is sent to that queue", provider)
	}
	if w.config.Mode != jobconfig.InProcess {
		w.stderr.linef("[note] scheduler-mode is %s, so this worker fires no cron; a runner must call %s", w.config.Mode, w.command("jobs", "fire", "NAME"))
	}
	if !w.showsHandlerOutput() && !w.options.isGiven("handler-output") {
		w.stderr.linef("[note] what handlers print may hold job content, and is dropped; --handler-output shows it")
	}
	w.stderr.linef("[note] working %d job(s) on %s", len(w.folder.Files), w.database)
}
