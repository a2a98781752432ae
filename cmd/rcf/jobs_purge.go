package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
)

func newJobsPurgeCommand(a *app) *cobra.Command {
	return a.bindClear(true, "all of its runs, schedules and spend", &cobra.Command{
		Use:   "purge WORKSPACE",
		Short: "Delete everything that a workspace has in the queue",
		Example: `  rcf jobs purge acme
  rcf jobs purge acme --yes`,
	})
}

func newJobsResetCommand(a *app) *cobra.Command {
	return a.bindClear(false, "its history of runs", &cobra.Command{
		Use:   "reset WORKSPACE",
		Short: "Delete a workspace's history, and keep its schedules and spend",
		Example: `  rcf jobs reset acme
  rcf jobs reset acme --yes`,
	})
}

func (a *app) bindClear(purge bool, loses string, cmd *cobra.Command) *cobra.Command {
	var confirmed bool
	cmd.Args, cmd.ValidArgsFunction = takes(1, 1), cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, workspace := cmd.Context(), args[0]
		if workspace == "" {
			return misuse(cmd, "the workspace's name is empty")
		}
		return a.operate(ctx, withoutFiles, func(operator ops.Operator) error {
			if !confirmed {
				if err := a.confirmClear(ctx, workspace, loses); err != nil {
					return err
				}
			}
			result, err := operator.Clear(ctx, workspace, purge)
			return printResult(a, result, err, func(done ops.Clearing) {
				if done.HadRuns {
					a.stdout.linef("workspace %s: deleted %s", workspace, loses)
				} else {
					a.stdout.linef("workspace %s had no runs to delete; to check its name: %s", workspace, a.command("jobs", "runs", "--all-workspaces"))
				}
			})
		})
	}
	cmd.Flags().BoolVarP(&confirmed, "yes", "y", false, "do not ask first")
	a.bindJSON(cmd)
	return cmd
}

func (a *app) confirmClear(ctx context.Context, workspace, loses string) error {
	warning := fmt.Sprintf("workspace %s would lose %s, for good", workspace, loses)
	if a.canAsk() {
		answer, err := a.ask(ctx, warning+". Go on? [y/N] ")
		if err != nil || strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") {
			return err
		}
	}
	return &refusalError{tag: "jobs-not-confirmed", message: warning + "; nothing was deleted", ways: []way{{"to go on without being asked", a.again("--yes")}}}
}
