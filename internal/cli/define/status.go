package define

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

type statusOptions struct{ check, offline bool }

func newStatusCommand(env *ui.Env) *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:               "status [SLUG...]",
		Short:             "List the documents that are edited, missing or outdated",
		Example:           "  rcf define blueprint status --check",
		Args:              ui.Takes(0, ui.AnyNumber),
		ValidArgsFunction: ui.CompleteFrom(env, (*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return runStatus(cmd.Context(), env, args, options) },
	}
	cmd.Flags().BoolVar(&options.check, "check", false, "exit 3 if any document is edited, missing or outdated")
	bindOffline(cmd, &options.offline)
	ui.BindJSON(cmd, env)
	return cmd
}

func bindOffline(cmd *cobra.Command, offline *bool) {
	cmd.Flags().BoolVar(offline, "offline", false, "do not fetch git sources to look for a newer version")
}

type blueprintStatus struct {
	Slug    string `json:"slug"`
	Version string `json:"version"`
	// Available is the version that an update would bring.
	Available string          `json:"availableVersion,omitzero"`
	Override  string          `json:"override,omitzero"`
	Documents []project.Drift `json:"documents"`
	Notes     []string        `json:"notes"`
}

func (s blueprintStatus) hasDrifted() bool {
	return slices.ContainsFunc(s.Documents, func(d project.Drift) bool { return d.State != project.Unverified })
}

func runStatus(ctx context.Context, env *ui.Env, slugs []string, options statusOptions) error {
	statuses, err := readStatuses(ctx, env, options.offline, func(p *project.Project) ([]*project.Applied, error) {
		chosen, err := p.Choose(slugs)
		return chosen, cmp.Or(err, p.CheckRecorded(slugs...))
	})
	if err != nil {
		return err
	}
	env.Summary = summariseStatuses(statuses)
	drifted := slices.IndexFunc(statuses, blueprintStatus.hasDrifted)
	if env.JSON {
		env.PrintJSON(struct {
			OK         bool              `json:"ok"`
			Blueprints []blueprintStatus `json:"blueprints"`
		}{drifted < 0, statuses})
	} else {
		printStatuses(env, statuses)
	}
	if !options.check || drifted < 0 {
		return nil
	}
	return &ui.Refusal{Tag: "blueprint-drift", Message: "some documents are edited, missing or outdated", Ways: []ui.Way{
		ui.Try("to see the differences", env.BlueprintCommand("diff", statuses[drifted].Slug)),
		ui.Try("to restore missing documents and upgrade outdated ones, keeping your edits", env.BlueprintCommand("update")),
	}}
}

// readStatuses compares blueprints with what was applied. Then it releases the lock and compares them with their sources.
func readStatuses(ctx context.Context, env *ui.Env, offline bool, choose func(*project.Project) ([]*project.Applied, error)) ([]blueprintStatus, error) {
	var p *project.Project
	var chosen []*project.Applied
	var statuses []blueprintStatus
	err := viewProject(ctx, env, func(read *project.Project) (err error) {
		p, statuses = read, nil
		chosen, err = choose(p)
		for _, applied := range chosen {
			statuses = append(statuses, blueprintStatus{Slug: applied.Slug, Version: applied.Version, Override: p.OverrideFlag(applied), Documents: p.Drift(applied)})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, applied := range chosen {
		newer, note := apply.NewerVersion(ctx, env.Finder(p.Root).Follow, applied, offline)
		if note != "" {
			statuses[i].Notes = []string{note}
		}
		if newer != nil {
			statuses[i].Available, statuses[i].Documents = newer.Version, append(statuses[i].Documents, p.Pending(applied, newer)...)
		}
	}
	return statuses, ctx.Err()
}

func printStatuses(env *ui.Env, statuses []blueprintStatus) {
	if statuses == nil {
		env.Stdout.Linef("no blueprint is applied.")
	}
	for _, status := range statuses {
		env.Stdout.Markedf(ui.Bold, status.Slug, "%s: %s", status.Version, status.summary())
		for _, drift := range status.Documents {
			env.Stdout.Markedf(ui.Yellow, fmt.Sprintf("  %-10s", drift.State), "%s", drift.Path)
		}
		for _, note := range status.Notes {
			env.Stdout.Linef("  note: %s", note)
		}
	}
}

func (s blueprintStatus) summary() string {
	var parts []string
	for _, state := range []project.State{project.Edited, project.Missing, project.Added, project.Outdated, project.Unverified} {
		others := slices.DeleteFunc(slices.Clone(s.Documents), func(d project.Drift) bool { return d.State == state })
		if count := len(s.Documents) - len(others); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, state))
		}
	}
	if parts == nil {
		parts = []string{"clean"}
	}
	if s.Available == s.Version {
		parts = append(parts, "its source has different content with the same version number")
	} else if s.Available != "" {
		parts = append(parts, s.Available+" is available")
	}
	if s.Override != "" {
		parts = append(parts, "applied with --"+s.Override)
	}
	return strings.Join(parts, ", ")
}

// summariseStatuses names the blueprints that are not clean, on one line.
func summariseStatuses(statuses []blueprintStatus) string {
	var parts []string
	for _, status := range statuses {
		if summary := status.summary(); summary != "clean" {
			parts = append(parts, status.Slug+" "+status.Version+": "+summary)
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "clean")
}
