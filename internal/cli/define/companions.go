package define

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

func newCompanionsCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "companions SLUG",
		Short:             "Show the roles that a blueprint suggests, and which blueprint fills each",
		Example:           "  rcf define blueprint companions jobs-background",
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: ui.CompleteFrom(env, (*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return runCompanions(cmd.Context(), env, args[0]) },
	}
	cmd.Flags().Bool("quiet", false, "has no effect; accepted for compatibility with rcf-lite")
	ui.BindJSON(cmd, env)
	cmd.AddCommand(newPinCommand(env), newUnpinCommand(env))
	return cmd
}

func newPinCommand(env *ui.Env) *cobra.Command {
	var options changeOptions
	cmd := &cobra.Command{
		Use:     "set ROLE SLUG",
		Short:   "Pin the blueprint that should fill a role",
		Example: "  rcf define blueprint companions set logging team-logging",
		Args:    ui.Takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runPin(cmd.Context(), env, args[0], args[1], options)
		},
	}
	bindChange(env, cmd, &options)
	return cmd
}

func newUnpinCommand(env *ui.Env) *cobra.Command {
	var options changeOptions
	cmd := &cobra.Command{
		Use:               "unset ROLE",
		Short:             "Remove a role's pin",
		Example:           "  rcf define blueprint companions unset logging",
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: ui.CompleteFrom(env, func(p *project.Project) []string { return slices.Sorted(maps.Keys(p.Pins.Roles)) }),
		RunE:              func(cmd *cobra.Command, args []string) error { return runUnpin(cmd.Context(), env, args[0], options) },
	}
	bindChange(env, cmd, &options)
	return cmd
}

func runCompanions(ctx context.Context, env *ui.Env, name string) error {
	p, err := env.ReadProject(ctx)
	if err != nil {
		return err
	}
	applied := p.Find(name)
	if applied == nil {
		bp, _, err := env.Finder(p.Root).Find(ctx, name)
		if err != nil {
			return err
		}
		applied = &project.Applied{Definition: &bp.Definition}
	}
	slug, suggestions := applied.Definition.Slug, p.Suggest(applied.Definition)
	switch {
	case env.JSON:
		env.PrintJSON(struct {
			Slug        string               `json:"slug"`
			Suggestions []project.Suggestion `json:"suggestions"`
		}{slug, suggestions})
	case applied.Basis == project.NotFound:
		env.Stdout.Linef("the source of %s is missing, so its companions are unknown.", slug)
	case len(suggestions) == 0:
		env.Stdout.Linef("%s suggests no companions.", slug)
	default:
		printSuggestions(env, suggestions)
	}
	return refuseAmbiguous(env, suggestions, "")
}

// refuseAmbiguous exits 3, as rcf-lite does, if several libraries fill a role and none is pinned.
func refuseAmbiguous(env *ui.Env, suggestions []project.Suggestion, lead string) error {
	for _, suggestion := range suggestions {
		if suggestion.Candidates != nil {
			refusal := &ui.Refusal{Tag: "companion-ambiguous", Message: lead + "several library blueprints fill the role " + suggestion.Role}
			for _, candidate := range suggestion.Candidates {
				refusal.Ways = append(refusal.Ways, ui.Try("to choose "+candidate, env.BlueprintCommand("companions", "set", suggestion.Role, candidate)))
			}
			return refusal
		}
	}
	return nil
}

func runPin(ctx context.Context, env *ui.Env, role, slug string, options changeOptions) error {
	plan, err := changeProject(ctx, env, options, func(d *apply.Draft) error { return d.Pin(role, slug) })
	if err == nil {
		showPlan(env, plan, options, fmt.Sprintf("[blueprint] %s %s -> %s.", options.tense("pinned", "pin"), role, slug))
	}
	return err
}

func runUnpin(ctx context.Context, env *ui.Env, role string, options changeOptions) error {
	plan, err := changeProject(ctx, env, options, func(d *apply.Draft) error { return d.Unpin(role) })
	if err == nil {
		showPlan(env, plan, options, fmt.Sprintf("[blueprint] %s %s.", options.tense("unpinned", "unpin"), role))
	}
	return err
}
