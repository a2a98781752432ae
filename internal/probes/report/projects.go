package report

import (
	"cmp"
	"slices"
	"strings"
)

// A ProjectError says why one of several projects could not be checked.
type ProjectError struct{ Project, Message string }

// Include adds another project's summary to this one. folder is that project's, from this summary's.
// failure, if it is not empty, is why the project did not pass, where its reports do not show that.
func (s *Summary) Include(folder string, other Summary, failure string) {
	name := folder
	if folder == "." {
		name = cmp.Or(other.Project, folder)
	}
	if failure != "" {
		s.Errors = append(s.Errors, ProjectError{name, failure})
	}
	s.Git = cmp.Or(s.Git, other.Git)
	for _, b := range other.Blueprints {
		b.Project, b.Probes = name, slices.Clone(b.Probes)
		for i, probe := range b.Probes {
			b.Probes[i].ID, b.Probes[i].folder = name+": "+probe.ID, folder
		}
		s.Blueprints = append(s.Blueprints, b)
	}
}

// Title is the blueprint's slug, after its project if there are several.
func (b Blueprint) Title() string { return strings.TrimPrefix(b.Project+": "+b.Slug, ": ") }
