package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

func newJobsSettleCommand(a *app) *cobra.Command {
	var as string
	cmd := &cobra.Command{
		Use:   "settle ID --as completed|failed",
		Short: "Record what became of a run that needs verification",
		Long: `Record what became of a run that needs verification.

An at-most-once run is parked when its worker dies, since its work may or may not
have been done. Find out which, and settle it; or retry it, to run it again.`,
		Example: `  rcf jobs runs --state needsVerification --all-workspaces
  rcf jobs settle ID --as completed`,
	}
	cmd.Flags().StringVar(&as, "as", "", "the `STATE`: completed if the work was done, failed if it was not")
	completeFlag(cmd, "as", cobra.FixedCompletions([]string{string(jobs.Completed), string(jobs.Failed)}, cobra.ShellCompDirectiveNoFileComp))
	settle := func(operator ops.Operator, ctx context.Context, id string) (ops.Run, error) {
		return operator.Settle(ctx, id, as)
	}
	return a.bindRunChange(cmd, runChange{apply: settle, from: []jobs.State{jobs.NeedsVerification}})
}
