package define

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/apply/status"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

type diffOptions struct {
	offline bool
	to      string
}

func newDiffCommand(env *ui.Env) *cobra.Command {
	var options diffOptions
	cmd := &cobra.Command{
		Use:   "diff SLUG|TOPIC",
		Short: "Show a blueprint's edits and pending upgrade, or the decisions on a topic",
		Example: `  rcf define blueprint diff jobs-background
  rcf define blueprint diff billing --to v2.0.0
  rcf define blueprint diff deliverySemantics`,
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: ui.CompleteFrom(env, slugsAndTopics),
		RunE:              func(cmd *cobra.Command, args []string) error { return runDiff(cmd.Context(), env, args[0], options) },
	}
	bindOffline(cmd, &options.offline)
	cmd.Flags().StringVar(&options.to, "to", "", "show the upgrade to the tag, branch or commit `REF` of its git source")
	cmd.Flags().Bool("quiet", false, "has no effect; accepted for compatibility with rcf-lite")
	ui.BindJSON(cmd, env)
	return cmd
}

func slugsAndTopics(p *project.Project) []string { return slices.Concat(p.Slugs(), topicNames(p)) }

// diffJSON has the keys of a blueprint, of a topic, or of both if the name is both.
type diffJSON struct {
	Slug      string        `json:"slug,omitzero"`
	Version   string        `json:"version,omitzero"`
	Available string        `json:"availableVersion,omitzero"`
	NewerTag  *apply.Tag    `json:"newerTag,omitzero"`
	Source    status.Source `json:"source,omitzero"`
	// Changelog is what the available version adds to the blueprint's changelog.
	Changelog string     `json:"changelog,omitzero"`
	Files     []fileDiff `json:"files,omitzero"`
	Notes     []string   `json:"notes,omitzero"`

	Topic      string          `json:"topic,omitzero"`
	Decisions  []topicDecision `json:"decisions,omitzero"`
	ResolvedBy string          `json:"resolvedByAdrId,omitzero"`
}

type fileDiff struct {
	project.Drift
	Diff string `json:"diff"`
}

type topicDecision struct {
	Slug     string `json:"slug"`
	ID       string `json:"id"`
	Path     string `json:"path"`
	Title    string `json:"title"`
	Status   string `json:"status"`
	Decision string `json:"decision"`
}

func runDiff(ctx context.Context, env *ui.Env, name string, options diffOptions) error {
	if options.to != "" && options.offline {
		return ui.Usagef("--to fetches the source, so it cannot be used with --offline")
	}
	var result diffJSON
	var known []string
	var found *status.Status
	var root string
	err := viewProject(ctx, env, func(p *project.Project) error {
		result, known, found, root = diffJSON{}, slugsAndTopics(p), nil, p.Root
		applied, err := p.Lookup(name)
		if topic := p.Topic(name); topic.Claims != nil || applied == nil {
			result = describeTopic(p, topic)
		}
		if applied != nil {
			found = status.Read(p, applied)
		} else if options.to != "" {
			return err
		}
		return nil
	})
	if err == nil && found != nil {
		err = describeBlueprint(ctx, env.Finder(root), found, options, &result)
	}
	if err != nil {
		return err
	}
	if env.JSON {
		env.PrintJSON(result)
		return nil
	}
	if result.Slug != "" {
		printFileDiffs(env, result)
	}
	if result.Topic != "" {
		printTopic(env, result, known)
	}
	return nil
}

func describeBlueprint(ctx context.Context, finder source.Finder, s *status.Status, options diffOptions, result *diffJSON) error {
	finder, done := finder.Caching()
	defer done()
	if options.to == "" {
		s.CheckSource(ctx, finder, options.offline)
	} else if err := s.CompareWith(ctx, finder, strings.TrimPrefix(options.to, "#")); err != nil {
		return err
	}
	result.Slug, result.Version, result.Available, result.NewerTag, result.Source, result.Notes = s.Slug, s.Version, s.Available, s.NewerTag, s.Source, s.Notes
	var drifts []project.Drift
	result.Changelog, drifts = s.Changelog()
	result.Files = []fileDiff{}
	for _, drift := range drifts {
		result.Files = append(result.Files, fileDiff{drift, drift.Diff()})
	}
	return ctx.Err()
}

func describeTopic(p *project.Project, topic project.Topic) diffJSON {
	described := diffJSON{Topic: topic.Name, Decisions: []topicDecision{}}
	for _, claim := range topic.Claims {
		adr := p.Documents()[claim.Path].Decision()
		described.Decisions = append(described.Decisions, topicDecision{claim.Slug, claim.ADRID, claim.Path, adr.Title, adr.Status, adr.Decision})
	}
	if topic.Resolution != nil {
		described.ResolvedBy = topic.Resolution.ResolvedBy
	}
	return described
}

func printFileDiffs(env *ui.Env, result diffJSON) {
	hasTag := result.NewerTag != nil && !result.NewerTag.Unchanged
	switch {
	case result.Changelog != "":
		env.Stdout.Markedf(ui.Bold, "changelog", "(%s to %s)", result.Version, result.Available)
		env.Stdout.Block("  ", result.Changelog+"\n")
	case len(result.Files) > 0:
	case result.Source == status.Checked && !hasTag:
		env.Stdout.Linef("%s %s has no edits and no pending upgrade.", result.Slug, result.Version)
	default:
		env.Stdout.Linef("%s %s has no edits.", result.Slug, result.Version)
	}
	for _, file := range result.Files {
		heading := fmt.Sprintf("%s: %s", file.State, file.Path)
		if file.State == project.Outdated {
			heading += fmt.Sprintf(" (%s to %s)", result.Version, result.Available)
		}
		fmt.Fprintln(env.Stdout, env.Stdout.Paint(ui.Bold, escape.Line(heading, "")))
		if file.OriginalLost {
			env.Stdout.Linef("The original cannot be found, so there is nothing to compare with.")
		}
		env.Stdout.Diff(file.Diff)
	}
	for _, note := range result.Notes {
		env.Stdout.Linef("note: %s", note)
	}
	if hasTag {
		env.Stdout.Linef("note: the tag %s is newer; to see what it changes: %s", result.NewerTag.Name, env.BlueprintCommand("diff", result.Slug, "--to", result.NewerTag.Name))
	}
}

func printTopic(env *ui.Env, result diffJSON, known []string) {
	if len(result.Decisions) == 0 {
		env.Stdout.Linef("no applied blueprint is named %q or has a decision on that topic; %s", result.Topic, diag.Suggest(result.Topic, known, "nothing to show"))
		return
	}
	env.Stdout.Linef("topic %s: %d decision(s)", result.Topic, len(result.Decisions))
	for _, adr := range result.Decisions {
		env.Stdout.Markedf(ui.Bold, adr.Slug, "%s", adr.ID)
		env.Stdout.Linef("  path:     %s", adr.Path)
		env.Stdout.Linef("  title:    %s", adr.Title)
		env.Stdout.Linef("  status:   %s", adr.Status)
		env.Stdout.Linef("  decision: %s", adr.Decision)
	}
	if result.ResolvedBy != "" {
		env.Stdout.Linef("resolved by %s", result.ResolvedBy)
	}
}

func topicNames(p *project.Project) []string {
	var names []string
	for _, topic := range p.Topics() {
		names = append(names, topic.Name)
	}
	return names
}
