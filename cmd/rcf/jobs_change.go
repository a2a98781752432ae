package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	jobconfig "github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

// A runChange is a verb that moves one run to another state.
type runChange struct {
	// switchedOffAs names the verb, if operator-surface none refuses it.
	switchedOffAs string
	apply         func(ops.Operator, context.Context, string) (ops.Run, error)
	// from lists the states that it applies to.
	from []jobs.State
}

func (a *app) bindRunChange(cmd *cobra.Command, change runChange) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes(1, 1), a.completeRuns(change.from...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.changeRun(cmd.Context(), change, args[0]) }
	a.bindJSON(cmd)
	return cmd
}

func (a *app) changeRun(ctx context.Context, change runChange, id string) error {
	return a.operate(ctx, withoutFiles, func(operator ops.Operator) error {
		if change.switchedOffAs != "" && operator.Config.Surface == jobconfig.NoSurface {
			return a.surfaceRefusal(operator.Config, change.switchedOffAs, jobconfig.CommandLine)
		}
		run, err := change.apply(operator, ctx, id)
		if errors.Is(err, jobs.ErrState) {
			return &refusalError{tag: "jobs-wrong-state", message: err.Error(), ways: []way{{"to see the run", a.command("jobs", "runs", id)}}}
		}
		return printResult(a, run, err, func(run ops.Run) { a.stdout.linef("%s of %s is %s", run.ID, run.Job, run.State) })
	})
}

func (a *app) surfaceRefusal(config *jobconfig.Config, what string, wanted jobconfig.Surface) error {
	return &refusalError{
		tag:     "jobs-surface-off",
		message: fmt.Sprintf("operator-surface is %s, which switches off %s", config.Surface, what),
		ways:    []way{{"to switch it on", a.blueprintCommand("add", config.Slug, "--answer", "operator-surface="+string(wanted))}},
	}
}
