package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/httpapi"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

type workOptions struct {
	concurrency   int
	untilIdle     bool
	drainTimeout  time.Duration
	listen        string
	handlerOutput bool
	// isGiven reports whether a flag was on the command line.
	isGiven func(flag string) bool
}

func newJobsWorkCommand(a *app) *cobra.Command {
	var options workOptions
	cmd := &cobra.Command{
		Use:   "work",
		Short: "Run jobs and their schedules, and print the run log as JSON lines",
		Long: `Run jobs and their schedules, and print the run log as JSON lines.

SIGTERM or Ctrl-C drains: running handlers finish, and no others start.
A second one ends the worker and its handlers at once.`,
		Example: `  rcf jobs work
  rcf jobs work --until-idle
  RCF_QUEUE_URL=postgres://jobs@db/app rcf jobs work --concurrency 20`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			const mostHandlers = 10_000
			if options.concurrency < 1 || options.concurrency > mostHandlers {
				return misuse(cmd, "--concurrency takes a number from 1 to %d", mostHandlers)
			}
			if options.drainTimeout < 0 {
				return misuse(cmd, "--drain-timeout cannot be negative")
			}
			options.isGiven = cmd.Flags().Changed
			err := a.work(cmd.Context(), options)
			if errors.Is(err, context.Canceled) && cmd.Context().Err() != nil {
				return nil // told to stop before it had begun
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&options.concurrency, "concurrency", 10, "run at most `N` handlers at once")
	flags.BoolVar(&options.untilIdle, "until-idle", false, "exit once nothing is due, running or awaiting a retry")
	flags.DurationVar(&options.drainTimeout, "drain-timeout", 0, "interrupt the handlers that still run this long after SIGTERM (default: wait for them)")
	flags.StringVar(&options.listen, "listen", httpapi.DefaultAddress, "serve the HTTP API on `[HOST:]PORT`, or off, where operator-surface is httpEndpoint")
	flags.BoolVar(&options.handlerOutput, "handler-output", false, "copy what handlers print to stderr (default: yes, unless jobs-recovery is applied)")
	flags.BoolVar(&a.json, "json", false, "print a failure as JSON too; the run log always is")
	return cmd
}

func (a *app) work(ctx context.Context, options workOptions) error {
	config, err := a.readJobsConfig(ctx)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Unheard, the signal would end the worker in mid-attempt when the reader of its log goes away.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	w := &worker{app: a, config: config, options: options, logger: a.jobsLogger(), stop: stop}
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
	client, err := a.openQueue(ctx, config, w.folder.Files, w.adjust)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Start(ctx); err != nil {
		return err
	}

	if listener != nil {
		server := httpapi.NewServer(ops.Operator{Client: client, Config: config, Files: w.folder.Files}, apiToken(), &w.tally, w.logger)
		go func() { stop(&workerError{server.Serve(listener)}) }()
		// It serves through the drain, so that an operator can cancel what holds that up.
		defer shutDown(server)
		a.stderr.linef("[note] the HTTP API is at http://%s", listener.Addr())
	}
	w.announce()
	return w.run(ctx, client)
}

// A workerError is a failure after which the worker drains.
type workerError struct{ error }

func shutDown(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = server.Shutdown(ctx) // requests that outlast it end with the process
}

// run works until ctx ends, and then drains.
func (w *worker) run(ctx context.Context, client *jobs.Client) error {
	var failure error
	if w.options.untilIdle {
		failure = client.Settle(ctx)
	} else {
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		failure = nil
		if broken, ok := errors.AsType[*workerError](context.Cause(ctx)); ok {
			failure = broken
		}
		w.stderr.linef("[note] draining: running handlers finish, and no others start; a second signal kills them")
	}
	drain := context.WithoutCancel(ctx)
	if w.options.drainTimeout > 0 {
		var cancel context.CancelFunc
		drain, cancel = context.WithTimeout(drain, w.options.drainTimeout)
		defer cancel()
	}
	err := client.Stop(drain)
	if errors.Is(err, context.DeadlineExceeded) {
		w.stderr.linef("[note] interrupted the handlers that were still running after %s", w.options.drainTimeout)
		err = nil
	}
	return errors.Join(failure, err)
}
