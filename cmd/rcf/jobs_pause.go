package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
)

func newJobsPauseCommand(a *app) *cobra.Command {
	return a.bindPause(true, &cobra.Command{
		Use:   "pause [NAME]",
		Short: "Switch off a job's schedule and alerts, or every job's; enqueued runs still run",
		Example: `  rcf jobs pause nightly-report
  rcf jobs pause`,
	})
}

func newJobsResumeCommand(a *app) *cobra.Command {
	return a.bindPause(false, &cobra.Command{
		Use:   "resume [NAME]",
		Short: "Switch a paused job back on, or every job",
		Example: `  rcf jobs resume nightly-report
  rcf jobs resume`,
	})
}

func (a *app) bindPause(paused bool, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes(0, 1), a.completeJobs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return misuse(cmd, "the job's name is empty; leave it out to %s every job", cmd.Name())
		}
		return a.operate(cmd.Context(), withFilesIfSound, func(operator ops.Operator) error {
			result, err := operator.SetPaused(cmd.Context(), cmp.Or(args...), paused)
			return printResult(a, result, err, func(result ops.Switch) {
				a.stdout.linef("%sd %s", cmd.Name(), cmp.Or(result.Job, "every job"))
			})
		})
	}
	a.bindJSON(cmd)
	return cmd
}
