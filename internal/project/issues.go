package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
)

// An IssueKind is a family of things that can be wrong with a tree.
type IssueKind string

// rcf-lite's kinds, then those that are only ever warnings.
const (
	MissingFile     IssueKind = "missingFile"
	ParseFailure    IssueKind = "parseFailure"
	IOFailure       IssueKind = "ioFailure"
	Validation      IssueKind = "validation"
	BrokenReference IssueKind = "brokenReference"
	DuplicateID     IssueKind = "duplicateId"
	StaleCode       IssueKind = "staleCode"

	Override         IssueKind = "override"
	ContestedTopic   IssueKind = "contestedTopic"
	UnknownBlueprint IssueKind = "unknownBlueprint"
)

// An Issue is a fault in a tree.
type Issue struct {
	diag.Fault
	Kind IssueKind
	// ID is that of the document or blueprint at fault, and Path is its file in the project.
	ID, Path string
	// Cites is the id that a broken reference names, or that is defined twice.
	Cites string
	// Rival is the path of the other document that defines a duplicate id.
	Rival string
}

const ruleIO = "io"

func unreadable(file string, err error) Issue {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Issue{Kind: IOFailure, Path: file, Fault: diag.Fault{
		File: file, Rule: ruleIO, Message: "cannot be read: " + err.Error(), Fix: "make it readable, and keep it inside the project",
	}}
}

// AsIssues turns a single file's faults into issues.
func AsIssues(id, path string, faults diag.Faults) []Issue {
	issues := make([]Issue, len(faults))
	for i, fault := range faults {
		issues[i] = Issue{Fault: fault, Kind: Validation, ID: id, Path: path}
		switch fault.Rule {
		case diag.RuleSyntax, diag.RuleLimit:
			issues[i].Kind = ParseFailure
		case ruleIO:
			issues[i].Kind = IOFailure
		}
	}
	return issues
}

// Issues checks the tree, but not the code that it points at. Warnings are among the result.
func (p *Project) Issues() []Issue {
	docs := p.SortedDocuments()
	issues := slices.Concat(p.unreadable, AsIssues("", ManifestPath, p.Manifest.faults()), p.missingFiles())
	for _, doc := range docs {
		issues = append(issues, AsIssues(doc.ID, doc.Path, doc.Faults)...)
	}
	issues = slices.Concat(issues, crossCheck(docs), p.pinIssues(), p.topicIssues(), p.mergeIssues(), p.libraryIssues())
	for _, applied := range p.Applied {
		issues = append(issues, p.appliedIssues(applied)...)
	}
	slices.SortStableFunc(issues, func(a, b Issue) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Field, b.Field)) })
	return issues
}

func (p *Project) missingFiles() []Issue {
	var issues []Issue
	missing := func(id, path, fix string) {
		isUnreadable := func(issue Issue) bool { return strings.HasPrefix(path, issue.Path) }
		if p.Documents()[path] == nil && !slices.ContainsFunc(p.unreadable, isUnreadable) {
			issues = append(issues, Issue{Kind: MissingFile, ID: id, Path: path, Fault: diag.Fault{File: path, Message: "is missing", Fix: fix}})
		}
	}
	for _, root := range p.Manifest.Roots() {
		missing(root.ID, root.Path, "restore it, or correct its path in "+ManifestPath)
	}
	for _, applied := range p.Applied {
		for _, contribution := range applied.Contributions {
			if isDocumentPath(contribution.Path) {
				missing(contribution.ID, contribution.Path, "add "+applied.Slug+" again to restore it")
			}
		}
	}
	return issues
}

func (p *Project) appliedIssues(applied *Applied) []Issue {
	sidecar := SidecarPath(applied.Slug)
	issues := AsIssues(applied.Slug, sidecar, applied.SidecarFaults)
	report := func(kind IssueKind, file, message, fix string) {
		issues = append(issues, Issue{Kind: kind, ID: applied.Slug, Path: file, Fault: diag.Fault{
			File: file, Message: message, Fix: fix, Warning: kind != MissingFile,
		}})
	}
	restore := "add " + applied.Slug + " again to restore it"
	switch {
	case applied.HasCopy() && applied.Basis != OwnCopy:
		report(MissingFile, CopyPath(applied.Slug)+"/"+blueprint.DefinitionFile, "is missing or cannot be read", "run rcf define blueprint restore "+applied.Slug)
	case applied.Basis == NotFound:
		report(UnknownBlueprint, ManifestPath, fmt.Sprintf("the capabilities of %s are unknown: it is not at %s or on the shelf", applied.Slug, applied.Source),
			"add it again from its source")
	}
	if applied.HasCopy() && applied.Sidecar.Slug == "" && applied.SidecarFaults == nil {
		report(MissingFile, sidecar, "is missing", restore)
	}
	if gate := applied.Definition.Gate; p.Overridden(applied) {
		fix := "apply a blueprint that provides " + strings.Join(gate.Capabilities, " or ")
		if providers := p.Providers(gate.Capabilities...); providers != nil {
			fix += ": " + strings.Join(providers, ", ")
		}
		report(Override, sidecar, fmt.Sprintf("%s is still applied with the override --%s", applied.Slug, gate.Flag), fix)
	}
	return issues
}

func (p *Project) pinIssues() []Issue {
	issues := AsIssues("", PinsPath, p.Pins.Faults)
	for _, role := range slices.Sorted(maps.Keys(p.Pins.Roles)) {
		if provider := p.Pins.Roles[role].Provider; provider != "" && !p.CanFill(role, provider) {
			issues = append(issues, Issue{Kind: BrokenReference, Path: PinsPath, Cites: provider, Fault: diag.Fault{
				File: PinsPath, Field: diag.Field("roles").Key(role), Rule: "resolveTo:companion",
				Message: fmt.Sprintf("no applied, library or shelf blueprint named %q fills this role", provider), Fix: "apply it, or unset the pin",
			}})
		}
	}
	return issues
}

func (p *Project) topicIssues() []Issue {
	var issues []Issue
	for _, topic := range p.Topics() {
		if topic.Contested() {
			issues = append(issues, Issue{Kind: ContestedTopic, ID: topic.Name, Path: ManifestPath, Fault: diag.Fault{
				File: ManifestPath, Warning: true,
				Message: fmt.Sprintf("%s each decide %q, and no resolution says which to use", strings.Join(topic.Claimants(), " and "), topic.Name),
				Fix:     "supersede the topic, or add one of them again with --resolve",
			}})
		}
	}
	return issues
}
