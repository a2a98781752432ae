package define

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

type listOptions struct{ available bool }

func newListCommand(env *ui.Env) *cobra.Command {
	var options listOptions
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the applied blueprints, or those that you can add",
		Example: `  rcf define blueprint list
  rcf define blueprint list --available`,
		Args: ui.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return runList(cmd.Context(), env, options) },
	}
	cmd.Flags().BoolVar(&options.available, "available", false, "list the built-in blueprints (the shelf) and those of the project's libraries; works outside a project")
	cmd.Flags().Bool("quiet", false, "has no effect; accepted for compatibility with rcf-lite")
	ui.BindJSON(cmd, env)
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
	Library   string         `json:"library,omitzero"`
}

func runList(ctx context.Context, env *ui.Env, options listOptions) error {
	var listed []listedBlueprint
	if options.available {
		definitions, libraries := env.Available()
		env.PrintFaults(libraries.Faults.AsWarnings())
		for _, entry := range libraries.Entries {
			if _, err := libraries.Open(entry); err != nil {
				env.Warnf("%v", err)
			}
		}
		for _, d := range definitions {
			listed = append(listed, listedBlueprint{
				Slug: d.Address(), Library: d.Library, Version: d.Version, Category: d.Category, Description: d.Description,
				Capabilities: d.Capabilities, Requires: d.Requires(), Count: len(d.Contributions),
			})
		}
	} else {
		p, err := env.ReadProject(ctx)
		if err != nil {
			return err
		}
		for _, applied := range p.Applied {
			d := applied.Definition
			listed = append(listed, listedBlueprint{
				applied.Slug, applied.Version, d.Category, d.Description, d.Capabilities, d.Requires(), len(applied.Contributions),
				applied.AppliedAt, applied.Origin(), p.OverrideFlag(applied), applied.LibraryPrefix,
			})
		}
	}
	slices.SortStableFunc(listed, func(x, y listedBlueprint) int {
		// A tilde sorts after every category, which puts the uncategorised last.
		return cmp.Or(cmp.Compare(cmp.Or(x.Category, "~"), cmp.Or(y.Category, "~")), cmp.Compare(x.AppliedAt, y.AppliedAt))
	})
	switch {
	case env.JSON:
		env.PrintJSON(struct {
			Blueprints []listedBlueprint `json:"blueprints"`
		}{listed})
	case listed == nil:
		env.Stderr.Linef("no blueprint is applied; to see the shelf: %s", env.BlueprintCommand("list", "--available"))
	default:
		printList(env, listed)
	}
	return nil
}

func printList(env *ui.Env, listed []listedBlueprint) {
	for i, entry := range listed {
		if i == 0 || entry.Category != listed[i-1].Category {
			if i > 0 {
				env.Stdout.Linef("")
			}
			env.Stdout.Linef("# %s", cmp.Or(entry.Category, "uncategorised"))
		}
		if entry.AppliedAt == "" {
			env.Stdout.Row(entry.Slug, entry.Version, entry.Description)
		} else {
			env.Stdout.Row(entry.Slug, entry.Version, entry.AppliedAt, fmt.Sprintf("%d contribution(s)", entry.Count))
		}
	}
}
