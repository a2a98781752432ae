// Package jobs holds the verbs of rcf jobs, and rcf subject: their flags and their output.
package jobs

import (
	"errors"
	"time"
	_ "time/tzdata" // job time zones must work in a container that has no zone files

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/jobs"
)

// NewCommand returns rcf jobs.
func NewCommand(env *ui.Env) *cobra.Command {
	group := ui.Group(env, "jobs", "Run the project's background jobs, on SQLite or PostgreSQL",
		newWorkCommand(env), newEnqueueCommand(env), newFireCommand(env),
		newListCommand(env), newRunsCommand(env), newHealthCommand(env),
		newRetryCommand(env), newCancelCommand(env), newSettleCommand(env), newPauseCommand(env), newResumeCommand(env),
		newReconcileCommand(env), newResetCommand(env), newPurgeCommand(env), newBackupCommand(env),
		newNextCommand(env), newExportCommand(env),
	)
	group.Example = `  rcf define blueprint add messaging-queue-sql jobs-background
  rcf jobs enqueue send-email --input '{"userId": 7}'
  rcf jobs work`
	for _, verb := range group.Commands() {
		run := verb.RunE
		verb.RunE = func(cmd *cobra.Command, args []string) error { return explainJobsError(env, run(cmd, args)) }
	}
	return group
}

// explainJobsError adds exit codes, tags and suggested commands to errors from the library and the runner.
func explainJobsError(env *ui.Env, err error) error {
	if noQueue, ok := errors.AsType[*config.NoQueueError](err); ok {
		return &ui.Refusal{
			Tag: noQueue.Tag, Message: noQueue.Error(),
			Details: []string{"providers on the shelf: " + ui.ListOrNone(noQueue.Providers)},
			Ways:    []ui.Way{ui.Try("to apply the built-in queue", env.BlueprintCommand("add", config.OwnProvider))},
		}
	}
	if off, ok := errors.AsType[*runner.SurfaceError](err); ok {
		turnOn := env.BlueprintCommand("add", off.Config.Slug, "--answer", "operator-surface="+string(off.Needs))
		return &ui.Refusal{Tag: "jobs-surface-off", Message: off.Error(), Ways: []ui.Way{ui.Try("to turn it on", turnOn)}}
	}
	if inexpressible, ok := errors.AsType[*export.InexpressibleError](err); ok {
		return inexpressibleRefusal(env, inexpressible)
	}
	switch {
	case errors.Is(err, config.ErrNotApplied):
		add := env.BlueprintCommand(append([]string{"add", config.OwnProvider}, env.Shelf.Providers(config.BackgroundJobs)...)...)
		return &ui.Refusal{Tag: "jobs-not-applied", Message: err.Error(), Ways: []ui.Way{ui.Try("to apply them, with a queue", add)}}
	case errors.Is(err, jobs.ErrNewerSchema):
		return &ui.Refusal{Tag: "jobs-newer-database", Message: err.Error(), Ways: []ui.Way{ui.Try("install the version of rcf that last used it, then run", env.Again())}}
	case errors.Is(err, jobs.ErrInvalid), errors.Is(err, jobs.ErrNotFound):
		return diag.Inputf("%v", err)
	}
	return err
}

// completeJobs offers the names in the job files, until the verb has most arguments.
func completeJobs(env *ui.Env, most int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if most != ui.AnyNumber && len(args) >= most {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return ui.CompleteFrom(env, func(p *project.Project) []string {
			cfg, err := config.Read(p)
			if err != nil {
				return nil
			}
			return files.GuessNames(cfg.JobsPath())
		})(cmd, args, typed)
	}
}

// completeFlag completes a flag that the command has.
func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails only for an unknown flag
}

// printResult prints a verb's result as JSON or as text, unless it failed.
func printResult[T any](env *ui.Env, result T, err error, asText func(T)) error {
	switch {
	case err != nil:
	case env.JSON:
		env.PrintJSON(result)
	default:
		asText(result)
	}
	return err
}

// timeCell formats a time for a table.
func timeCell(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}
