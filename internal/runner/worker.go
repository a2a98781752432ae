package runner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/runner/alert"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/internal/runner/httpapi"
	"github.com/rcf/rcf/jobs"
)

// A worker joins a project's job files, alert sinks and HTTP API to the library.
type worker struct {
	Runner
	options WorkOptions
	stop    context.CancelCauseFunc

	folder     *files.Folder
	tally      httpapi.Tally
	onPostgres bool
}

// showsHandlerOutput defaults to off with jobs-recovery, which forbids job data in logs.
func (w *worker) showsHandlerOutput() bool {
	if w.options.HandlerOutput != nil {
		return *w.options.HandlerOutput
	}
	return !w.Config.Has(config.Recovery)
}

func (w *worker) load(ctx context.Context) (err error) {
	var output func(source, line string)
	if w.showsHandlerOutput() {
		output = w.Console.HandlerOutput
	}
	if w.folder, err = w.loadJobFiles(ctx, output); err != nil {
		return err
	}
	if len(w.folder.Files) == 0 {
		return diag.Inputf(`there is no *.mjs or *.json job file in %s (a *.js or *.ts file is not read); add one, such as hello.json: {"name": "hello", "command": ["echo", "hello"]}`, w.Config.JobsDir)
	}
	var faults diag.Faults
	for _, file := range w.folder.Files {
		faults = slices.Concat(faults, file.Unrunnable, w.FileWarnings(file))
	}
	if faults.Err() != nil {
		w.folder.Close()
		return faults
	}
	w.Console.PrintFaults(faults)
	return nil
}

func apiToken() string { return strings.TrimSpace(os.Getenv(httpapi.TokenVariable)) }

// listen returns nil if the HTTP API is off.
func (w *worker) listen() (net.Listener, error) {
	address, isAsked := httpapi.DefaultAddress, w.options.Listen != nil
	if isAsked {
		address = *w.options.Listen
	}
	switch {
	case address == "off":
		return nil, nil
	case isAsked && w.Config.Surface != config.HTTPEndpoint:
		return nil, &SurfaceError{w.Config, "the HTTP API", config.HTTPEndpoint}
	case !isAsked && (w.Config.Surface != config.HTTPEndpoint || w.options.UntilIdle):
		return nil, nil
	}
	listener, err := httpapi.Listen(address, apiToken())
	if _, ok := errors.AsType[*net.OpError](err); ok {
		err = fmt.Errorf("%w; choose another address with --listen, or pass --listen off", err)
	}
	return listener, err
}

func (w *worker) adjust(settings *jobs.Config) {
	w.onPostgres = jobs.IsPostgres(settings.Database)
	settings.Concurrency = w.options.Concurrency
	settings.OnEvent = func(event jobs.Event) {
		// An event has only names, codes and numbers, so nothing in it needs escaping.
		if _, err := w.options.RunLog.Write(append(jsondoc.Compact(event), '\n')); errors.Is(err, syscall.EPIPE) {
			w.stop(&workerError{errors.New("the run log's pipe was closed, so the worker has stopped")})
		}
		w.tally.Record(event)
	}
	needsDefaultSink := false
	for i, file := range w.folder.Files {
		if file.Job.Cron != "" {
			settings.Jobs[i].Handler = w.watchLateness(file.Job.Handler)
		}
		if file.AlertRoute == (alert.Route{}) {
			needsDefaultSink = true
		} else if settings.Alerts != nil {
			settings.Jobs[i].AlertSink = w.sink(file.AlertRoute, "alerts about "+file.Job.Name)
		}
	}
	if settings.Alerts != nil && needsDefaultSink {
		settings.Alerts.Sink = w.sink(alert.Route{}, "alerts")
	}
}

// watchLateness reports a run that starts later than the fire tolerance allows. It still runs.
func (w *worker) watchLateness(handler jobs.Handler) jobs.Handler {
	return func(ctx context.Context, attempt *jobs.Attempt) error {
		if late := time.Since(attempt.DueAt); attempt.Number == 1 && late > w.Config.FireTolerance() {
			w.Logger.Warn("run started late", "job", attempt.Job, "jobId", attempt.RunID, "lateMs", late.Milliseconds(), "fireToleranceMs", w.Config.FireToleranceMs)
			w.tally.RecordLate(attempt.Job)
		}
		return handler(ctx, attempt)
	}
}

// sink never stops the worker from starting. If it is not configured, it warns now and at each alert.
// Errors are logged here, because the library cannot know that they contain no secrets.
func (w *worker) sink(route alert.Route, subject string) jobs.AlertSink {
	send, unusable := alert.New(os.Getenv, w.Config.Name, route)
	if unusable != nil {
		w.Console.Warnf("%s cannot be sent: %v", subject, unusable)
		send = func(context.Context, jobs.Alert) error { return unusable }
	}
	return func(ctx context.Context, raised jobs.Alert) error {
		err := send(ctx, raised)
		if err != nil {
			w.Logger.Warn("alert sink failed", "job", raised.Job, "cause", err.Error())
		}
		return err
	}
}

func (w *worker) announce() {
	if w.Config.Mode != config.InProcess {
		w.Console.Notef("scheduler-mode is %s, so this worker does not fire cron jobs; an external scheduler must call %s", w.Config.Mode, w.Console.Command("jobs", "fire", "NAME"))
	}
	if !w.showsHandlerOutput() && w.options.HandlerOutput == nil {
		w.Console.Notef("handler output is hidden because it may contain job data; --handler-output shows it")
	}
	database := "SQLite in " + config.SQLitePath
	if w.onPostgres {
		database = "PostgreSQL"
	}
	w.Console.Notef("working %d job(s) on %s", len(w.folder.Files), database)
}
