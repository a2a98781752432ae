package apply

import (
	"regexp"
	"slices"
	"sync"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// An issueKey is what stays the same about an issue when a merge moves things around it.
type issueKey struct {
	kind                     project.IssueKind
	path, rule, field, cites string
}

var arrayIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+\]`) })

func keyOf(issue project.Issue) issueKey {
	if issue.Kind == project.DuplicateID {
		return issueKey{kind: issue.Kind, cites: blueprint.IDKey(issue.Cites)}
	}
	return issueKey{issue.Kind, issue.Path, issue.Rule, arrayIndex().ReplaceAllString(string(issue.Field), "[]"), issue.Cites}
}

// issues splits the issues after the change into old and new ones.
func (d *Draft) issues() (old, gained []project.Issue) {
	had := map[issueKey]int{}
	for _, issue := range d.before.Issues() {
		had[keyOf(issue)]++
	}
	for _, issue := range d.after.Issues() {
		if key := keyOf(issue); had[key] > 0 {
			had[key]--
			old = append(old, issue)
		} else {
			gained = append(gained, issue)
		}
	}
	return old, gained
}

// checkTree refuses a change that adds a fault. Faults that were there already are only reported.
func (d *Draft) checkTree() error {
	old, gained := d.issues()
	for _, issue := range old {
		if !issue.Warning {
			issue.Warning = true
			d.plan.Warnings = append(d.plan.Warnings, issue.Fault)
		}
	}
	var ofBlueprints, ofProject diag.Faults
	var conflicts []Conflict
	owners := sync.OnceValue(d.after.Owners)
	for _, issue := range gained {
		switch {
		case issue.Kind == project.ContestedTopic:
			d.plan.Warnings = append(d.plan.Warnings, issue.Fault)
		case issue.Warning, issue.Kind == project.UnrecordedBlueprint: // the second looks at the disk, which has not changed yet
		case issue.Kind == project.DuplicateID && owners()[issue.Path] != "" && owners()[issue.Rival] != "" && owners()[issue.Path] != owners()[issue.Rival]:
			conflicts = append(conflicts, d.idConflict(issue, owners()))
		case d.brought[issue.Path] || d.brought[issue.Rival]:
			ofBlueprints = append(ofBlueprints, issue.Fault)
		default:
			ofProject = append(ofProject, issue.Fault)
		}
	}
	switch {
	case ofBlueprints != nil:
		return ofBlueprints
	case conflicts != nil:
		return &ConflictError{conflicts}
	case ofProject != nil:
		return &BreakageError{ofProject}
	}
	return nil
}

// referenceFaults finds what is wrong across the documents of blueprints that
// cannot be applied anyway, so that their authors see every fault at once.
func (d *Draft) referenceFaults(arrivals []*arrival) diag.Faults {
	for _, in := range arrivals {
		for _, contribution := range in.documents {
			d.after.Documents()[contribution.Path], d.brought[contribution.Path] = contribution.Document, true
		}
	}
	var faults diag.Faults
	for _, issue := range d.after.Issues() {
		if d.brought[issue.Path] && (issue.Kind == project.BrokenReference || issue.Kind == project.DuplicateID) {
			faults = append(faults, issue.Fault)
		}
	}
	return faults
}

// withIDs adds a document's id, and those of its criteria, to a set.
func withIDs(ids map[string]bool, doc *blueprint.Document) {
	if doc != nil {
		ids[doc.ID] = true
		for _, item := range doc.Items {
			ids[item.ID] = true
		}
	}
}

// checkCitations refuses while a document, other than the exempt ones, names one of ids.
func (d *Draft) checkCitations(ids map[string]bool, exempt func(project.Citation) bool) error {
	if citations := slices.DeleteFunc(d.after.Citations(ids), exempt); len(citations) > 0 {
		return &CitedError{citations}
	}
	return nil
}
