package define

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply/status"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

type statusOptions struct {
	// check lists the findings that make the command fail.
	check   []status.Finding
	offline bool
}

func newStatusCommand(env *ui.Env) *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:   "status [SLUG...]",
		Short: "List edited documents, changed probes and available upgrades",
		Long: `List edited documents, changed probes and available upgrades.

--check exits 3 on any of these findings, and --check=A,B only on the ones that you list:

  edited     you edited one of a blueprint's documents
  missing    you deleted one
  probes     a probe or a helper in rcf/blueprints is edited, missing or added
  copy       another file there is edited or missing
  outdated   the source has a newer version
  tag        the source is pinned, and a newer tag has a newer version
  unknown    the source, or a document's original, could not be read`,
		Example: `  rcf define blueprint status
  rcf define blueprint status --check=missing,probes --offline`,
		Args:              ui.Takes(0, ui.AnyNumber),
		ValidArgsFunction: ui.CompleteFrom(env, (*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return runStatus(cmd.Context(), env, args, options) },
	}
	cmd.Flags().BoolFunc("check", "exit 3 on any finding; --check=A,B limits this to the findings that you list", options.addChecks)
	bindOffline(cmd, &options.offline)
	ui.BindJSON(cmd, env)
	return cmd
}

func (o *statusOptions) addChecks(list string) error {
	switch list {
	case "true", "all": // pflag passes "true" for a flag with no value
		o.check = status.Findings
	case "false":
		o.check = nil
	default:
		known := findingNames(status.Findings)
		for name := range strings.SplitSeq(list, ",") {
			if name = strings.TrimSpace(name); !slices.Contains(known, name) {
				return fmt.Errorf("%q is not a finding; %s", name, diag.Suggest(name, known, "use "+strings.Join(known, ", ")))
			}
			o.check = append(slices.Clone(o.check), status.Finding(name))
		}
	}
	return nil
}

func findingNames(findings []status.Finding) (names []string) {
	for _, finding := range findings {
		names = append(names, string(finding))
	}
	return names
}

func bindOffline(cmd *cobra.Command, offline *bool) {
	cmd.Flags().BoolVar(offline, "offline", false, "do not fetch git sources to look for a newer version")
}

func runStatus(ctx context.Context, env *ui.Env, slugs []string, options statusOptions) error {
	var statuses []*status.Status
	var root string
	err := viewProject(ctx, env, func(p *project.Project) error {
		chosen, err := p.Choose(slugs)
		statuses, root = nil, p.Root
		for _, applied := range chosen {
			statuses = append(statuses, status.Read(p, applied))
		}
		if err != nil && options.check != nil && slices.Contains(status.Findings, status.Finding(strings.Split(slugs[0], ",")[0])) {
			return ui.Usagef("write --check=%s, with an equals sign", slugs[0])
		}
		return cmp.Or(err, p.CheckRecorded(slugs...))
	})
	if err != nil {
		return err
	}
	finder, done := env.Finder(root).Caching()
	defer done()
	for _, s := range statuses {
		s.CheckSource(ctx, finder, options.offline)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	env.Summary = summariseStatuses(statuses)
	counted := options.check
	if counted == nil {
		counted = status.Findings
	}
	refusal := driftRefusal(env, statuses, counted)
	if env.JSON {
		env.PrintJSON(struct {
			OK         bool             `json:"ok"`
			Blueprints []*status.Status `json:"blueprints"`
		}{refusal == nil, statuses})
	} else {
		printStatuses(env, statuses)
	}
	if options.check == nil || refusal == nil {
		return nil
	}
	return refusal
}

// driftRefusal returns nil if no blueprint has one of the counted findings.
func driftRefusal(env *ui.Env, statuses []*status.Status, counted []status.Finding) *ui.Refusal {
	refusal := &ui.Refusal{Tag: "blueprint-drift", Message: "some blueprints did not pass the check"}
	allowed := slices.Clone(counted)
	for _, s := range statuses {
		failed := slices.DeleteFunc(slices.Clone(s.Findings), func(f status.Finding) bool { return !slices.Contains(counted, f) })
		if len(failed) == 0 {
			continue
		}
		refusal.Details = append(refusal.Details, s.Slug+": "+strings.Join(findingNames(failed), ", "))
		allowed = slices.DeleteFunc(allowed, func(f status.Finding) bool { return slices.Contains(failed, f) })
		for _, finding := range failed {
			if way := wayPast(env, s, finding); !slices.Contains(refusal.Ways, way) {
				refusal.Ways = append(refusal.Ways, way)
			}
		}
	}
	if refusal.Details == nil {
		return nil
	}
	if len(allowed) > 0 && len(counted) == len(status.Findings) {
		refusal.Ways = append(refusal.Ways, ui.Try("to allow these findings", env.BlueprintCommand("status", "--check="+strings.Join(findingNames(allowed), ","))))
	}
	return refusal
}

func wayPast(env *ui.Env, s *status.Status, finding status.Finding) ui.Way {
	switch finding {
	case status.Probes, status.Copy:
		return ui.Try("to restore the copy", env.BlueprintCommand("restore", s.Slug))
	case status.Missing, status.Outdated:
		return ui.Try("to restore missing documents and upgrade outdated ones, keeping your edits", env.BlueprintCommand("update"))
	case status.Tag:
		if s.Library != "" {
			return ui.Try("to review the tag and move the library's pin", env.BlueprintCommand("library", "update", s.Library, "--to", s.NewerTag.Name))
		}
		return ui.Try("to move the pin", env.BlueprintCommand("update", s.Slug, "--to", s.NewerTag.Name))
	}
	return ui.Try("to see the details", env.BlueprintCommand("diff", s.Slug))
}

func printStatuses(env *ui.Env, statuses []*status.Status) {
	if statuses == nil {
		env.Stdout.Linef("no blueprint is applied.")
	}
	for _, s := range statuses {
		env.Stdout.Markedf(ui.Bold, s.Slug, "%s: %s", s.Version, s.Summary())
		for _, drift := range s.Documents {
			env.Stdout.Markedf(ui.Yellow, fmt.Sprintf("  %-10s", drift.State), "%s", drift.Path)
		}
		for _, note := range s.Notes {
			env.Stdout.Linef("  note: %s", note)
		}
		if slices.Contains(s.Findings, status.Tag) {
			env.Stdout.Linef("  to see what it changes: %s", env.BlueprintCommand("diff", s.Slug, "--to", s.NewerTag.Name))
		}
	}
}

// summariseStatuses names the blueprints that are not clean, on one line.
func summariseStatuses(statuses []*status.Status) string {
	var parts []string
	for _, s := range statuses {
		if summary := s.Summary(); summary != "clean" {
			parts = append(parts, s.Slug+" "+s.Version+": "+summary)
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "clean")
}
