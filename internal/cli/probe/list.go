package probe

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
)

func newListCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list [SLUG[/PROBE] | FOLDER]...",
		Short:             "List the probes and the criteria that they check",
		Example:           "  rcf probe list\n  rcf probe list jobs-background --json",
		ValidArgsFunction: completeProbes(env),
		RunE:              func(cmd *cobra.Command, args []string) error { return runList(cmd.Context(), env, args) },
	}
	ui.BindJSON(cmd, env)
	return cmd
}

type suiteJSON struct {
	Slug    string          `json:"slug"`
	Version string          `json:"version"`
	Lent    bool            `json:"lentByShelf"`
	Probes  []*probes.Probe `json:"probes"`
	NotRun  []probes.NotRun `json:"notRun"`
}

func runList(ctx context.Context, env *ui.Env, args []string) error {
	choice, err := chooseProbes(ctx, env, args)
	if err != nil {
		return err
	}
	var listed []suiteJSON
	for _, suite := range choice.Suites {
		chosen := slices.DeleteFunc(slices.Clone(choice.Probes), func(probe *probes.Probe) bool { return probe.Suite != suite })
		listed = append(listed, suiteJSON{suite.Slug, suite.Version, suite.Lent, chosen, suite.NotRun})
	}
	if env.JSON {
		env.PrintJSON(struct {
			Blueprints []suiteJSON `json:"blueprints"`
		}{listed})
		return nil
	}
	for _, suite := range listed {
		for _, probe := range suite.Probes {
			env.Stdout.Row(probe.ID(), strings.Join(probe.Anchors, ","), probe.Description)
		}
		for _, module := range suite.NotRun {
			env.Stdout.Row(suite.Slug+"/"+module.Name, "not run", module.Reason)
		}
	}
	noteLentProbes(env, choice)
	if len(choice.Probes) == 0 {
		env.Stderr.Linef("There are no probes that rcf can run.")
	}
	return nil
}

func noteLentProbes(env *ui.Env, choice *probes.Choice) {
	for _, suite := range choice.Suites {
		if suite.Lent && len(suite.Probes) > 0 {
			env.Notef("the project has no probes for %s, so the ones from the shelf are used", suite.Slug)
		}
	}
}
