package main

import (
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

func newJobsCancelCommand(a *app) *cobra.Command {
	return a.bindRunChange(&cobra.Command{
		Use:   "cancel ID",
		Short: "Withdraw a run that has not ended, and interrupt its handler",
		Example: `  rcf jobs runs --state scheduled
  rcf jobs cancel ID`,
	}, runChange{"cancel", ops.Operator.Cancel, []jobs.State{jobs.Running, jobs.Retrying, jobs.Queued, jobs.Scheduled}})
}
