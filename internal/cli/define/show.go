package define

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
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
)

func newShowCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show SOURCE",
		Short: "Show a blueprint's documents, requirements, parameters and probes",
		Example: `  rcf define blueprint show jobs-background
  rcf define blueprint show ./billing --json`,
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: completeSources(env),
		RunE:              func(cmd *cobra.Command, args []string) error { return runShow(cmd.Context(), env, args[0]) },
	}
	ui.BindJSON(cmd, env)
	return cmd
}

// A shownBlueprint has the keys of blueprint.json, with the ids and paths that its documents get in a project.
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

func runShow(ctx context.Context, env *ui.Env, typed string) error {
	ws, err := env.WorkspaceOrNew()
	if err != nil {
		return err
	}
	bp, _, err := env.Finder(ws.Root).Find(ctx, typed)
	if err != nil {
		return err
	}
	documents, faults := bp.Documents(bp.Slug)
	if faults.Err() != nil {
		return faults
	}
	suite := probes.Read(bp)
	shown := shownBlueprint{Definition: bp.Definition, Providers: env.Shelf.Providers(bp.Requires()...), Probes: suite.Probes, NotRun: suite.NotRun}
	for _, document := range documents {
		var named struct {
			Title string `json:"title"`
			Name  string `json:"name"`
		}
		jsondoc.Doc{Text: document.Document.Text}.Decode(&named)
		shown.Documents = append(shown.Documents, shownDocument{document.Contribution, cmp.Or(named.Title, named.Name)})
	}
	if env.JSON {
		env.PrintJSON(shown)
		return nil
	}
	env.Stdout.Markedf(ui.Bold, bp.Slug, "%s", bp.Version)
	env.Stdout.Block("", bp.Description)
	printSection(env, "provides", shown.provides())
	printSection(env, "requires", shown.requires())
	printSection(env, "parameters", shown.parameters())
	printSection(env, "probes", shown.probeLines())
	return nil
}

func printSection(env *ui.Env, title string, lines []string) {
	env.Stdout.Block("", "\n")
	fmt.Fprintln(env.Stdout, env.Stdout.Paint(ui.Bold, title))
	if lines == nil {
		lines = []string{"nothing"}
	}
	for _, line := range lines {
		env.Stdout.Linef("  %s", line)
	}
}

func (s shownBlueprint) provides() (lines []string) {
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
	for _, document := range s.Documents {
		line := document.ID + ": " + document.Title
		if document.Claims() {
			line += " (decides " + document.Topic + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func (s shownBlueprint) requires() (lines []string) {
	if s.Gate != nil {
		lines = append(lines,
			fmt.Sprintf("the capability %s, or --%s", strings.Join(s.Gate.Capabilities, " or "), s.Gate.Flag),
			"  providers on the shelf: "+ui.ListOrNone(s.Providers))
	}
	for _, companion := range s.Companions {
		lines = append(lines, fmt.Sprintf("optionally, a companion for %s: %s", companion.Role, companion.Reason))
	}
	return lines
}

func (s shownBlueprint) parameters() (lines []string) {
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

func (s shownBlueprint) probeLines() (lines []string) {
	for _, probe := range s.Probes {
		lines = append(lines, probe.Name+": "+probe.Description, "  "+strings.Join(probe.Anchors, ", "))
	}
	for _, probe := range s.NotRun {
		lines = append(lines, probe.Name+" is not run: "+probe.Reason)
	}
	return lines
}
