package jobs

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

func newReconcileCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Recover runs whose worker died, expire overdue runs and delete old history",
		Long: `Recover runs whose worker died, expire overdue runs and delete old history.

Workers do this automatically. Use this command when no worker is running.`,
		Example: `  rcf jobs reconcile`,
		Args:    ui.Takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runReconcile(cmd.Context(), env) },
	}
	ui.BindJSON(cmd, env)
	return cmd
}

func runReconcile(ctx context.Context, env *ui.Env) error {
	return operate(ctx, env, runner.WithoutFiles, func(operator ops.Operator) error {
		done, err := operator.Client.Reconcile(ctx)
		return printResult(env, done, err, func(done jobs.Reconciled) {
			env.Stdout.Linef("%d queued again, %d failed, %d to verify, %d expired, %d deleted", done.Requeued, done.Failed, done.Ambiguous, done.Expired, done.Deleted)
		})
	})
}
