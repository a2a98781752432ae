package library

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/project"
)

// A review is what a person sees before a library is registered or moved.
type review struct {
	Library    library.Entry       `json:"library"`
	Previous   *library.Entry      `json:"previous,omitzero"`
	Notes      string              `json:"notes,omitzero"`
	Blueprints []reviewedBlueprint `json:"blueprints"`
	// Diffs are the changes since Previous.
	Diffs    []fileDiff `json:"diffs,omitzero"`
	Warnings []string   `json:"warnings"`
}

type reviewedBlueprint struct {
	Address      string   `json:"address"`
	Version      string   `json:"version,omitzero"`
	Description  string   `json:"description,omitzero"`
	Capabilities []string `json:"capabilities"`
	Requires     []string `json:"requires"`
	Topics       []string `json:"topics"`
	Probes       []string `json:"probes"`
	// Change is added, removed, changed or unchanged, if there is an earlier version to compare with.
	Change          string `json:"change,omitzero"`
	PreviousVersion string `json:"previousVersion,omitzero"`
	AppliedVersion  string `json:"appliedVersion,omitzero"`
}

type fileDiff struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

func newReview(fetched library.Fetched, warnings []string) *review {
	r := &review{Library: fetched.Entry, Notes: fetched.Notes, Warnings: warnings}
	for _, bp := range fetched.Blueprints {
		item := reviewedBlueprint{Address: bp.Address(), Version: bp.Version, Description: bp.Description, Capabilities: bp.Capabilities, Requires: bp.Requires()}
		for _, entry := range bp.Contributions {
			if entry.Claims() {
				item.Topics = append(item.Topics, entry.Topic)
			}
		}
		for _, probe := range probes.Read(bp).Probes {
			item.Probes = append(item.Probes, probe.Name)
		}
		_, faults := bp.Documents(bp.Slug)
		if faults = slices.DeleteFunc(append(fetched.Bands.Check(bp), faults...), func(f diag.Fault) bool { return f.Warning }); len(faults) > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s cannot be applied; the first of its %d error(s) is %s", bp.Address(), len(faults), faults[0]))
		}
		r.Blueprints = append(r.Blueprints, item)
	}
	return r
}

// compare adds what changed since the library was last reviewed. Old is nil if the project no longer has those files.
func (r *review) compare(p *project.Project, entry library.Entry, old, latest *library.Library) {
	r.Previous = &entry
	for i, bp := range latest.Blueprints {
		r.compareBlueprint(&r.Blueprints[i], old, bp, p.Find(bp.Slug))
	}
	for _, member := range entry.Members {
		if latest.Find(member.Slug) != nil {
			continue
		}
		item := reviewedBlueprint{Address: entry.Prefix + ":" + member.Slug, Change: "removed"}
		if applied := p.Find(entry.Prefix + "-" + member.Slug); applied != nil {
			item.AppliedVersion = applied.Version
			r.Warnings = append(r.Warnings, applied.Slug+" is applied, and this version no longer has it; it will stay as it is, and get no updates")
		}
		r.Blueprints = append(r.Blueprints, item)
	}
	if old == nil {
		r.Warnings = append(r.Warnings, "the project does not have the files that were reviewed before, so their changes cannot be shown")
		return
	}
	r.Diffs = slices.Concat(diffs("", pick(old.Files, library.ChangelogFile), pick(latest.Files, library.ChangelogFile)), r.Diffs)
}

func (r *review) compareBlueprint(item *reviewedBlueprint, old *library.Library, bp *blueprint.Blueprint, applied *project.Applied) {
	if applied != nil {
		item.AppliedVersion = applied.Version
		if !applied.HasCopy() && applied.Version != bp.Version {
			r.Warnings = append(r.Warnings, "rcf-lite applied "+applied.Slug+"; update it before you move the library, so that rcf keeps the originals to merge your edits with")
		}
	}
	switch before := old.Find(bp.OwnSlug()); {
	case old == nil:
	case before == nil:
		// Its documents can be read with show before it is applied, but its code is trusted along with the rest.
		code := maps.Clone(bp.Files)
		maps.DeleteFunc(code, func(name string, _ []byte) bool { return blueprint.IsPage(name) || name == blueprint.DefinitionFile })
		for _, entry := range bp.Contributions {
			delete(code, entry.File())
		}
		item.Change, r.Diffs = "added", append(r.Diffs, diffs(bp.OwnSlug()+"/", nil, code)...)
	default:
		changes := diffs(bp.OwnSlug()+"/", before.Files, bp.Files)
		item.Change, item.PreviousVersion, r.Diffs = "changed", before.Version, append(r.Diffs, changes...)
		if changes == nil {
			item.Change = "unchanged"
		} else if before.Version == bp.Version {
			r.Warnings = append(r.Warnings, bp.Address()+" changed, but kept the version "+bp.Version+"; updating to it will need --force")
		}
	}
}

func pick(files blueprint.Files, name string) blueprint.Files {
	return blueprint.Files{name: files[name]}
}

func diffs(folder string, from, to blueprint.Files) (changed []fileDiff) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !blueprint.SameContent(name, from[name], to[name]) {
			drift := project.Drift{Path: folder + name, State: project.Outdated, From: from[name], To: to[name]}
			changed = append(changed, fileDiff{drift.Path, drift.Diff()})
		}
	}
	return changed
}

func (r *review) print(env *ui.Env) {
	env.Stdout.Markedf(ui.Bold, r.Library.Prefix, "%s", r.Library.DisplayName)
	for _, fact := range []struct {
		name string
		of   func(library.Entry) string
	}{
		{"version", func(e library.Entry) string { return e.Label }},
		{"publisher", func(e library.Entry) string {
			return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", e.Publisher.DisplayName, e.Publisher.ID, e.Publisher.Contact))
		}},
		{"source", func(e library.Entry) string { return e.Source }},
		{"pin", describePin},
		{"bands", func(e library.Entry) string { return e.Bands.String() }},
	} {
		env.Stdout.Linef("  %-10s %s", fact.name, fact.of(r.Library))
		if was := fact.of(*cmp.Or(r.Previous, &r.Library)); was != fact.of(r.Library) {
			env.Stdout.Markedf(ui.Yellow, "    was     ", "%s", was)
		}
	}
	env.Stdout.Block("  ", r.Notes)
	for _, item := range r.Blueprints {
		item.print(env)
	}
	for _, file := range r.Diffs {
		env.Stdout.Markedf(ui.Bold, "changed:", "%s", file.Path)
		env.Stdout.Diff(file.Diff)
	}
	for _, warning := range r.Warnings {
		env.Stdout.Markedf(ui.Yellow, "[warning]", "%s", warning)
	}
}

func (b reviewedBlueprint) print(env *ui.Env) {
	state := slices.DeleteFunc([]string{b.Version, b.Change}, func(word string) bool { return word == "" })
	if b.Change == "changed" {
		state[len(state)-1] += " from " + b.PreviousVersion
	}
	if b.AppliedVersion != "" {
		state = append(state, "applied at "+b.AppliedVersion)
	}
	env.Stdout.Markedf(ui.Bold, b.Address, "%s", strings.Join(state, ", "))
	if b.Change == "unchanged" {
		return
	}
	env.Stdout.Block("  ", b.Description)
	for i, items := range [][]string{b.Capabilities, b.Requires, b.Topics, b.Probes} {
		if items != nil {
			env.Stdout.Linef("  %-10s %s", []string{"provides", "requires", "decides", "probes"}[i], strings.Join(items, ", "))
		}
	}
}
