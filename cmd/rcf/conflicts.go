package main

import (
	"fmt"
	"slices"

	"github.com/rcf/rcf/internal/apply"
)

// conflictJSON is in rcf-lite's shape.
type conflictJSON struct {
	Kind        string           `json:"kind"`
	Topic       string           `json:"topic,omitzero"`
	ID          string           `json:"id,omitzero"`
	Incoming    apply.Party      `json:"incoming"`
	Existing    apply.Party      `json:"existing"`
	Resolutions []resolutionJSON `json:"resolutions"`
}

type resolutionJSON struct {
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Commands    []string `json:"commands"`
}

func (a *app) conflictRefusal(conflicts []apply.Conflict) *refusalError {
	refusal := &refusalError{tag: "rcf", kind: "conflict", message: fmt.Sprintf("blueprint add refused: %d conflict(s)", len(conflicts))}
	var keepExisting, adoptIncoming []string
	for _, conflict := range conflicts {
		described := conflictJSON{"crossBlueprintOwnership", conflict.Topic, conflict.ID, conflict.Incoming, conflict.Existing, a.resolutions(conflict)}
		heading := "conflict on id " + conflict.ID + ":"
		if conflict.Topic != "" {
			described.Kind, heading = "globalAdrTopic", "conflict on topic ("+conflict.Topic+"):"
			keepExisting = append(keepExisting, "--resolve", conflict.Topic+"="+conflict.Existing.Slug)
			adoptIncoming = append(adoptIncoming, "--resolve", conflict.Topic+"="+conflict.Incoming.Slug)
		}
		refusal.conflicts = append(refusal.conflicts, described)
		refusal.details = slices.Concat(refusal.details, []string{heading}, describeParty("existing", conflict.Existing), describeParty("incoming", conflict.Incoming))
	}

	first := conflicts[0]
	if first.Existing.Applied {
		refusal.ways = []way{{"to drop " + first.Existing.Slug + " before you try again", a.blueprintCommand("remove", first.Existing.Slug)}}
	} else {
		refusal.ways = []way{{"to apply only one of them", a.addAlone(first.Existing)}}
	}
	if slices.ContainsFunc(conflicts, func(c apply.Conflict) bool { return c.ID != "" }) {
		refusal.details = append(refusal.details, "--namespace moves a blueprint's bare document ids; any other id has to be changed by its author")
		return refusal
	}
	if first.Existing.Applied {
		refusal.ways = append(refusal.ways, way{"to overrule both with a decision of the project's own, before you try again", a.supersedeCommand(first)})
	}
	refusal.ways = append(refusal.ways,
		way{"to have both, and let the incoming decisions hold", a.again(adoptIncoming...)},
		way{"to have both, and let the existing decisions hold", a.again(keepExisting...)})
	return refusal
}

func describeParty(side string, party apply.Party) []string {
	lines := []string{fmt.Sprintf("  %s: %s, %s (%s)", side, party.Slug, party.ID, party.Path)}
	for _, text := range []string{party.Title, party.Decision} {
		if text != "" {
			lines = append(lines, "    "+text)
		}
	}
	return lines
}

func (a *app) resolutions(conflict apply.Conflict) []resolutionJSON {
	incoming, existing := conflict.Incoming.Slug, conflict.Existing.Slug
	adopt := resolutionJSON{"adoptIncoming", "Have " + incoming + " in place of " + existing + ".", []string{a.addAlone(conflict.Incoming)}}
	keep := resolutionJSON{"keepExisting", "Do without " + incoming + ".", []string{a.addAlone(conflict.Existing)}}
	if conflict.Existing.Applied {
		adopt.Commands, keep.Commands = []string{a.blueprintCommand("remove", existing), a.again()}, nil
	}
	if conflict.Topic == "" {
		return []resolutionJSON{adopt, keep}
	}
	return []resolutionJSON{
		adopt, keep,
		{"supersede", "Write a decision of the project's own that overrules both.", slices.Concat(keep.Commands, []string{a.supersedeCommand(conflict), a.again()})},
		{"declareOnAdd", "Name the decision that holds: a blueprint's, or project:ADR-ID.", []string{a.again("--resolve", conflict.Topic+"="+existing)}},
	}
}

func (a *app) addAlone(party apply.Party) string {
	words := []string{"add", a.typed(party)}
	if slices.Contains(a.args, "--init") {
		words = append(words, "--init")
	}
	return a.blueprintCommand(words...)
}

func (a *app) supersedeCommand(conflict apply.Conflict) string {
	return a.blueprintCommand("supersede", conflict.Topic, "--incoming", a.typed(conflict.Incoming))
}

// typed spells a blueprint's source as it was on the command line, which a recorded origin may not be.
func (a *app) typed(party apply.Party) string {
	if typed, ok := a.sources[party.Slug]; ok {
		return typed
	}
	return party.Source
}
