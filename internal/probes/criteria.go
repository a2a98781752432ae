package probes

import (
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Criterion is an acceptance criterion, as the project's story has it.
type Criterion struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Given       string `json:"given,omitzero"`
	When        string `json:"when,omitzero"`
	Then        string `json:"then,omitzero"`
	// Added is set if the project added it to one of the blueprint's stories.
	Added bool `json:"added,omitzero"`
	// Original is the blueprint's text, if the project has changed that. It is what the probes check.
	Original string `json:"original,omitzero"`
}

// Scenario is its given, when and then as one sentence, or "".
func (c Criterion) Scenario() string {
	var clauses []string
	for _, clause := range [][2]string{{"given", c.Given}, {"when", c.When}, {"then", c.Then}} {
		if clause[1] != "" {
			clauses = append(clauses, clause[0]+" "+clause[1])
		}
	}
	return strings.Join(clauses, ", ")
}

// Text is all that it says, with its spacing tidied.
func (c Criterion) Text() string {
	text := c.Description
	if scenario := c.Scenario(); scenario != "" {
		text += " (" + scenario + ")"
	}
	return strings.Join(strings.Fields(text), " ")
}

// useStories replaces the blueprint's criteria with those in the project's copies of its stories.
// One that the project has deleted stays, since the blueprint still asks for it.
func (s *Suite) useStories(p *project.Project, applied *project.Applied) {
	for _, entry := range applied.Contributions {
		if entry.Kind != blueprint.US {
			continue
		}
		var story struct {
			Criteria []Criterion `json:"acceptanceCriteria"`
		}
		raw, err := jsondoc.ReadFile(p.Files, entry.Path)
		text := jsondoc.Text(raw)
		if err == nil && !jsondoc.Raw(text).IsValid() {
			s.BrokenStories = append(s.BrokenStories, entry.Path)
		}
		jsondoc.Doc{Text: text}.Decode(&story)
		next := len(s.Criteria)
		for _, own := range story.Criteria {
			at := slices.IndexFunc(s.Criteria, func(c Criterion) bool { return c.ID == own.ID })
			if own.Added, own.Original = at < 0, ""; own.Added {
				s.Criteria, next = slices.Insert(s.Criteria, next, own), next+1
				continue
			}
			if original := s.Criteria[at]; original.Text() != own.Text() {
				own.Original = original.Text()
			}
			s.Criteria[at], next = own, at+1
		}
	}
}
