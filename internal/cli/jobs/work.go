package jobs

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/httpapi"
)

func newWorkCommand(env *ui.Env) *cobra.Command {
	var options runner.WorkOptions
	var listen string
	var handlerOutput bool
	cmd := &cobra.Command{
		Use:   "work",
		Short: "Run jobs and their schedules, and print the run log as JSON lines",
		Long: `Run jobs and their schedules, and print the run log as JSON lines.

On SIGTERM or Ctrl-C, running handlers finish and no new ones start.
A second signal kills the worker and its handlers immediately.`,
		Example: `  rcf jobs work
  rcf jobs work --until-idle
  RCF_QUEUE_URL=postgres://jobs@db/app rcf jobs work --concurrency 20`,
		Args: ui.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			const mostHandlers = 10_000
			if options.Concurrency < 1 || options.Concurrency > mostHandlers {
				return ui.Usagef("--concurrency takes a number from 1 to %d", mostHandlers)
			}
			if options.DrainTimeout < 0 {
				return ui.Usagef("--drain-timeout cannot be negative")
			}
			if cmd.Flags().Changed("listen") {
				options.Listen = &listen
			}
			if cmd.Flags().Changed("handler-output") {
				options.HandlerOutput = &handlerOutput
			}
			return runWork(cmd.Context(), env, options)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&options.Concurrency, "concurrency", 10, "run at most `N` handlers at once")
	flags.BoolVar(&options.UntilIdle, "until-idle", false, "exit once nothing is due, running or awaiting a retry")
	flags.DurationVar(&options.DrainTimeout, "drain-timeout", 0, "interrupt handlers that are still running this long after SIGTERM (default: wait for them)")
	flags.StringVar(&listen, "listen", httpapi.DefaultAddress, "serve the HTTP API on `[HOST:]PORT`, or off; needs operator-surface=httpEndpoint")
	flags.BoolVar(&handlerOutput, "handler-output", false, "copy what handlers print to stderr (default: yes, unless jobs-recovery is applied)")
	flags.BoolVar(&env.JSON, "json", false, "print errors as JSON; the run log is always JSON")
	return cmd
}

func runWork(ctx context.Context, env *ui.Env, options runner.WorkOptions) error {
	// Otherwise SIGPIPE would kill the worker during an attempt when the reader of its log goes away.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	options.RunLog = env.Stdout
	direct := env.Stderr
	stderr := &backlog{to: direct}
	env.Stderr = direct.Through(stderr)
	defer func() {
		stderr.flush(ctx)
		env.Stderr = direct
	}()
	r, err := newRunner(ctx, env)
	if err == nil {
		err = r.Work(ctx, options)
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return nil // it was told to stop before it had started
	}
	return err
}
