package main

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
)

func newJobsListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Check the job files, and list the jobs with their next slots",
		Example: `  rcf jobs list
  rcf jobs list --json`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.operate(cmd.Context(), withFiles, func(operator ops.Operator) error {
				if len(operator.Files) == 0 {
					a.stderr.linef("[note] there is no *.mjs or *.json job file in %s; a *.js or *.ts file is not read", operator.Config.JobsDir)
				}
				for _, file := range operator.Files {
					a.printFaults(a.jobFileWarnings(operator.Config, file))
				}
				list, err := operator.List(cmd.Context())
				return printResult(a, list, err, a.printJobs)
			})
		},
	}
	a.bindJSON(cmd)
	return cmd
}

func (a *app) printJobs(list ops.JobList) {
	if list.Jobs == nil {
		return
	}
	rows := [][]string{{"NAME", "SCHEDULE", "NEXT", "LAST RUN", "FAILURES", "FILE"}}
	for _, job := range list.Jobs {
		schedule, next := cmp.Or(job.Cron, "-"), timeCell(job.NextAt)
		if job.Cron != "" && cmp.Or(job.Timezone, "UTC") != "UTC" {
			schedule += " " + job.Timezone
		}
		if job.Paused {
			next = "paused"
		}
		rows = append(rows, []string{job.Name, schedule, next, timeCell(job.LastRunAt), strconv.Itoa(job.Failures), job.File})
	}
	a.stdout.table(rows)
}
