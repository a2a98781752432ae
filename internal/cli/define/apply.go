package define

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/probe"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/workspace"
)

// applyOptions are what add and update share.
type applyOptions struct {
	changeOptions
	requestOptions
	gates                          *gateFlags
	namespace                      string
	noProbes, trust, noSuggestions bool
	warnings                       diag.Faults
}

func bindApply(env *ui.Env, cmd *cobra.Command, options *applyOptions) {
	options.bind(cmd)
	cmd.Flags().BoolVar(&options.noProbes, "no-probes", false, "do not run the probes")
	cmd.Flags().BoolVar(&options.trust, "trust", false, "also run probes that are not from the shelf; they can run any command")
	cmd.Flags().BoolVar(&options.noSuggestions, "no-companion-suggestions", false, "do not print the suggested companions")
	bindChange(env, cmd, &options.changeOptions)
	options.gates = bindGateFlags(env, cmd)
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
	probe.AfterApply
}

func applyRequest(ctx context.Context, env *ui.Env, ws workspace.Workspace, options applyOptions, request apply.Request) error {
	request.Namespace, request.Flags = options.namespace, options.gates.given()
	if env.CanAsk() && (options.interactive || slices.ContainsFunc(request.Sources, mayNeedAsking)) {
		answers, err := interview(ctx, env, ws, options, request)
		if err != nil {
			return err
		}
		request.Answers = append(request.Answers, answers...)
	}
	plan, err := change(ctx, env, ws, options.changeOptions, func(d *apply.Draft) error {
		if err := options.gates.checkAgainst(d, request.Sources); err != nil {
			return err
		}
		d.Warn(options.warnings...)
		return d.Add(request)
	})
	if err != nil {
		return err
	}

	result := appliedJSON{Companions: suggestions(plan)}
	printPlan(env, plan, options.changeOptions)
	if !env.JSON && !options.quiet && !options.noSuggestions {
		printSuggestions(env, result.Companions)
	}
	if !options.noProbes && !options.DryRun {
		result.AfterApply, err = probe.RunAfterApply(ctx, env, toProbe(request, plan, options.trust), probe.AfterApplyOptions{Trust: options.trust, Quiet: options.quiet})
	}
	if env.JSON {
		result.planJSON = describePlan(plan, options.changeOptions)
		result.OK = err == nil
		for _, last := range plan.Outcomes {
			result.AlreadyApplied = last.Action == apply.Unchanged || last.Action == apply.Amended
			result.Applied = !options.DryRun && last.Action != apply.Unchanged
			result.Slug, result.Version, result.Count = last.Slug, last.Version, last.Count
		}
		env.PrintJSON(result)
	} else if err == nil && options.added != nil && !options.noSuggestions && !options.DryRun {
		return refuseAmbiguous(env, result.Companions, "the blueprints are applied, but ")
	}
	return err
}

// toProbe leaves out the blueprints that an update did not change, unless --trust asks for their probes.
func toProbe(request apply.Request, plan *apply.Plan, trust bool) []apply.Source {
	return slices.DeleteFunc(slices.Clone(request.Sources), func(source apply.Source) bool {
		isUnchanged := func(o apply.Outcome) bool { return o.Slug == source.Slug && o.Action == apply.Unchanged }
		return request.OnlyApplied && !trust && slices.ContainsFunc(plan.Outcomes, isUnchanged)
	})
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

func printSuggestions(env *ui.Env, suggestions []project.Suggestion) {
	if len(suggestions) > 0 {
		env.Stdout.Linef("suggested companions:")
	}
	for _, suggestion := range suggestions {
		provider := "nothing"
		if suggestion.Provider != nil {
			provider = *suggestion.Provider
		}
		env.Stdout.Linef("  %s -> %s (%s). %s", suggestion.Role, provider, suggestion.Notes, suggestion.Reason)
	}
}
