package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
)

func newPauseCommand(env *ui.Env) *cobra.Command {
	return bindPause(env, true, &cobra.Command{
		Use:   "pause [NAME]",
		Short: "Pause the schedule and alerts of one job or all jobs; enqueued runs still run",
		Example: `  rcf jobs pause nightly-report
  rcf jobs pause`,
	})
}

func newResumeCommand(env *ui.Env) *cobra.Command {
	return bindPause(env, false, &cobra.Command{
		Use:   "resume [NAME]",
		Short: "Resume one paused job, or all jobs",
		Example: `  rcf jobs resume nightly-report
  rcf jobs resume`,
	})
}

func bindPause(env *ui.Env, paused bool, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = ui.Takes(0, 1), completeJobs(env, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return ui.Usagef("the job's name is empty; leave it out to %s every job", cmd.Name())
		}
		return runPause(cmd.Context(), env, cmp.Or(args...), paused)
	}
	ui.BindJSON(cmd, env)
	return cmd
}

// runPause pauses or resumes a job, or every job if the name is empty.
func runPause(ctx context.Context, env *ui.Env, name string, paused bool) error {
	done := "resumed"
	if paused {
		done = "paused"
	}
	return operate(ctx, env, runner.WithFilesIfValid, func(operator ops.Operator) error {
		result, err := operator.SetPaused(ctx, name, paused)
		return printResult(env, result, err, func(result ops.Switch) {
			env.Stdout.Linef("%s %s", done, cmp.Or(result.Job, "every job"))
		})
	})
}
