package main

import (
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

func newJobsRetryCommand(a *app) *cobra.Command {
	return a.bindRunChange(&cobra.Command{
		Use:   "retry ID",
		Short: "Give a failed, cancelled, expired or unverified run a new set of attempts",
		Example: `  rcf jobs runs --state dead
  rcf jobs retry ID`,
	}, runChange{"retry", ops.Operator.Retry, []jobs.State{jobs.Failed, jobs.NeedsVerification, jobs.Cancelled, jobs.Expired}})
}
