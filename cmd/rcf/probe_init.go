package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/examples"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/project"
)

type probeInitOptions struct {
	stack                    examples.Stack
	dryRun, force, noStarter bool
}

func newProbeInitCommand(a *app) *cobra.Command {
	var opts probeInitOptions
	var names, completions []string
	var table strings.Builder
	for _, stack := range examples.Stacks() {
		names = append(names, stack.Name)
		completions = append(completions, cobra.CompletionWithDesc(stack.Name, stack.About))
		fmt.Fprintf(&table, "\n  %-11s %s", stack.Name, stack.About)
	}
	known := "the stacks are " + strings.Join(names, ", ")
	cmd := &cobra.Command{
		Use:   "init STACK",
		Short: "Write an adapter, so that probes judge this project's own code",
		Long: `Write an adapter under rcf/, and name it as the subject in rcf/probes.json.

The adapter comes with starter job code, so that it runs at once. Point it at your own
where it says ADAPT. A file that exists is never overwritten.

Stacks:` + table.String(),
		Example: `  rcf probe init bullmq
  rcf probe init python --no-starter --dry-run`,
		ValidArgs: completions,
		Args:      takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return misuse(cmd, "name a stack; %s", known)
			}
			var ok bool
			if opts.stack, ok = examples.Find(strings.ToLower(args[0])); !ok {
				return misuse(cmd, "unknown stack %q; %s", args[0], diag.Suggest(args[0], names, known))
			}
			return a.probeInit(cmd.Context(), opts)
		},
	}
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "print the plan, and write nothing")
	cmd.Flags().BoolVar(&opts.force, "force", false, "replace the subject that rcf/probes.json names, and nothing else")
	cmd.Flags().BoolVar(&opts.noStarter, "no-starter", false, "write no starter job code: the adapter will call your own")
	a.bindJSON(cmd)
	return cmd
}

func (a *app) probeInit(ctx context.Context, opts probeInitOptions) error {
	root, err := a.findRoot()
	if err != nil {
		return err
	}
	var plan *adapterPlan
	makePlan := func() (journal.Batch, error) {
		files := project.Confined(root)
		p, err := project.Read(root, files, a.shelf)
		if err != nil {
			return journal.Batch{}, err
		}
		if plan, err = a.planAdapter(files, opts); err != nil {
			return journal.Batch{}, err
		}
		plan.Next = a.stepsAfterInit(p, plan, opts.stack)
		return plan.batch, nil
	}
	if err := a.commit(ctx, root, opts.dryRun, makePlan); err != nil {
		return err
	}
	if a.json {
		a.printJSON(plan)
	} else {
		a.printAdapterPlan(plan)
	}
	return nil
}

func (a *app) stepsAfterInit(p *project.Project, plan *adapterPlan, stack examples.Stack) []examples.Step {
	steps := slices.Clone(stack.Setup)
	adapt := "point " + stack.Adapter[0] + " at your own job code, where it says ADAPT"
	if plan.usesStarter {
		adapt += "; until then probes judge the starter, " + stack.Starter
	}
	steps = append(steps, examples.Step{Description: adapt})
	if len(p.Slugs()) == 0 {
		add := a.blueprintCommand(append([]string{"add"}, stack.Blueprints...)...)
		steps = append(steps, examples.Step{Description: "apply the blueprints", Command: add})
	}
	return append(steps, examples.Step{Description: "run the probes, here and in CI", Command: a.command("probe", "run", "--require-subject")})
}

func (a *app) printAdapterPlan(plan *adapterPlan) {
	done := map[fileAction]string{fileCreate: "created", fileUpdate: "updated"}
	for _, file := range plan.Files {
		switch {
		case file.Action == fileKeep:
			a.stdout.markedf(yellow, "kept", "%s, which exists and is not the example's", file.Path)
		case file.Action == fileUnchanged:
			a.stdout.linef("unchanged %s", file.Path)
		case plan.DryRun:
			a.stdout.linef("would %s %s (%s)", file.Action, file.Path, file.Role)
		default:
			a.stdout.markedf(green, done[file.Action], "%s (%s)", file.Path, file.Role)
		}
	}
	if plan.DryRun {
		return
	}
	a.stdout.linef("")
	a.stdout.linef("Next:")
	for i, step := range plan.Next {
		a.stdout.linef("  %d. %s", i+1, step.Description)
		if step.Command != "" {
			a.stdout.linef("       %s", step.Command)
		}
	}
	a.stdout.linef("The guide is examples/%s/README.md, in rcf's repository.", plan.Stack)
}
