package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes/setup"
	"github.com/rcf/rcf/internal/project"
)

type initOptions struct {
	stack  setup.Stack
	dryRun bool
	setup.Options
}

func newInitCommand(env *ui.Env) *cobra.Command {
	var options initOptions
	var names, completions []string
	var table strings.Builder
	for _, stack := range setup.Stacks() {
		names = append(names, stack.Name)
		completions = append(completions, cobra.CompletionWithDesc(stack.Name, stack.About))
		fmt.Fprintf(&table, "\n  %-11s %s", stack.Name, stack.About)
	}
	known := "the stacks are " + strings.Join(names, ", ")
	cmd := &cobra.Command{
		Use:   "init STACK",
		Short: "Write an adapter so that probes test this project's code",
		Long: `Write an adapter under rcf/, and set it as the subject in rcf/probes.json.

The adapter comes with starter job code, so it runs right away. Connect it to your own code
at the places marked ADAPT. Existing files are never overwritten.

Stacks:` + table.String(),
		Example: `  rcf probe init bullmq
  rcf probe init python --no-starter --dry-run`,
		ValidArgs: completions,
		Args:      ui.Takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return ui.Usagef("name a stack; %s", known)
			}
			var ok bool
			if options.stack, ok = setup.Find(strings.ToLower(args[0])); !ok {
				return ui.Usagef("unknown stack %q; %s", args[0], diag.Suggest(args[0], names, known))
			}
			return runInit(cmd.Context(), env, options)
		},
	}
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "show what would change, without writing anything")
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace the subject in rcf/probes.json; other files are still kept")
	cmd.Flags().BoolVar(&options.NoStarter, "no-starter", false, "do not write starter job code; the adapter will call yours")
	ui.BindJSON(cmd, env)
	return cmd
}

type initJSON struct {
	OK      bool         `json:"ok"`
	Stack   string       `json:"stack"`
	DryRun  bool         `json:"dryRun"`
	Subject []string     `json:"subject"`
	Files   []setup.File `json:"files"`
	Next    []setup.Step `json:"next"`
}

func runInit(ctx context.Context, env *ui.Env, options initOptions) error {
	ws, err := env.Workspace()
	if err != nil {
		return err
	}
	outcome := initJSON{OK: true, Stack: options.stack.Name, DryRun: options.dryRun}
	err = ws.ChangeFiles(ctx, options.dryRun, func(p *project.Project) (journal.Batch, error) {
		plan, err := setup.Adapter(p.Files, options.stack, options.Options)
		if err != nil {
			return journal.Batch{}, err
		}
		outcome.Subject, outcome.Files, outcome.Next = plan.Subject, plan.Files, stepsAfterInit(env, p, plan, options.stack)
		return plan.Batch, nil
	})
	switch {
	case ui.Is[*setup.OtherStackError](err):
		return &ui.Refusal{Tag: "adapter-in-the-way", Message: err.Error(), Ways: []ui.Way{ui.Try("move or delete it, then run", env.Again())}}
	case ui.Is[*setup.SubjectSetError](err):
		return &ui.Refusal{Tag: "subject-already-set", Message: err.Error(), Ways: []ui.Way{ui.Try("to replace it, keeping the waivers", env.Again("--force"))}}
	case err != nil:
		return err
	case env.JSON:
		env.PrintJSON(outcome)
	default:
		printAdapterPlan(env, outcome)
	}
	return nil
}

func stepsAfterInit(env *ui.Env, p *project.Project, plan *setup.Plan, stack setup.Stack) []setup.Step {
	steps := slices.Clone(stack.Setup)
	adapt := "point " + stack.Adapter[0] + " at your own job code, where it says ADAPT"
	if plan.UsesStarter {
		adapt += "; until then probes test the starter, " + stack.Starter
	}
	steps = append(steps, setup.Step{Description: adapt})
	if len(p.Slugs()) == 0 {
		add := env.BlueprintCommand(append([]string{"add"}, stack.Blueprints...)...)
		steps = append(steps, setup.Step{Description: "apply the blueprints", Command: add})
	}
	return append(steps, setup.Step{Description: "run the probes, here and in CI", Command: env.Command("probe", "run", "--require-subject")})
}

func printAdapterPlan(env *ui.Env, plan initJSON) {
	done := map[setup.Action]string{setup.Create: "created", setup.Update: "updated"}
	for _, file := range plan.Files {
		switch {
		case file.Action == setup.Keep:
			env.Stdout.Markedf(ui.Yellow, "kept", "%s, which already exists and differs from the example", file.Path)
		case file.Action == setup.Unchanged:
			env.Stdout.Linef("unchanged %s", file.Path)
		case plan.DryRun:
			env.Stdout.Linef("would %s %s (%s)", file.Action, file.Path, file.Role)
		default:
			env.Stdout.Markedf(ui.Green, done[file.Action], "%s (%s)", file.Path, file.Role)
		}
	}
	if plan.DryRun {
		return
	}
	env.Stdout.Linef("")
	env.Stdout.Linef("Next:")
	for i, step := range plan.Next {
		env.Stdout.Linef("  %d. %s", i+1, step.Description)
		if step.Command != "" {
			env.Stdout.Linef("       %s", step.Command)
		}
	}
	env.Stdout.Linef("The guide is examples/%s/README.md, in rcf's repository.", plan.Stack)
}
