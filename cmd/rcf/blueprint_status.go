package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

type statusOptions struct{ check, offline bool }

func newStatusCommand(a *app) *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:               "status [SLUG...]",
		Short:             "Name each edited, missing or outdated document",
		Example:           "  rcf define blueprint status --check",
		Args:              takes(0, anyNumber),
		ValidArgsFunction: a.completeFrom((*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.status(cmd.Context(), args, options) },
	}
	cmd.Flags().BoolVar(&options.check, "check", false, "exit 3 if there is any")
	bindOffline(cmd, &options.offline)
	a.bindJSON(cmd)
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

func (a *app) status(ctx context.Context, slugs []string, options statusOptions) error {
	statuses, err := a.statuses(ctx, options.offline, func(p *project.Project) ([]*project.Applied, error) { return p.Choose(slugs) })
	if err != nil {
		return err
	}
	drifted := slices.IndexFunc(statuses, blueprintStatus.hasDrifted)
	if a.json {
		a.printJSON(struct {
			OK         bool              `json:"ok"`
			Blueprints []blueprintStatus `json:"blueprints"`
		}{drifted < 0, statuses})
	} else {
		a.printStatuses(statuses)
	}
	if !options.check || drifted < 0 {
		return nil
	}
	return &refusalError{tag: "blueprint-drift", message: "some documents are edited, missing or outdated", ways: []way{
		{"to see how", a.blueprintCommand("diff", statuses[drifted].Slug)},
		{"to restore what is missing and upgrade what is outdated, keeping the edits", a.blueprintCommand("update")},
	}}
}

// statuses compares blueprints with what was applied, and then, with the lock given back, with their sources.
func (a *app) statuses(ctx context.Context, offline bool, choose func(*project.Project) ([]*project.Applied, error)) ([]blueprintStatus, error) {
	var p *project.Project
	var chosen []*project.Applied
	var statuses []blueprintStatus
	err := a.view(ctx, func(read *project.Project) (err error) {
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
		newer, note := a.newerVersion(ctx, p, applied, offline)
		if note != "" {
			statuses[i].Notes = []string{note}
		}
		if newer != nil {
			statuses[i].Available, statuses[i].Documents = newer.Version, append(statuses[i].Documents, p.Pending(applied, newer)...)
		}
	}
	return statuses, ctx.Err()
}

// newerVersion returns what an update would bring, or nil, with a note if that could not be found out.
func (a *app) newerVersion(ctx context.Context, p *project.Project, applied *project.Applied, offline bool) (*blueprint.Blueprint, string) {
	switch {
	case applied.Basis == project.NotFound && !applied.HasCopy():
		return nil, "its source is gone, so its edits and capabilities cannot be known"
	case applied.Basis == project.ShelfNamesake && !applied.HasCopy():
		return nil, "its source is gone, so its edits cannot be known; the shelf's namesake lends it capabilities and probes"
	case offline && applied.Origin().Kind == project.FromGit:
		return nil, "its source was not fetched"
	}
	source, err := a.follow(ctx, p, applied)
	if err != nil {
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		return nil, "a newer version could not be looked for: " + firstLine
	}
	if applied.IsUpdate(source.Blueprint) {
		return source.Blueprint, ""
	}
	return nil, ""
}

func (a *app) printStatuses(statuses []blueprintStatus) {
	if statuses == nil {
		a.stdout.linef("no blueprint is applied.")
	}
	for _, status := range statuses {
		a.stdout.markedf(bold, status.Slug, "%s: %s", status.Version, status.summary())
		for _, drift := range status.Documents {
			a.stdout.markedf(yellow, fmt.Sprintf("  %-10s", drift.State), "%s", drift.Path)
		}
		for _, note := range status.Notes {
			a.stdout.linef("  note: %s", note)
		}
	}
}

func (s blueprintStatus) summary() string {
	var parts []string
	for _, state := range []project.State{project.Edited, project.Missing, project.Outdated, project.Unverified} {
		others := slices.DeleteFunc(slices.Clone(s.Documents), func(d project.Drift) bool { return d.State == state })
		if count := len(s.Documents) - len(others); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, state))
		}
	}
	if parts == nil {
		parts = []string{"clean"}
	}
	if s.Available == s.Version {
		parts = append(parts, "its source has other content under the same version")
	} else if s.Available != "" {
		parts = append(parts, s.Available+" is available")
	}
	if s.Override != "" {
		parts = append(parts, "under --"+s.Override)
	}
	return strings.Join(parts, ", ")
}
