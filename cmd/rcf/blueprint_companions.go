package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/project"
)

func newCompanionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "companions SLUG",
		Short:             "Show the roles that a blueprint suggests, and what fills each",
		Example:           "  rcf define blueprint companions jobs-background",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeFrom((*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.companions(cmd.Context(), args[0]) },
	}
	cmd.Flags().Bool("quiet", false, "accepted for scripts written for rcf-lite")
	a.bindJSON(cmd)

	var options changeOptions
	set := &cobra.Command{
		Use:     "set ROLE SLUG",
		Short:   "Pin the blueprint that should fill a role",
		Example: "  rcf define blueprint companions set logging team-logging",
		Args:    takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			line := fmt.Sprintf("[blueprint] %s %s -> %s.", options.tense("pinned", "pin"), args[0], args[1])
			return a.changePins(cmd.Context(), options, line, func(d *apply.Draft) error { return d.Pin(args[0], args[1]) })
		},
	}
	unset := &cobra.Command{
		Use:               "unset ROLE",
		Short:             "Withdraw a role's pin",
		Example:           "  rcf define blueprint companions unset logging",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeFrom(func(p *project.Project) []string { return slices.Sorted(maps.Keys(p.Pins.Roles)) }),
		RunE: func(cmd *cobra.Command, args []string) error {
			line := fmt.Sprintf("[blueprint] %s %s.", options.tense("unpinned", "unpin"), args[0])
			return a.changePins(cmd.Context(), options, line, func(d *apply.Draft) error { return d.Unpin(args[0]) })
		},
	}
	a.bindChange(set, &options)
	a.bindChange(unset, &options)
	cmd.AddCommand(set, unset)
	return cmd
}

func (a *app) companions(ctx context.Context, name string) error {
	p, err := a.openProject(ctx)
	if err != nil {
		return err
	}
	applied := p.Find(name)
	if applied == nil {
		bp, _, err := a.finder(p.Root).Find(ctx, name)
		if err != nil {
			return err
		}
		applied = &project.Applied{Definition: &bp.Definition}
	}
	slug, suggestions := applied.Definition.Slug, p.Suggest(applied.Definition)
	switch {
	case a.json:
		a.printJSON(struct {
			Slug        string               `json:"slug"`
			Suggestions []project.Suggestion `json:"suggestions"`
		}{slug, suggestions})
	case applied.Basis == project.NotFound:
		a.stdout.linef("the source of %s is gone, so its companions cannot be known.", slug)
	case len(suggestions) == 0:
		a.stdout.linef("%s suggests no companions.", slug)
	default:
		a.printSuggestions(suggestions)
	}
	return nil
}

func (a *app) changePins(ctx context.Context, options changeOptions, line string, draft func(*apply.Draft) error) error {
	plan, err := a.changeProject(ctx, options, draft)
	if err == nil {
		a.showPlan(plan, options, line)
	}
	return err
}
