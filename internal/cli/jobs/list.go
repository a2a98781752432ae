package jobs

import (
	"cmp"
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
)

func newListCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Check the job files, and list the jobs with their next slots",
		Example: `  rcf jobs list
  rcf jobs list --json`,
		Args: ui.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return runList(cmd.Context(), env) },
	}
	ui.BindJSON(cmd, env)
	return cmd
}

func runList(ctx context.Context, env *ui.Env) error {
	return operate(ctx, env, runner.WithFiles, func(operator ops.Operator) error {
		if len(operator.Files) == 0 {
			env.Notef("there is no *.mjs or *.json job file in %s; a *.js or *.ts file is not read", operator.Config.JobsDir)
		}
		r := runner.Runner{Config: operator.Config, Console: console{env}}
		for _, file := range operator.Files {
			env.PrintFaults(r.FileWarnings(file))
		}
		list, err := operator.List(ctx)
		return printResult(env, list, err, func(list ops.JobList) { printJobs(env, list) })
	})
}

func printJobs(env *ui.Env, list ops.JobList) {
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
	env.Stdout.Table(rows)
}
