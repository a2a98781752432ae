package jobs

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

type fireOptions struct{ at string }

func newFireCommand(env *ui.Env) *cobra.Command {
	var options fireOptions
	cmd := &cobra.Command{
		Use:   "fire NAME",
		Short: "Fire a cron job's latest slot, unless it was already fired",
		Long: `Fire a cron job's latest slot, and print the run's id. Repeating the command does not fire it twice.

External schedulers call this. To run a job again in the same slot, enqueue it.`,
		Example: `  rcf jobs fire nightly-report
  rcf jobs fire nightly-report --at 2026-03-08T02:00:00Z`,
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: completeJobs(env, 1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runFire(cmd.Context(), env, args[0], options) },
	}
	cmd.Flags().StringVar(&options.at, "at", "", "fire the latest slot at or before `TIME` (default now)")
	ui.BindJSON(cmd, env)
	return cmd
}

func runFire(ctx context.Context, env *ui.Env, name string, options fireOptions) error {
	return operate(ctx, env, runner.WithFilesIfValid, func(operator ops.Operator) error {
		firing, err := operator.Fire(ctx, name, options.at)
		return printResult(env, firing, err, func(firing ops.Firing) { printFiring(env, firing) })
	})
}

func printFiring(env *ui.Env, firing ops.Firing) {
	outcome := map[jobs.Skip]string{
		"":               "fired",
		jobs.SkipFired:   "was already fired",
		jobs.SkipPaused:  "is skipped: the job is paused",
		jobs.SkipOverlap: "is skipped: the previous run has not finished",
	}
	env.Notef("%s's slot %s %s", firing.Job, timeCell(firing.Slot), outcome[firing.Skipped])
	if firing.JobID != "" {
		env.Stdout.Linef("%s", firing.JobID)
	}
}
