package jobs

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

// A runChange is a verb that moves one run to another state.
type runChange struct {
	// turnedOffAs names the verb, if operator-surface none refuses it.
	turnedOffAs string
	apply       func(ops.Operator, context.Context, string) (ops.Run, error)
	// from lists the states that it applies to.
	from []jobs.State
}

func bindRunChange(env *ui.Env, cmd *cobra.Command, change runChange) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = ui.Takes(1, 1), completeRuns(env, change.from...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return changeRun(cmd.Context(), env, change, args[0]) }
	ui.BindJSON(cmd, env)
	return cmd
}

func changeRun(ctx context.Context, env *ui.Env, change runChange, id string) error {
	return operate(ctx, env, runner.WithoutFiles, func(operator ops.Operator) error {
		if change.turnedOffAs != "" && operator.Config.Surface == config.NoSurface {
			return &runner.SurfaceError{Config: operator.Config, Feature: change.turnedOffAs, Needs: config.CommandLine}
		}
		run, err := change.apply(operator, ctx, id)
		if errors.Is(err, jobs.ErrState) {
			return &ui.Refusal{Tag: "jobs-wrong-state", Message: err.Error(), Ways: []ui.Way{ui.Try("to see the run", env.Command("jobs", "runs", id))}}
		}
		return printResult(env, run, err, func(run ops.Run) { env.Stdout.Linef("%s of %s is %s", run.ID, run.Job, run.State) })
	})
}

func newRetryCommand(env *ui.Env) *cobra.Command {
	return bindRunChange(env, &cobra.Command{
		Use:   "retry ID",
		Short: "Give a failed, cancelled, expired or unverified run a new set of attempts",
		Example: `  rcf jobs runs --state dead
  rcf jobs retry ID`,
	}, runChange{"retry", ops.Operator.Retry, []jobs.State{jobs.Failed, jobs.NeedsVerification, jobs.Cancelled, jobs.Expired}})
}

func newCancelCommand(env *ui.Env) *cobra.Command {
	return bindRunChange(env, &cobra.Command{
		Use:   "cancel ID",
		Short: "Cancel an unfinished run, and interrupt its handler",
		Example: `  rcf jobs runs --state scheduled
  rcf jobs cancel ID`,
	}, runChange{"cancel", ops.Operator.Cancel, []jobs.State{jobs.Running, jobs.Retrying, jobs.Queued, jobs.Scheduled}})
}

func newSettleCommand(env *ui.Env) *cobra.Command {
	var as string
	cmd := &cobra.Command{
		Use:   "settle ID --as completed|failed",
		Short: "Record the outcome of a run that needs verification",
		Long: `Record the outcome of a run that needs verification.

An at-most-once run is put on hold when its worker dies, since its work may or may not
have been done. Check which, then settle it, or use rcf jobs retry to run it again.`,
		Example: `  rcf jobs runs --state needsVerification --all-workspaces
  rcf jobs settle ID --as completed`,
	}
	cmd.Flags().StringVar(&as, "as", "", "the `STATE`: completed if the work was done, failed if it was not")
	completeFlag(cmd, "as", cobra.FixedCompletions([]string{string(jobs.Completed), string(jobs.Failed)}, cobra.ShellCompDirectiveNoFileComp))
	settle := func(operator ops.Operator, ctx context.Context, id string) (ops.Run, error) {
		return operator.Settle(ctx, id, as)
	}
	return bindRunChange(env, cmd, runChange{apply: settle, from: []jobs.State{jobs.NeedsVerification}})
}
