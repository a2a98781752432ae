package main

import (
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

func newJobsReconcileCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Deal now with runs whose worker died, expired work and old history",
		Long: `Deal now with runs whose worker died, expired work and old history.

Workers do this by themselves; the verb is for when none is running.`,
		Example: `  rcf jobs reconcile`,
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.operate(cmd.Context(), withoutFiles, func(operator ops.Operator) error {
				done, err := operator.Client.Reconcile(cmd.Context())
				return printResult(a, done, err, func(done jobs.Reconciled) {
					a.stdout.linef("%d queued again, %d failed, %d to verify, %d expired, %d deleted", done.Requeued, done.Failed, done.Ambiguous, done.Expired, done.Deleted)
				})
			})
		},
	}
	a.bindJSON(cmd)
	return cmd
}
