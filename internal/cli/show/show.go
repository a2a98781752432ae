// Package show holds rcf define blueprint show: its flags and its output.
package show

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/project"
)

// NewCommand returns rcf define blueprint show.
func NewCommand(env *ui.Env) *cobra.Command {
	var full bool
	cmd := &cobra.Command{
		Use:   "show SOURCE",
		Short: "Show a blueprint's documents, requirements, parameters and probes",
		Long: `Show a blueprint's documents, requirements, parameters and probes.

--full prints every document and page, and says for each criterion whether a probe covers it.
For an applied blueprint, it prints the project's version, with the project's edits and additions.`,
		Example: `  rcf define blueprint show jobs-background --full
  rcf define blueprint show ./billing --json`,
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: ui.CompleteSources(env),
		RunE:              func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), env, args[0], full) },
	}
	cmd.Flags().BoolVar(&full, "full", false, "print the text of every requirement, criterion, decision and page")
	ui.BindJSON(cmd, env)
	return cmd
}

// A shownBlueprint has the keys of blueprint.json, with the ids and paths that its documents get in a project.
type shownBlueprint struct {
	blueprint.Definition
	Documents []shownDocument `json:"contributions"`
	// Providers are the blueprints in the libraries and on the shelf that meet its gate.
	Providers []string        `json:"providers"`
	Probes    []*probes.Probe `json:"probes"`
	NotRun    []probes.NotRun `json:"notRun"`
	fullJSON
}

type shownDocument struct {
	blueprint.Contribution
	Title   string      `json:"title"`
	Content jsondoc.Raw `json:"document,omitzero"`
	Change  string      `json:"projectChange,omitzero"`
}

func run(ctx context.Context, env *ui.Env, typed string, full bool) error {
	ws, err := env.WorkspaceOrNew()
	if err != nil {
		return err
	}
	// A blueprint can be shown outside a project, and in one whose manifest is broken.
	p, unreadable := env.ReadProject(ctx)
	if full && unreadable != nil && !ui.Is[ui.NoProjectError](unreadable) {
		env.Warnf("the project cannot be read, so its edits are not shown")
	}
	bp, applied, err := find(ctx, env, ws.Root, p, typed, full)
	if err != nil {
		return err
	}
	namespace, suite := bp.Slug, probes.Read(bp)
	if applied == nil {
		p = nil
	} else if namespace = applied.Stamp(); applied.Basis != project.NotFound {
		if suite, err = probes.Open(p, applied); err != nil {
			return err
		}
	}
	documents, faults := bp.Documents(namespace)
	if faults.Err() != nil && applied == nil {
		return faults
	}
	shown := &shownBlueprint{Definition: bp.Definition, Probes: suite.Probes, NotRun: suite.NotRun}
	if bp.Gate != nil {
		shown.Providers = append(env.Libraries(ws.Root).Providers(bp.Requires()...), env.Shelf.Providers(bp.Requires()...)...)
	}
	for _, document := range documents {
		shown.Documents = append(shown.Documents, shownDocument{Contribution: document.Contribution, Title: titleOf(document.Document.Text)})
	}
	if applied != nil {
		shown.Applied, shown.Answers = true, applied.Answers()
	}
	if full {
		shown.addContent(bp, documents, p)
	}
	if env.JSON {
		env.PrintJSON(shown)
	} else {
		shown.print(env, full)
	}
	return nil
}

// find loads a blueprint. With full, it prefers the applied one if that was named, or is the same as the one that was named.
func find(ctx context.Context, env *ui.Env, root string, p *project.Project, typed string, full bool) (*blueprint.Blueprint, *project.Applied, error) {
	if p != nil {
		if applied := p.Find(typed); applied != nil && (full || applied.StandIn() == "" && (!applied.HasCopy() || applied.MayBorrowProbes())) {
			bp, err := loadApplied(p, applied)
			return bp, applied, err
		}
	}
	bp, _, err := env.Finder(root).Find(ctx, typed)
	if err == nil && full && p != nil && !strings.HasPrefix(typed, "@") {
		if applied := p.Find(bp.Slug); applied != nil && applied.HasCopy() && applied.Version == bp.Version && !applied.IsUpdate(bp) {
			return bp, applied, nil
		}
	}
	return bp, nil, err
}

// loadApplied stands the project's own documents in for those of a blueprint whose source rcf-lite did not keep.
func loadApplied(p *project.Project, applied *project.Applied) (*blueprint.Blueprint, error) {
	if applied.StandIn() == "" {
		return applied.Load()
	}
	definition, files := *applied.Definition, blueprint.Files{}
	definition.Version, definition.Contributions = applied.Version, applied.Contributions
	for _, entry := range applied.Contributions {
		if doc := p.Documents()[entry.Path]; doc != nil {
			files[entry.File()] = doc.Text
		}
	}
	files[blueprint.DefinitionFile] = jsondoc.Compact(definition)
	return blueprint.FromFiles(applied.Slug, files)
}

func (s *shownBlueprint) print(env *ui.Env, full bool) {
	state := s.Version
	if s.Applied {
		state += ", as applied in this project"
	}
	env.Stdout.Markedf(ui.Bold, s.Slug, "%s", state)
	env.Stdout.Block("", s.Description)
	if full {
		env.Stdout.Linef("%s", s.coverage())
	}
	printSection(env, "provides", s.provides(full))
	printSection(env, "requires", s.requires())
	printSection(env, "parameters", s.parameters())
	if full {
		printText(env, "requirements", s.requirements())
		printText(env, "components", s.documentsOf(blueprint.TAC))
		printText(env, "decisions", s.documentsOf(blueprint.ADR))
		printText(env, "test suites", s.documentsOf(blueprint.TS))
		printText(env, "code nodes", s.documentsOf(blueprint.CN))
	}
	printSection(env, "probes", s.probeLines())
	for _, name := range slices.Sorted(maps.Keys(s.Pages)) {
		printText(env, "page "+name, s.Pages[name])
	}
	if !full {
		env.Stdout.Block("", "\nto read every requirement and criterion: "+env.Again("--full"))
	}
}

func printTitle(env *ui.Env, title string) {
	env.Stdout.Linef("")
	fmt.Fprintln(env.Stdout, env.Stdout.Paint(ui.Bold, escape.Line(title, "")))
}

func printText(env *ui.Env, title, text string) {
	if text != "" {
		printTitle(env, title)
		env.Stdout.Block("  ", text)
	}
}

func printSection(env *ui.Env, title string, lines []string) {
	printTitle(env, title)
	if lines == nil {
		lines = []string{"nothing"}
	}
	for _, line := range lines {
		env.Stdout.Linef("  %s", line)
	}
}

func (s *shownBlueprint) provides(full bool) (lines []string) {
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
		lines = append(lines, fmt.Sprintf("a limit on %s: %s", name, value))
	}
	if full {
		return lines // the documents follow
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

func (s *shownBlueprint) requires() (lines []string) {
	if s.Gate != nil {
		lines = append(lines,
			fmt.Sprintf("the capability %s, or --%s", strings.Join(s.Gate.Capabilities, " or "), s.Gate.Flag),
		)
		for _, line := range ui.ProviderLines(s.Providers) {
			lines = append(lines, "  "+line)
		}
	}
	for _, companion := range s.Companions {
		lines = append(lines, fmt.Sprintf("optionally, a companion for %s: %s", companion.Role, companion.Reason))
	}
	return lines
}

func (s *shownBlueprint) parameters() (lines []string) {
	for _, elicit := range s.Elicits {
		facts := []string{"no default"}
		if elicit.Default != nil {
			facts[0] = "default " + elicit.Default.Text
		}
		if answer, answered := s.Answers[elicit.ID]; answered {
			facts = slices.Insert(facts, 0, "answered "+answer.Text)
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

func (s *shownBlueprint) probeLines() (lines []string) {
	for _, probe := range s.Probes {
		lines = append(lines, probe.Name+": "+probe.Description, "  "+strings.Join(probe.Anchors, ", "))
	}
	for _, probe := range s.NotRun {
		lines = append(lines, probe.Name+" is not run: "+probe.Reason)
	}
	return lines
}
