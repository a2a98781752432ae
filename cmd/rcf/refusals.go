package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// asRefusal gives a refused change its tag and its ways forward. Other errors pass through.
func (a *app) asRefusal(err error) error {
	if gate, ok := errors.AsType[*apply.GateError](err); ok {
		return a.gateRefusal(gate)
	}
	if conflict, ok := errors.AsType[*apply.ConflictError](err); ok {
		return a.conflictRefusal(conflict.Conflicts)
	}
	if version, ok := errors.AsType[*apply.VersionError](err); ok {
		return &refusalError{tag: "blueprint-version", message: version.Error(), ways: []way{{"to apply it all the same", a.again("--force")}}}
	}
	if edited, ok := errors.AsType[*apply.EditedError](err); ok {
		return &refusalError{
			tag: "blueprint-edited", message: edited.Error(), details: edited.Paths, evidence: edited.Paths,
			ways: []way{{"to see the edits", a.blueprintCommand("diff", edited.Slug)}, {"to go on, with a backup of them", a.again("--force")}},
		}
	}
	if merge, ok := errors.AsType[*apply.MergeError](err); ok {
		return a.mergeRefusal(merge)
	}
	if cited, ok := errors.AsType[*apply.CitedError](err); ok {
		refusal := &refusalError{tag: "blueprint-cited", message: cited.Error(), evidence: cited.Citations, ways: []way{{"take those references out, then", a.again()}}}
		for _, citation := range cited.Citations {
			refusal.details = append(refusal.details, fmt.Sprintf("%s references %s (%s: %s)", citation.Document, citation.ID, citation.Path, citation.Field.Path()))
		}
		return refusal
	}
	if needed, ok := errors.AsType[*apply.NeededError](err); ok {
		return a.neededRefusal(needed)
	}
	if breakage, ok := errors.AsType[*apply.BreakageError](err); ok {
		return &refusalError{
			tag: "blueprint-breakage", message: breakage.Error(), details: strings.Split(breakage.Faults.Error(), "\n"), evidence: breakage.Faults,
			ways: []way{{"change those documents, then", a.again()}},
		}
	}
	return err
}

func (a *app) blueprintCommand(words ...string) string {
	return a.command(slices.Concat([]string{"define", "blueprint"}, words)...)
}

// gateKind is rcf-lite's name for a gate's refusal in JSON.
const gateKind = "requiresAppliedCapabilities"

type gateEvidence struct {
	Slug         string   `json:"slug"`
	Capabilities []string `json:"capabilities"`
	Flag         string   `json:"flag"`
	Providers    []string `json:"providers"`
	Applied      []string `json:"applied"`
}

func (a *app) gateRefusal(e *apply.GateError) *refusalError {
	flag, capabilities := "--"+e.Gate.Flag, strings.Join(e.Gate.Capabilities, " or ")
	refusal := &refusalError{
		tag: e.Gate.Tag, kind: gateKind,
		message:  fmt.Sprintf("%s requires the capability %s, which no applied blueprint provides; apply one first, or pass %s", e.Slug, capabilities, flag),
		details:  []string{"applied: " + listOrNone(e.Applied), "providers on the shelf: " + listOrNone(e.Providers)},
		evidence: gateEvidence{e.Slug, e.Gate.Capabilities, e.Gate.Flag, e.Providers, e.Applied},
	}
	if e.Unknown != nil {
		refusal.details = append(refusal.details, "capabilities cannot be known, as the source is gone: "+listOrNone(e.Unknown))
	}
	for _, provider := range e.Providers {
		command := a.blueprintCommand("add", provider)
		if a.adding {
			command = a.again(provider)
		}
		refusal.ways = append(refusal.ways, way{"to apply " + provider + " too", command})
	}
	refusal.ways = append(refusal.ways, way{"to go on without one for now", a.again(flag)})
	return refusal
}

func listOrNone(items []string) string {
	if len(items) == 0 {
		return "(none)"
	}
	return strings.Join(items, ", ")
}

func (a *app) mergeRefusal(e *apply.MergeError) *refusalError {
	refusal := &refusalError{tag: "blueprint-merge-conflict", message: e.Error(), evidence: e.Clashes}
	show := func(value jsondoc.Raw) string {
		if value == nil {
			return "(deleted)"
		}
		return jsondoc.Excerpt(value)
	}
	for _, clash := range e.Clashes {
		refusal.details = append(refusal.details, clash.Path+": "+clash.Field.Path(), "  ours:   "+show(clash.Ours), "  theirs: "+show(clash.Theirs))
	}
	if first := e.Clashes[0]; len(e.Clashes) > 1 {
		refusal.ways = []way{{"to choose by document or by field", a.again("--theirs="+first.ID+":"+string(first.Field), "--ours")}}
	}
	refusal.ways = append(refusal.ways,
		way{"to take the new version's values, with a backup of yours", a.again("--theirs")},
		way{"to keep yours", a.again("--ours")})
	return refusal
}

func (a *app) neededRefusal(e *apply.NeededError) *refusalError {
	refusal := &refusalError{tag: "blueprint-needed", message: e.Error(), evidence: e.Dependants}
	var slugs, flags []string
	for _, dependant := range e.Dependants {
		detail := dependant.Slug + " needs " + strings.Join(dependant.Capabilities, " or ")
		slugs = append(slugs, dependant.Slug)
		if dependant.Answer == "" {
			flags = append(flags, "--"+dependant.Flag)
		} else {
			detail += " for its answer to " + dependant.Answer
		}
		refusal.details = append(refusal.details, detail)
	}
	refusal.ways = []way{{"to remove them first", a.blueprintCommand(append([]string{"remove"}, slices.Compact(slugs)...)...)}}
	for _, dependant := range e.Dependants {
		if dependant.Answer != "" {
			refusal.ways = append(refusal.ways, way{"to give " + dependant.Slug + " its default answer first", a.blueprintCommand("update", dependant.Slug, "--answer", dependant.Answer+"=")})
		}
	}
	if len(flags) == len(e.Dependants) {
		refusal.ways = append(refusal.ways, way{"to keep them, under their overrides", a.again(slices.Compact(flags)...)})
	}
	return refusal
}
