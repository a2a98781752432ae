package probes

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/project"
)

// A SignOff is a person's word that the project meets a criterion which no probe can check.
type SignOff struct {
	// ID is SLUG/CRITERION.
	ID     string `json:"id"`
	By     string `json:"by"`
	On     string `json:"on"`
	Reason string `json:"reason"`
	// Text is the criterion's when it was signed off. The sign-off lapses if that changes.
	Text string `json:"text"`
}

// FindCriterion looks up SLUG/CRITERION, or a criterion's id if only one applied blueprint has it.
func FindCriterion(p *project.Project, name string) (*Suite, Criterion, error) {
	var suite *Suite
	var found Criterion
	var known, matches []string
	for _, applied := range p.Applied {
		candidate, err := Open(p, applied)
		if err != nil {
			continue
		}
		for _, criterion := range candidate.Criteria {
			full := candidate.Slug + "/" + criterion.ID
			if known = append(known, full, criterion.ID); name == full || name == criterion.ID {
				suite, found, matches = candidate, criterion, append(matches, full)
			}
		}
	}
	switch {
	case matches == nil:
		return nil, found, diag.Inputf("no applied blueprint has the criterion %q; %s", name, diag.Suggest(name, known, "rcf probe report lists them"))
	case len(matches) > 1:
		return nil, found, diag.Inputf("several blueprints have the criterion %s; write %s", name, strings.Join(matches, " or "))
	}
	return suite, found, nil
}

// PlanSignOffs returns the change to probes.json that edit makes to its sign-offs. The rest of the file is kept.
func PlanSignOffs(p *project.Project, edit func([]SignOff) ([]SignOff, error)) (journal.Batch, error) {
	before, err := jsondoc.ReadFile(p.Files, ConfigPath)
	text := before
	if errors.Is(err, fs.ErrNotExist) {
		before, text = nil, []byte(`{"formatVersion": 1}`)
	} else if err != nil {
		return journal.Batch{}, err
	}
	config, faults := ParseConfig(text)
	if err := faults.Err(); err != nil {
		return journal.Batch{}, err
	}
	signOffs, err := edit(config.SignOffs)
	if err != nil {
		return journal.Batch{}, err
	}
	// In order, so that two branches seldom add theirs at the same place.
	slices.SortStableFunc(signOffs, func(a, b SignOff) int { return strings.Compare(a.ID, b.ID) })
	object, _ := jsondoc.AsObject(jsondoc.Text(text))
	if object.Set("signOffs", signOffs); len(signOffs) == 0 {
		object.Delete("signOffs")
	}
	return journal.Batch{Changes: []journal.Change{{Path: ConfigPath, Before: before, After: jsondoc.Format(object)}}}, nil
}
