package main

import (
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

func newJobsFireCommand(a *app) *cobra.Command {
	var at string
	cmd := &cobra.Command{
		Use:   "fire NAME",
		Short: "Fire a cron job's latest slot, once however often it is asked",
		Long: `Fire a cron job's latest slot, once however often it is asked, and print the run's id.

This is what an outside runner calls. To run a job again within one slot, enqueue it.`,
		Example: `  rcf jobs fire nightly-report
  rcf jobs fire nightly-report --at 2026-03-08T02:00:00Z`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeJobs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.operate(cmd.Context(), withFilesIfSound, func(operator ops.Operator) error {
				firing, err := operator.Fire(cmd.Context(), args[0], at)
				return printResult(a, firing, err, a.printFiring)
			})
		},
	}
	cmd.Flags().StringVar(&at, "at", "", "fire the latest slot at or before `TIME` (default now)")
	a.bindJSON(cmd)
	return cmd
}

func (a *app) printFiring(firing ops.Firing) {
	outcome := map[jobs.Skip]string{
		"":               "fired",
		jobs.SkipFired:   "was fired already",
		jobs.SkipPaused:  "is skipped: the job is paused",
		jobs.SkipOverlap: "is skipped: the run before it has not ended",
	}
	a.stderr.linef("[note] %s's slot %s %s", firing.Job, timeCell(firing.Slot), outcome[firing.Skipped])
	if firing.JobID != "" {
		a.stdout.linef("%s", firing.JobID)
	}
}
