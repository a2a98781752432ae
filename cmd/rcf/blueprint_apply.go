package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// applyOptions are what add and update share.
type applyOptions struct {
	changeOptions
	requestOptions
	gates                          *gateFlags
	namespace                      string
	noProbes, trust, noSuggestions bool
}

func (a *app) bindApply(cmd *cobra.Command, options *applyOptions) {
	options.bind(cmd)
	cmd.Flags().BoolVar(&options.noProbes, "no-probes", false, "do not run the probes")
	cmd.Flags().BoolVar(&options.trust, "trust", false, "run the probes of a blueprint that is not from the shelf; they are code")
	cmd.Flags().BoolVar(&options.noSuggestions, "no-companion-suggestions", false, "do not print the suggested companions")
	a.bindChange(cmd, &options.changeOptions)
	options.gates = a.bindGateFlags(cmd)
}

// appliedJSON starts with rcf-lite's keys, which describe the last blueprint.
type appliedJSON struct {
	Applied        bool   `json:"applied"`
	AlreadyApplied bool   `json:"alreadyApplied"`
	Slug           string `json:"slug,omitzero"`
	Version        string `json:"version,omitzero"`
	Count          int    `json:"contributionCount"`
	planJSON
	Companions []project.Suggestion `json:"companions"`
	appliedProbes
}

func (a *app) apply(ctx context.Context, root string, options applyOptions, request apply.Request) error {
	request.Namespace, request.Flags = options.namespace, options.gates.given()
	if a.canAsk() && (options.interactive || slices.ContainsFunc(request.Sources, mayNeedAsking)) {
		answers, err := a.interview(ctx, root, options, request)
		if err != nil {
			return err
		}
		request.Answers = append(request.Answers, answers...)
	}
	plan, err := a.change(ctx, root, options.changeOptions, func(d *apply.Draft) error {
		if err := options.gates.checkAgainst(d, request.Sources); err != nil {
			return err
		}
		return d.Add(request)
	})
	if err != nil {
		return err
	}

	result := appliedJSON{Companions: suggestions(plan)}
	a.printPlan(plan, options.changeOptions)
	if !a.json && !options.quiet && !options.noSuggestions {
		a.printSuggestions(result.Companions)
	}
	result.appliedProbes, err = a.probeApplied(ctx, request.Sources, options)
	if a.json {
		result.planJSON = describePlan(plan, options.changeOptions)
		result.OK = err == nil
		for _, last := range plan.Outcomes {
			result.AlreadyApplied = last.Action == apply.Unchanged || last.Action == apply.Amended
			result.Applied = !options.dryRun && last.Action != apply.Unchanged
			result.Slug, result.Version, result.Count = last.Slug, last.Version, last.Count
		}
		a.printJSON(result)
	}
	return err
}

func mayNeedAsking(source apply.Source) bool {
	return slices.ContainsFunc(source.Elicits, func(e blueprint.Elicit) bool { return e.Default == nil || e.ProvidesCapability != "" })
}

// suggestions lists each role that the plan's blueprints suggest, once.
func suggestions(plan *apply.Plan) []project.Suggestion {
	var all []project.Suggestion
	for _, outcome := range plan.Outcomes {
		for _, suggestion := range plan.Project.Suggest(plan.Project.Find(outcome.Slug).Definition) {
			if !slices.ContainsFunc(all, func(s project.Suggestion) bool { return s.Role == suggestion.Role }) {
				all = append(all, suggestion)
			}
		}
	}
	return all
}

func (a *app) printSuggestions(suggestions []project.Suggestion) {
	if len(suggestions) > 0 {
		a.stdout.linef("suggested companions:")
	}
	for _, suggestion := range suggestions {
		provider := "nothing"
		if suggestion.Provider != nil {
			provider = *suggestion.Provider
		}
		a.stdout.linef("  %s -> %s (%s). %s", suggestion.Role, provider, suggestion.Notes, suggestion.Reason)
	}
}
