package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/httpapi"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

// WorkOptions say how a worker runs.
type WorkOptions struct {
	// Concurrency is the most handlers that run at once.
	Concurrency int
	// UntilIdle stops the worker once nothing is due, running or waiting for a retry.
	UntilIdle bool
	// DrainTimeout limits the wait for running handlers when the worker stops. Zero means no limit.
	DrainTimeout time.Duration
	// Listen is the HTTP API's address, or "off". If nil, the project's operator-surface decides.
	Listen *string
	// HandlerOutput shows what handlers print. If nil, it is shown unless jobs-recovery is applied.
	HandlerOutput *bool
	// RunLog gets one JSON line for each event. It must be safe for concurrent use.
	RunLog io.Writer
}

// Work runs jobs until ctx ends, and then waits for the running handlers.
func (r Runner) Work(ctx context.Context, options WorkOptions) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &worker{Runner: r, options: options, stop: stop}
	if err := w.load(ctx); err != nil {
		return err
	}
	defer w.folder.Close()
	listener, err := w.listen()
	if err != nil {
		return err
	}
	if listener != nil {
		defer listener.Close()
	}
	client, err := r.openQueue(ctx, w.folder.Files, w.adjust)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Start(ctx); err != nil {
		return err
	}

	if listener != nil {
		server := httpapi.NewServer(ops.Operator{Client: client, Config: r.Config, Files: w.folder.Files}, apiToken(), &w.tally, w.Logger)
		go func() { stop(&workerError{server.Serve(listener)}) }()
		// Keep serving while draining, so that an operator can cancel a run that blocks it.
		defer shutDown(server)
		w.Console.Notef("the HTTP API is at http://%s", listener.Addr())
	}
	w.announce()
	if !w.onPostgres {
		go w.watchFile(ctx, client)
	}
	return w.run(ctx, client)
}

// A workerError is a failure after which the worker drains.
type workerError struct{ error }

// watchFile stops the worker if its SQLite file is deleted, so that a supervisor restarts it on the new one.
func (w *worker) watchFile(ctx context.Context, client *jobs.Client) {
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		if _, err := client.Health(ctx); errors.Is(err, jobs.ErrDatabaseGone) {
			w.stop(&workerError{fmt.Errorf("%s was deleted or replaced, so the worker has stopped; start it again", config.SQLitePath)})
		}
	}
}

func shutDown(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = server.Shutdown(ctx) // any remaining requests end with the process
}

// run works until ctx ends, and then drains.
func (w *worker) run(ctx context.Context, client *jobs.Client) error {
	var failure error
	if w.options.UntilIdle {
		failure = client.Settle(ctx)
	} else {
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		failure = nil
		if broken, ok := errors.AsType[*workerError](context.Cause(ctx)); ok {
			failure = broken
		}
		w.Console.Notef("draining: running handlers will finish and no new ones will start; a second signal kills them")
	}
	drain := context.WithoutCancel(ctx)
	if w.options.DrainTimeout > 0 {
		var cancel context.CancelFunc
		drain, cancel = context.WithTimeout(drain, w.options.DrainTimeout)
		defer cancel()
	}
	err := client.Stop(drain)
	if errors.Is(err, context.DeadlineExceeded) {
		w.Console.Notef("interrupted the handlers that were still running after %s", w.options.DrainTimeout)
		err = nil
	}
	return errors.Join(failure, err)
}
