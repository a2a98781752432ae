package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes"
)

func newShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show SOURCE",
		Short: "Print what a blueprint brings, needs, asks and checks",
		Example: `  rcf define blueprint show jobs-background
  rcf define blueprint show ./billing --json`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeSources,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.show(cmd.Context(), args[0]) },
	}
	a.bindJSON(cmd)
	return cmd
}

// A shownBlueprint has the keys of blueprint.json, with the ids and paths that its documents take in a project.
type shownBlueprint struct {
	blueprint.Definition
	Documents []shownDocument `json:"contributions"`
	// Providers are the blueprints on the shelf that meet its gate.
	Providers []string        `json:"providers"`
	Probes    []*probes.Probe `json:"probes"`
	NotRun    []probes.NotRun `json:"notRun"`
}

type shownDocument struct {
	blueprint.Contribution
	Title string `json:"title"`
}

func (a *app) show(ctx context.Context, typed string) error {
	root, err := a.rootFor(changeOptions{create: true})
	if err != nil {
		return err
	}
	bp, _, err := a.finder(root).Find(ctx, typed)
	if err != nil {
		return err
	}
	documents, faults := bp.Documents(bp.Slug)
	if faults.Err() != nil {
		return faults
	}
	suite := probes.Read(bp)
	shown := shownBlueprint{Definition: bp.Definition, Providers: a.shelf.Providers(bp.Requires()...), Probes: suite.Probes, NotRun: suite.NotRun}
	for _, document := range documents {
		var named struct {
			Title string `json:"title"`
			Name  string `json:"name"`
		}
		jsondoc.Doc{Text: document.Document.Text}.Decode(&named)
		shown.Documents = append(shown.Documents, shownDocument{document.Contribution, cmp.Or(named.Title, named.Name)})
	}
	if a.json {
		a.printJSON(shown)
		return nil
	}
	a.stdout.markedf(bold, bp.Slug, "%s", bp.Version)
	a.stdout.block("", bp.Description)
	a.printSection("brings", shown.brings())
	a.printSection("needs", shown.needs())
	a.printSection("asks", shown.asks())
	a.printSection("checks", shown.checks())
	return nil
}

func (a *app) printSection(title string, lines []string) {
	a.stdout.block("", "\n")
	fmt.Fprintln(a.stdout, a.stdout.paint(bold, title))
	if lines == nil {
		lines = []string{"nothing"}
	}
	for _, line := range lines {
		a.stdout.linef("  %s", line)
	}
}

func (s shownBlueprint) brings() (lines []string) {
	for _, capability := range s.Capabilities {
		lines = append(lines, "the capability "+capability)
	}
	for _, role := range s.Roles {
		lines = append(lines, "the role "+role)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Limits)) {
		value := fmt.Sprint(s.Limits[name].Value)
		if id := s.Limits[name].Answer; id != "" {
			value = "the answer to " + id
		}
		lines = append(lines, fmt.Sprintf("a ceiling on %s: %s", name, value))
	}
	for _, document := range s.Documents {
		line := document.ID + ": " + document.Title
		if document.Claims() {
			line += " (decides " + document.Topic + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func (s shownBlueprint) needs() (lines []string) {
	if s.Gate != nil {
		lines = append(lines,
			fmt.Sprintf("the capability %s, or --%s", strings.Join(s.Gate.Capabilities, " or "), s.Gate.Flag),
			"  providers on the shelf: "+listOrNone(s.Providers))
	}
	for _, companion := range s.Companions {
		lines = append(lines, fmt.Sprintf("optionally, a companion for %s: %s", companion.Role, companion.Reason))
	}
	return lines
}

func (s shownBlueprint) asks() (lines []string) {
	for _, elicit := range s.Elicits {
		facts := []string{"no default"}
		if elicit.Default != nil {
			facts[0] = "default " + elicit.Default.Text
		}
		if elicit.Options != nil {
			facts = append(facts, "one of "+strings.Join(elicit.Options, ", "))
		}
		if elicit.When.Capabilities != nil {
			facts = append(facts, "asked only with "+strings.Join(elicit.When.Capabilities, " or "))
		}
		lines = append(lines, elicit.ID+": "+elicit.Prompt, "  "+strings.Join(facts, "; "))
	}
	return lines
}

func (s shownBlueprint) checks() (lines []string) {
	for _, probe := range s.Probes {
		lines = append(lines, probe.Name+": "+probe.Description, "  "+strings.Join(probe.Anchors, ", "))
	}
	for _, probe := range s.NotRun {
		lines = append(lines, probe.Name+" is not run: "+probe.Reason)
	}
	return lines
}
