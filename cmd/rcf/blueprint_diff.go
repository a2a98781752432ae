package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/project"
)

func newDiffCommand(a *app) *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "diff SLUG|TOPIC",
		Short: "Show a blueprint's edits and pending upgrade, or the decisions on a topic",
		Example: `  rcf define blueprint diff jobs-background
  rcf define blueprint diff deliverySemantics`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeFrom(slugsAndTopics),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.diff(cmd.Context(), args[0], offline) },
	}
	bindOffline(cmd, &offline)
	cmd.Flags().Bool("quiet", false, "accepted for scripts written for rcf-lite")
	a.bindJSON(cmd)
	return cmd
}

func slugsAndTopics(p *project.Project) []string { return slices.Concat(p.Slugs(), topicNames(p)) }

// diffJSON has the keys of a blueprint, of a topic, or of both if the name is both.
type diffJSON struct {
	Slug      string     `json:"slug,omitzero"`
	Version   string     `json:"version,omitzero"`
	Available string     `json:"availableVersion,omitzero"`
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

func (a *app) diff(ctx context.Context, name string, offline bool) error {
	var result diffJSON
	var known []string
	statuses, err := a.statuses(ctx, offline, func(p *project.Project) ([]*project.Applied, error) {
		result, known = diffJSON{}, slugsAndTopics(p)
		applied := p.Find(name)
		if topic := p.Topic(name); topic.Claims != nil || applied == nil {
			result = describeTopic(p, topic)
		}
		if applied == nil {
			return nil, nil
		}
		return []*project.Applied{applied}, nil
	})
	if err != nil {
		return err
	}
	for _, status := range statuses {
		result.Slug, result.Version, result.Available, result.Notes, result.Files = status.Slug, status.Version, status.Available, status.Notes, []fileDiff{}
		for _, drift := range status.Documents {
			result.Files = append(result.Files, fileDiff{drift, drift.Diff()})
		}
	}
	if a.json {
		a.printJSON(result)
		return nil
	}
	if result.Slug != "" {
		a.printFileDiffs(result)
	}
	if result.Topic != "" {
		a.printTopic(result, known)
	}
	return nil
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

func (a *app) printFileDiffs(result diffJSON) {
	if len(result.Files) == 0 {
		a.stdout.linef("%s %s has no edits and no pending upgrade.", result.Slug, result.Version)
	}
	colours := map[byte]colour{'+': green, '-': red}
	for _, file := range result.Files {
		heading := fmt.Sprintf("%s: %s", file.State, file.Path)
		if file.State == project.Outdated {
			heading += fmt.Sprintf(" (%s to %s)", result.Version, result.Available)
		}
		fmt.Fprintln(a.stdout, a.stdout.paint(bold, escape(heading, "")))
		for line := range strings.Lines(file.Diff) {
			text := escape(strings.TrimSuffix(line, "\n"), "\t")
			if c, changed := colours[line[0]]; changed {
				text = a.stdout.paint(c, text)
			}
			fmt.Fprintln(a.stdout, text)
		}
	}
	for _, note := range result.Notes {
		a.stdout.linef("note: %s", note)
	}
}

func (a *app) printTopic(result diffJSON, known []string) {
	if len(result.Decisions) == 0 {
		a.stdout.linef("no applied blueprint is named %q or decides that topic; %s", result.Topic, diag.Suggest(result.Topic, known, "nothing to show"))
		return
	}
	a.stdout.linef("topic %s: %d decision(s)", result.Topic, len(result.Decisions))
	for _, adr := range result.Decisions {
		a.stdout.markedf(bold, adr.Slug, "%s", adr.ID)
		a.stdout.linef("  path:     %s", adr.Path)
		a.stdout.linef("  title:    %s", adr.Title)
		a.stdout.linef("  status:   %s", adr.Status)
		a.stdout.linef("  decision: %s", adr.Decision)
	}
	if result.ResolvedBy != "" {
		a.stdout.linef("resolved by %s", result.ResolvedBy)
	}
}
