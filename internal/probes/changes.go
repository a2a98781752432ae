package probes

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/project"
)

// noteChanges gives each probe the changed files of the copy that it depends on: its script, and every helper.
// A probe whose script is gone is kept, so that it fails.
func (s *Suite) noteChanges(changes []project.Drift) {
	var helpers []project.Drift
	for _, change := range changes {
		name, isScript := strings.CutSuffix(path.Base(change.Path), ".txtar")
		if !isScript || path.Dir(change.Path) != path.Join(project.CopyPath(s.Slug), Folder) {
			helpers = append(helpers, change)
			continue
		}
		if s.Find(name) == nil {
			s.Probes = append(s.Probes, &Probe{
				Suite: s, Name: name, Description: "The script is missing.", Anchors: []string{}, File: change.Path, script: &engine.Script{File: change.Path},
			})
		}
		probe := s.Find(name)
		probe.changes = append(probe.changes, change)
	}
	for _, probe := range s.Probes {
		probe.changes = append(probe.changes, helpers...)
	}
	slices.SortFunc(s.Probes, func(a, b *Probe) int { return cmp.Compare(a.Name, b.Name) })
}

// reportChanges fails a probe that is not the one that the blueprint brought.
func (p *Probe) reportChanges(report *result.Report) {
	states := map[project.State]string{
		project.Missing: "it is missing", project.Added: "it is not one of the blueprint's files",
		project.Unverified: "one of its files differs from the digest in " + project.SidecarPath(p.Suite.Slug),
	}
	if p.Suite.lacksDigest {
		states[project.Unverified] = "it cannot be checked, since " + project.SidecarPath(p.Suite.Slug) + " is missing or has no digest; get that back from git"
	}
	for _, change := range p.changes {
		report.AddFailure(result.Result{
			Target: change.Path,
			Fix:    fmt.Sprintf("run rcf define blueprint restore %s; or, to keep the change, add a waiver to %s with this path as its target", p.Suite.Slug, ConfigPath),
		}, result.Failure{
			Cause: result.Changed, Check: "the probe is not as the blueprint wrote it", Seen: cmp.Or(states[change.State], "it was edited"), File: change.Path,
		})
	}
}
