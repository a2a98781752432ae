package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/probes"
)

func newProbeListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list [SLUG[/PROBE] | FOLDER]...",
		Short:             "List the probes, with the criteria that they prove",
		Example:           "  rcf probe list\n  rcf probe list jobs-background --json",
		ValidArgsFunction: a.completeProbes(),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.listProbes(cmd.Context(), args) },
	}
	a.bindJSON(cmd)
	return cmd
}

type suiteJSON struct {
	Slug    string          `json:"slug"`
	Version string          `json:"version"`
	Lent    bool            `json:"lentByShelf"`
	Probes  []*probes.Probe `json:"probes"`
	NotRun  []probes.NotRun `json:"notRun"`
}

func (a *app) listProbes(ctx context.Context, args []string) error {
	choice, err := a.chooseProbes(ctx, args)
	if err != nil {
		return err
	}
	var listed []suiteJSON
	for _, suite := range choice.suites {
		chosen := slices.DeleteFunc(slices.Clone(choice.probes), func(probe *probes.Probe) bool { return probe.Suite != suite })
		listed = append(listed, suiteJSON{suite.Slug, suite.Version, suite.Lent, chosen, suite.NotRun})
	}
	if a.json {
		a.printJSON(struct {
			Blueprints []suiteJSON `json:"blueprints"`
		}{listed})
		return nil
	}
	for _, suite := range listed {
		for _, probe := range suite.Probes {
			a.stdout.row(probe.ID(), strings.Join(probe.Anchors, ","), probe.Description)
		}
		for _, module := range suite.NotRun {
			a.stdout.row(suite.Slug+"/"+module.Name, "not run", module.Reason)
		}
	}
	a.noteLentProbes(choice)
	if len(choice.probes) == 0 {
		a.stderr.linef("There are no probes that rcf can run.")
	}
	return nil
}

func (a *app) noteLentProbes(choice *probeChoice) {
	for _, suite := range choice.suites {
		if suite.Lent && len(suite.Probes) > 0 {
			a.stderr.linef("[note] the project has no probes of its own for %s, so it gets the shelf's", suite.Slug)
		}
	}
}
