package jobs

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
)

func newHealthCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Exit 3 if workers have gone silent or a job keeps failing; works without a worker",
		Example: `  rcf jobs health
  rcf jobs health --json`,
		Args: ui.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return runHealth(cmd.Context(), env) },
	}
	ui.BindJSON(cmd, env)
	return cmd
}

func runHealth(ctx context.Context, env *ui.Env) error {
	// Load the job files, so that a deleted job's failures stop raising an alarm.
	return operate(ctx, env, runner.WithFilesIfValid, func(operator ops.Operator) error {
		health, err := operator.Health(ctx)
		if err := printResult(env, health, err, func(health ops.Health) { printHealth(env, health) }); err != nil || health.OK {
			return err
		}
		next := ui.Try("to start a worker", env.Command("jobs", "work"))
		if !health.DispatcherSilent && !health.ReconcileSilent {
			next = ui.Try("to see the failures", env.Command("jobs", "runs", "--state", ops.DeadLetters, "--all-workspaces"))
		}
		return &ui.Refusal{Tag: "jobs-unhealthy", Message: "the jobs need attention", Ways: []ui.Way{next}}
	})
}

func printHealth(env *ui.Env, health ops.Health) {
	printActivity := func(name string, isSilent bool, last time.Time) {
		paint, mark, when := ui.Green, "ok   ", "last active "+timeCell(last)
		if isSilent {
			paint, mark = ui.Red, "alarm"
		}
		if last.IsZero() {
			when = "never active"
		}
		env.Stdout.Markedf(paint, mark, "%s: %s", name, when)
	}
	printActivity("dispatcher", health.DispatcherSilent, health.DispatchedAt)
	printActivity("reconciler", health.ReconcileSilent, health.ReconciledAt)
	for _, episode := range health.Episodes {
		env.Stdout.Markedf(ui.Red, "alarm", "%s: %d failure(s) in a row, the last with %s; open since %s", episode.Job, episode.Failures, episode.Code, timeCell(episode.OpenedAt))
	}
}
