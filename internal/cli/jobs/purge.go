package jobs

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
)

type clearOptions struct {
	purge, confirmed bool
	// loses describes what is deleted.
	loses string
}

func newPurgeCommand(env *ui.Env) *cobra.Command {
	return bindClear(env, clearOptions{purge: true, loses: "all of its runs, schedules and spend"}, &cobra.Command{
		Use:   "purge WORKSPACE",
		Short: "Delete everything that a workspace has in the queue",
		Long: `Delete everything that a workspace has in the queue.

Its cron jobs stay unscheduled even if their files remain. To schedule one again, use rcf jobs resume NAME.`,
		Example: `  rcf jobs purge acme
  rcf jobs purge acme --yes`,
	})
}

func newResetCommand(env *ui.Env) *cobra.Command {
	return bindClear(env, clearOptions{loses: "its history of runs"}, &cobra.Command{
		Use:   "reset WORKSPACE",
		Short: "Delete a workspace's history, and keep its schedules and spend",
		Example: `  rcf jobs reset acme
  rcf jobs reset acme --yes`,
	})
}

func bindClear(env *ui.Env, options clearOptions, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = ui.Takes(1, 1), cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "" {
			return ui.Usagef("the workspace's name is empty")
		}
		return runClear(cmd.Context(), env, args[0], options)
	}
	cmd.Flags().BoolVarP(&options.confirmed, "yes", "y", false, "do not ask for confirmation")
	ui.BindJSON(cmd, env)
	return cmd
}

func runClear(ctx context.Context, env *ui.Env, workspace string, options clearOptions) error {
	return operate(ctx, env, runner.WithoutFiles, func(operator ops.Operator) error {
		if !options.confirmed {
			if err := confirmClear(ctx, env, workspace, options.loses); err != nil {
				return err
			}
		}
		result, err := operator.Clear(ctx, workspace, options.purge)
		return printResult(env, result, err, func(done ops.Clearing) {
			if done.HadRuns {
				env.Stdout.Linef("workspace %s: deleted %s", workspace, options.loses)
			} else {
				env.Stdout.Linef("workspace %s had no runs to delete; to check its name: %s", workspace, env.Command("jobs", "runs", "--all-workspaces"))
			}
		})
	})
}

func confirmClear(ctx context.Context, env *ui.Env, workspace, loses string) error {
	warning := fmt.Sprintf("workspace %s would permanently lose %s", workspace, loses)
	if env.CanAsk() {
		answer, err := env.Ask(ctx, warning+". Continue? [y/N] ")
		if err != nil || strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") {
			return err
		}
	}
	return &ui.Refusal{Tag: "jobs-not-confirmed", Message: warning + "; nothing was deleted", Ways: []ui.Way{ui.Try("to delete without being asked", env.Again("--yes"))}}
}
