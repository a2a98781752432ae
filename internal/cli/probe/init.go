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
	"github.com/rcf/rcf/internal/probes/worker"
	"github.com/rcf/rcf/internal/probes/worker/kits"
	"github.com/rcf/rcf/internal/project"
)

type initOptions struct {
	stack  setup.Stack
	worker worker.Settings
	dryRun bool
	setup.Options
}

func newInitCommand(env *ui.Env) *cobra.Command {
	var options initOptions
	var adapters, completions []string
	var kitTable, adapterTable strings.Builder
	for _, stack := range setup.Stacks() {
		adapters = append(adapters, stack.Name)
		completions = append(completions, cobra.CompletionWithDesc(stack.Name, stack.About))
		fmt.Fprintf(&adapterTable, "\n  %-11s %s", stack.Name, stack.About)
	}
	for _, name := range kits.Names() {
		kitTable.WriteString(" " + name)
		if !slices.Contains(adapters, name) {
			completions = append(completions, cobra.CompletionWithDesc(name, "the project's own worker, with --worker"))
		}
	}
	known := "with --worker COMMAND, the stacks are " + strings.Join(kits.Names(), ", ") + "; for an adapter they are " + strings.Join(adapters, ", ") + "; for an HTTP service, run rcf probe init service"
	cmd := &cobra.Command{
		Use:   "init [STACK]",
		Short: "Point the probes at this project's code",
		Long: `Record in rcf/probes.json what the probes should judge. It runs none of the project's code.
With no arguments, it looks at the repository and proposes a line.

With --worker, probes start your production worker on a scratch Redis, and judge its real jobs.
You write no code. Stacks:` + kitTable.String() + `

Without it, rcf writes an adapter under rcf/, with starter job code so that it runs right away.
Connect it to your own code at the places marked ADAPT. Existing files are never overwritten.
Stacks:` + adapterTable.String() + `

For an HTTP service, see rcf probe init service --help.`,
		Example: `  rcf probe init
  rcf probe init celery --worker 'celery -A shop worker'
  rcf probe init bullmq --worker 'node main.mjs' --time-zone Europe/Berlin
  rcf probe init python --no-starter --dry-run`,
		ValidArgs: completions,
		Args:      ui.Takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			hasWorker := len(options.worker.Commands) > 0
			switch {
			case !hasWorker && options.worker.TimeZone != "":
				return ui.Usagef("--time-zone needs --worker")
			case len(args) == 0 && hasWorker:
				return ui.Usagef("name the worker's stack: %s", strings.Join(kits.Names(), ", "))
			case len(args) == 0:
				return runPropose(env, known)
			}
			name := strings.ReplaceAll(args[0], `\`, "/")
			if !kits.IsFolder(name) {
				name = strings.ToLower(name)
			}
			var hasAdapter bool
			switch options.stack, hasAdapter = setup.Find(name); {
			case hasWorker:
				options.worker.Stack = name
				return runInitWorker(cmd.Context(), env, options)
			case hasAdapter:
				return runInit(cmd.Context(), env, options)
			case slices.Contains(kits.Names(), name):
				return needsWorker(env, name)
			}
			return ui.Usagef("unknown stack %q; %s", args[0], diag.Suggest(args[0], slices.Concat(adapters, kits.Names()), known))
		},
	}
	cmd.Flags().StringArrayVar(&options.worker.Commands, "worker", nil, "the `COMMAND` that starts the worker in production; repeat it for each worker")
	cmd.Flags().StringVar(&options.worker.TimeZone, "time-zone", "", "the `ZONE` that the worker's schedules must run in")
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "show what would change, without writing anything")
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace the subject or worker in rcf/probes.json; other files are still kept")
	cmd.Flags().BoolVar(&options.NoStarter, "no-starter", false, "do not write starter job code; the adapter will call yours")
	cmd.MarkFlagsMutuallyExclusive("worker", "no-starter")
	ui.BindJSON(cmd, env)
	cmd.AddCommand(newInitServiceCommand(env))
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
		printPlan(env, outcome.Files, outcome.Next, outcome.DryRun, "examples/"+outcome.Stack+"/README.md")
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

func printPlan(env *ui.Env, files []setup.File, next []setup.Step, dryRun bool, guide string) {
	done := map[setup.Action]string{setup.Create: "created", setup.Update: "updated"}
	for _, file := range files {
		switch {
		case file.Action == setup.Keep:
			env.Stdout.Markedf(ui.Yellow, "kept", "%s, which already exists and differs from the example", file.Path)
		case file.Action == setup.Unchanged:
			env.Stdout.Linef("unchanged %s", file.Path)
		case dryRun:
			env.Stdout.Linef("would %s %s (%s)", file.Action, file.Path, file.Role)
		default:
			env.Stdout.Markedf(ui.Green, done[file.Action], "%s (%s)", file.Path, file.Role)
		}
	}
	if dryRun {
		return
	}
	env.Stdout.Linef("")
	env.Stdout.Linef("Next:")
	for i, step := range next {
		env.Stdout.Linef("  %d. %s", i+1, step.Description)
		if step.Command != "" {
			env.Stdout.Linef("       %s", step.Command)
		}
	}
	env.Stdout.Linef("The guide is %s, in rcf's repository.", guide)
}
