// Package status says how an applied blueprint differs from what was applied, and from what its source has now.
//
//	s := status.Read(p, applied)      // under the project's lock
//	s.CheckSource(ctx, finder, false) // may use the network
//	fmt.Println(s.Summary())
package status

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Finding is a reason for status --check to fail.
type Finding string

// The findings.
const (
	// Edited and Missing are about the project's documents.
	Edited  Finding = "edited"
	Missing Finding = "missing"
	// Probes and Copy are about the files of the copy that the probes depend on, and its other files.
	Probes Finding = "probes"
	Copy   Finding = "copy"
	// Outdated means that update would change the blueprint, and Tag that update --to would.
	Outdated Finding = "outdated"
	Tag      Finding = "tag"
	// Unknown means that the source, or a document's original, could not be read.
	Unknown Finding = "unknown"
)

// Findings lists every kind of finding.
var Findings = []Finding{Edited, Missing, Probes, Copy, Outdated, Tag, Unknown}

// A Source says whether a blueprint's source was looked at.
type Source string

// The states of a source.
const (
	Checked     Source = "checked"
	NotChecked  Source = "notChecked"
	Unreachable Source = "unreachable"
)

// A Status describes one applied blueprint.
type Status struct {
	Slug    string `json:"slug"`
	Version string `json:"version"`
	// Available is the version that an update would bring.
	Available string          `json:"availableVersion,omitzero"`
	Pin       string          `json:"ref,omitzero"`
	Library   string          `json:"library,omitzero"`
	NewerTag  *apply.Tag      `json:"newerTag,omitzero"`
	Source    Source          `json:"source"`
	Override  string          `json:"override,omitzero"`
	Findings  []Finding       `json:"findings"`
	Documents []project.Drift `json:"documents"`
	Notes     []string        `json:"notes"`

	project *project.Project
	applied *project.Applied
}

// Read compares a blueprint's files with what was applied.
func Read(p *project.Project, applied *project.Applied) *Status {
	s := &Status{Slug: applied.Slug, Version: applied.Version, Pin: applied.Pin(), Library: applied.Library(), Source: NotChecked, Override: p.OverrideFlag(applied), project: p, applied: applied}
	s.Documents = p.Drift(applied)
	s.sumUp()
	return s
}

// CheckSource looks for a newer version. Offline, it skips a source that has to be fetched.
func (s *Status) CheckSource(ctx context.Context, sources apply.Sources, offline bool) {
	if offline && s.applied.Origin().Kind == project.FromGit {
		s.Notes = append(s.Notes, "its source was not fetched")
		return
	}
	if offline {
		sources = withoutTags{sources}
	}
	hadLoss := s.applied.Copy() != nil && !s.applied.Copy().IsRecoverable()
	upstream := apply.CheckUpstream(ctx, sources, s.applied)
	if s.Source, s.NewerTag = Checked, upstream.Tag; upstream.Unknown != "" {
		s.Source, s.Notes = Unreachable, append(s.Notes, upstream.Unknown)
	} else if hadLoss {
		s.recover(ctx, sources)
	}
	if offline && s.Library != "" && s.Source == Checked {
		s.Source, s.Notes = NotChecked, append(s.Notes, "its library's source was not checked")
	}
	if upstream.Newer != nil {
		s.addPending(upstream.Newer)
	}
	s.sumUp()
}

// withoutTags keeps a library's blueprint from looking beyond the project's cache.
type withoutTags struct{ apply.Sources }

func (withoutTags) NewerTag(context.Context, project.Origin) (string, error) { return "", nil }

// CompareWith is CheckSource for a given tag, branch or commit, even an older one.
func (s *Status) CompareWith(ctx context.Context, sources apply.Sources, ref string) error {
	source, err := apply.Follow(ctx, sources, s.applied, ref)
	if err != nil {
		return err
	}
	s.Source = Checked
	if c := s.applied.Copy(); c != nil && !c.IsRecoverable() {
		c.Recover(source.Files)
		s.recover(ctx, sources)
	}
	if source.Version != s.Version || s.applied.IsUpdate(source.Blueprint) {
		s.addPending(source.Blueprint)
	}
	s.sumUp()
	return nil
}

// recover compares again, with any lost originals that the source has.
func (s *Status) recover(ctx context.Context, sources apply.Sources) {
	s.applied.Copy().Recover(apply.FetchOriginal(ctx, sources, s.applied))
	s.Documents = s.project.Drift(s.applied)
}

func (s *Status) addPending(newer *blueprint.Blueprint) {
	s.Available, s.Documents = newer.Version, append(s.Documents, s.project.Pending(s.applied, newer)...)
}

func (s *Status) sumUp() {
	found := map[Finding]bool{Unknown: s.Source == Unreachable, Tag: s.NewerTag != nil && !s.NewerTag.Unchanged}
	for _, drift := range s.Documents {
		found[findingOf(drift)] = true
	}
	s.Findings = slices.DeleteFunc(slices.Clone(Findings), func(f Finding) bool { return !found[f] })
}

func findingOf(drift project.Drift) Finding {
	switch {
	case drift.State == project.Outdated:
		return Outdated
	case drift.Part == project.PartProbe:
		return Probes
	case drift.State == project.Added:
		return "" // a stray file does no harm
	case drift.Part == project.PartCopy:
		return Copy
	case drift.State == project.Unverified:
		return Unknown
	case drift.State == project.Missing:
		return Missing
	}
	return Edited
}

// Summary says all of it in one line.
func (s *Status) Summary() string {
	var parts []string
	counts := map[project.State]int{}
	for _, drift := range s.Documents {
		counts[drift.State]++
	}
	for _, state := range []project.State{project.Edited, project.Missing, project.Added, project.Outdated, project.Unverified} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	if s.Available == s.Version {
		parts = append(parts, "its source has different content with the same version number")
	} else if s.Available != "" {
		parts = append(parts, s.Available+" is available")
	}
	if tag := s.NewerTag; tag != nil && !tag.Unchanged {
		parts = append(parts, fmt.Sprintf("pinned to %s, and the tag %s is newer", s.Pin, tag.Name))
	}
	switch {
	case s.Source == Unreachable:
		parts = append(parts, "unknown whether it is up to date")
	case s.Source == NotChecked && parts == nil:
		parts = []string{"no local changes"}
	case parts == nil:
		parts = []string{"clean"}
	}
	if tag := s.NewerTag; tag != nil && tag.Unchanged {
		parts = append(parts, "and the same at the newer tag "+tag.Name)
	}
	if s.Override != "" {
		parts = append(parts, "applied with --"+s.Override)
	}
	return strings.Join(parts, ", ")
}

// Changelog returns the lines that the newer version adds to the blueprint's changelog, and the other changes.
func (s *Status) Changelog() (added string, others []project.Drift) {
	for _, drift := range s.Documents {
		if drift.State != project.Outdated || !blueprint.IsChangelog(strings.TrimPrefix(drift.Path, project.CopyPath(s.Slug)+"/")) {
			others = append(others, drift)
		} else if lines := drift.AddedLines(); lines != "" {
			added += lines
		} else {
			others = append(others, drift)
		}
	}
	return added, others
}
