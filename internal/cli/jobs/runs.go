package jobs

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

func newRunsCommand(env *ui.Env) *cobra.Command {
	var query ops.Query
	cmd := &cobra.Command{
		Use:   "runs [ID]",
		Short: "List runs, newest first, or show one with its input and last error",
		Example: `  rcf jobs runs --job send-email --state dead
  rcf jobs runs --workspace acme --json
  rcf jobs runs ID`,
		Args:              ui.Takes(0, 1),
		ValidArgsFunction: completeRuns(env),
		RunE:              func(cmd *cobra.Command, args []string) error { return runRuns(cmd.Context(), env, args, query) },
	}
	flags := cmd.Flags()
	flags.StringVar(&query.Job, "job", "", "only the runs of `NAME`")
	flags.StringVar(&query.State, "state", "", "only the runs in `STATE`: "+strings.Join(ops.States(), ", ")+" (dead is the same as failed)")
	flags.StringVar(&query.Workspace, "workspace", "", "only the runs of `WORKSPACE` (default: runs with no workspace)")
	flags.BoolVar(&query.AllWorkspaces, "all-workspaces", false, "include the runs of every workspace")
	flags.StringVar(&query.Before, "before", "", "only the runs older than `ID`")
	flags.IntVarP(&query.Limit, "limit", "n", ops.DefaultLimit, "list at most `N` runs")
	completeFlag(cmd, "job", completeJobs(env, ui.AnyNumber))
	completeFlag(cmd, "state", cobra.FixedCompletions(ops.States(), cobra.ShellCompDirectiveNoFileComp))
	ui.BindJSON(cmd, env)
	return cmd
}

func runRuns(ctx context.Context, env *ui.Env, ids []string, query ops.Query) error {
	if len(ids) == 1 && query != (ops.Query{Limit: ops.DefaultLimit}) {
		return ui.Usagef("a run id cannot be combined with filters")
	}
	return operate(ctx, env, runner.WithoutFiles, func(operator ops.Operator) error {
		if len(ids) == 1 {
			run, err := operator.Run(ctx, ids[0])
			return printResult(env, run, err, func(run ops.Run) { printRun(env, run) })
		}
		if env.JSON {
			return operator.WriteRuns(ctx, query, ops.NewRunList(env.Stdout))
		}
		return printRuns(ctx, env, operator, query)
	})
}

// completeRuns offers the ids of the latest runs in some states, or in any.
func completeRuns(env *ui.Env, states ...jobs.State) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		if states == nil {
			states = []jobs.State{""}
		}
		_ = operate(cmd.Context(), env, runner.WithoutFiles, func(operator ops.Operator) error { // completion cannot show an error
			for _, state := range states {
				runs, _ := operator.Client.Runs(cmd.Context(), jobs.Filter{State: state, AllWorkspaces: true, Limit: 20})
				for _, run := range runs {
					ids = append(ids, cobra.CompletionWithDesc(run.ID, run.Job+", "+string(run.State)))
				}
			}
			return nil
		})
		if len(args) > 0 {
			ids = nil
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}

func printRuns(ctx context.Context, env *ui.Env, operator ops.Operator, query ops.Query) error {
	rows := [][]string{{"ID", "JOB", "STATE", "ATTEMPTS", "DUE", "CODE", "WORKSPACE"}}
	next, err := operator.Runs(ctx, query, func(run ops.Run) error {
		rows = append(rows, []string{run.ID, run.Job, string(run.State), strconv.Itoa(run.Attempts), timeCell(run.DueAt), cmp.Or(run.Code, "-"), cmp.Or(run.Workspace, "-")})
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(rows) > 1:
		env.Stdout.Table(rows)
	case query.Workspace == "" && !query.AllWorkspaces:
		env.Notef("no runs match; to see a workspace's runs, pass --workspace or --all-workspaces")
	default:
		env.Notef("no runs match")
	}
	if next != "" {
		env.Notef("there are older runs: --before %s", next)
	}
	return nil
}

func printRun(env *ui.Env, run ops.Run) {
	env.Stdout.Table(slices.DeleteFunc([][]string{
		{"id", run.ID}, {"job", run.Job}, {"workspace", run.Workspace}, {"key", run.Key},
		{"state", string(run.State)}, {"attempts", strconv.Itoa(run.Attempts)}, {"code", run.Code},
		{"created", timeCell(run.CreatedAt)}, {"due", timeCell(run.DueAt)}, {"expires", timeCell(run.ExpiresAt)},
		{"started", timeCell(run.StartedAt)}, {"finished", timeCell(run.FinishedAt)}, {"input", string(run.Input)},
	}, func(row []string) bool { return row[1] == "" || row[1] == timeCell(time.Time{}) }))
	if run.Error != "" {
		env.Stdout.Linef("last error")
		env.Stdout.Block("  ", run.Error)
	}
}
