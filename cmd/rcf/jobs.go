package main

import (
	"errors"
	"time"
	_ "time/tzdata" // a job's zone must be known in a container that has no zone files

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/project"
	jobconfig "github.com/rcf/rcf/internal/runner/config"
	jobexport "github.com/rcf/rcf/internal/runner/export"
	jobfiles "github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/jobs"
)

func newJobsCommand(a *app) *cobra.Command {
	group := a.group("jobs", "Run the project's background jobs, on SQLite or PostgreSQL",
		newJobsWorkCommand(a), newJobsEnqueueCommand(a), newJobsFireCommand(a),
		newJobsListCommand(a), newJobsRunsCommand(a), newJobsHealthCommand(a),
		newJobsRetryCommand(a), newJobsCancelCommand(a), newJobsSettleCommand(a), newJobsPauseCommand(a), newJobsResumeCommand(a),
		newJobsReconcileCommand(a), newJobsResetCommand(a), newJobsPurgeCommand(a), newJobsBackupCommand(a),
		newJobsNextCommand(a), newJobsExportCommand(a),
	)
	group.Example = `  rcf define blueprint add messaging-queue-sql jobs-background
  rcf jobs enqueue send-email --input '{"userId": 7}'
  rcf jobs work`
	for _, verb := range group.Commands() {
		run := verb.RunE
		verb.RunE = func(cmd *cobra.Command, args []string) error { return a.explainJobsError(run(cmd, args)) }
	}
	return group
}

// explainJobsError gives the errors of the library and its helpers their exit codes, tags and ways out.
func (a *app) explainJobsError(err error) error {
	if noQueue, ok := errors.AsType[*jobconfig.NoQueueError](err); ok {
		return &refusalError{
			tag: noQueue.Tag, message: noQueue.Error(),
			details: []string{"providers on the shelf: " + listOrNone(noQueue.Providers)},
			ways:    []way{{"to apply the queue that needs no set-up", a.blueprintCommand("add", jobconfig.OwnProvider)}},
		}
	}
	if inexpressible, ok := errors.AsType[*jobexport.InexpressibleError](err); ok {
		return a.inexpressibleRefusal(inexpressible)
	}
	switch {
	case errors.Is(err, jobconfig.ErrNotApplied):
		add := a.blueprintCommand(append([]string{"add", jobconfig.OwnProvider}, a.shelf.Providers(jobconfig.BackgroundJobs)...)...)
		return &refusalError{tag: "jobs-not-applied", message: err.Error(), ways: []way{{"to apply them, with a queue", add}}}
	case errors.Is(err, jobs.ErrNewerSchema):
		return &refusalError{tag: "jobs-newer-database", message: err.Error(), ways: []way{{"install the rcf that last used it, then", a.again()}}}
	case errors.Is(err, jobs.ErrInvalid), errors.Is(err, jobs.ErrNotFound):
		return diag.Inputf("%v", err)
	}
	return err
}

// completeJobs offers the names in the job files, for a verb's first most arguments.
func (a *app) completeJobs(most int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if most != anyNumber && len(args) >= most {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completeFrom(func(p *project.Project) []string {
			config, err := jobconfig.Read(p)
			if err != nil {
				return nil
			}
			return jobfiles.GuessNames(config.JobsPath())
		})(cmd, args, typed)
	}
}

// completeFlag completes a flag that the command has.
func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails only for an unknown flag
}

// printResult prints a verb's result as JSON or for people, unless it failed.
func printResult[T any](a *app, result T, err error, forPeople func(T)) error {
	switch {
	case err != nil:
	case a.json:
		a.printJSON(result)
	default:
		forPeople(result)
	}
	return err
}

// timeCell spells a time for a table.
func timeCell(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}
