package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/project"
)

func newListCommand(a *app) *cobra.Command {
	var available bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the applied blueprints, or those on the shelf",
		Example: `  rcf define blueprint list
  rcf define blueprint list --available`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.list(cmd.Context(), available) },
	}
	cmd.Flags().BoolVar(&available, "available", false, "list the shelf; needs no project")
	cmd.Flags().Bool("quiet", false, "accepted for scripts written for rcf-lite")
	a.bindJSON(cmd)
	return cmd
}

type listedBlueprint struct {
	Slug         string   `json:"slug"`
	Version      string   `json:"version"`
	Category     string   `json:"category,omitzero"`
	Description  string   `json:"description,omitzero"`
	Capabilities []string `json:"capabilities"`
	Requires     []string `json:"requires"`
	Count        int      `json:"contributionCount"`

	AppliedAt string         `json:"appliedAt,omitzero"`
	Origin    project.Origin `json:"origin,omitzero"`
	Override  string         `json:"override,omitzero"`
}

func (a *app) list(ctx context.Context, available bool) error {
	var listed []listedBlueprint
	if available {
		for _, d := range a.shelf.Definitions() {
			listed = append(listed, listedBlueprint{
				Slug: d.Slug, Version: d.Version, Category: d.Category, Description: d.Description,
				Capabilities: d.Capabilities, Requires: d.Requires(), Count: len(d.Contributions),
			})
		}
	} else {
		p, err := a.openProject(ctx)
		if err != nil {
			return err
		}
		for _, applied := range p.Applied {
			d := applied.Definition
			listed = append(listed, listedBlueprint{
				applied.Slug, applied.Version, d.Category, d.Description, d.Capabilities, d.Requires(), len(applied.Contributions),
				applied.AppliedAt, applied.Origin(), p.OverrideFlag(applied),
			})
		}
	}
	slices.SortStableFunc(listed, func(x, y listedBlueprint) int {
		// A tilde sorts after every category, which puts the uncategorised last.
		return cmp.Or(cmp.Compare(cmp.Or(x.Category, "~"), cmp.Or(y.Category, "~")), cmp.Compare(x.AppliedAt, y.AppliedAt))
	})
	switch {
	case a.json:
		a.printJSON(struct {
			Blueprints []listedBlueprint `json:"blueprints"`
		}{listed})
	case listed == nil:
		a.stderr.linef("no blueprint is applied; to see the shelf: %s", a.blueprintCommand("list", "--available"))
	default:
		a.printList(listed)
	}
	return nil
}

func (a *app) printList(listed []listedBlueprint) {
	for i, entry := range listed {
		if i == 0 || entry.Category != listed[i-1].Category {
			if i > 0 {
				a.stdout.linef("")
			}
			a.stdout.linef("# %s", cmp.Or(entry.Category, "uncategorised"))
		}
		if entry.AppliedAt == "" {
			a.stdout.row(entry.Slug, entry.Version, entry.Description)
		} else {
			a.stdout.row(entry.Slug, entry.Version, entry.AppliedAt, fmt.Sprintf("%d contribution(s)", entry.Count))
		}
	}
}
