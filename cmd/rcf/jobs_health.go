package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
)

func newJobsHealthCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Exit 3 on a silence alarm or an open failure episode; needs no worker",
		Example: `  rcf jobs health
  rcf jobs health --json`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The files keep the episode of a job that has been deleted from being an alarm for ever.
			return a.operate(cmd.Context(), withFilesIfSound, func(operator ops.Operator) error {
				health, err := operator.Health(cmd.Context())
				if err := printResult(a, health, err, a.printHealth); err != nil || health.OK {
					return err
				}
				next := way{"to start a worker", a.command("jobs", "work")}
				if !health.DispatcherSilent && !health.ReconcileSilent {
					next = way{"to see the failures", a.command("jobs", "runs", "--state", ops.DeadLetters, "--all-workspaces")}
				}
				return &refusalError{tag: "jobs-unhealthy", message: "the jobs need attention", ways: []way{next}}
			})
		},
	}
	a.bindJSON(cmd)
	return cmd
}

func (a *app) printHealth(health ops.Health) {
	printActivity := func(name string, isSilent bool, last time.Time) {
		paint, mark, when := green, "ok   ", "last active "+timeCell(last)
		if isSilent {
			paint, mark = red, "alarm"
		}
		if last.IsZero() {
			when = "never active"
		}
		a.stdout.markedf(paint, mark, "%s: %s", name, when)
	}
	printActivity("dispatcher", health.DispatcherSilent, health.DispatchedAt)
	printActivity("reconciler", health.ReconcileSilent, health.ReconciledAt)
	for _, episode := range health.Episodes {
		a.stdout.markedf(red, "alarm", "%s: %d failure(s) in a row, the last with %s; open since %s", episode.Job, episode.Failures, episode.Code, timeCell(episode.OpenedAt))
	}
}
