package define

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/cli/ui"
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

func conflictRefusal(env *ui.Env, added map[string]string, conflicts []apply.Conflict) *ui.Refusal {
	refusal := &ui.Refusal{Tag: "rcf", Kind: "conflict", Message: fmt.Sprintf("blueprint add refused: %d conflict(s)", len(conflicts))}
	var keepExisting, adoptIncoming []string
	for _, conflict := range conflicts {
		described := conflictJSON{"crossBlueprintOwnership", conflict.Topic, conflict.ID, conflict.Incoming, conflict.Existing, resolutions(env, asTyped(conflict, added))}
		heading := "conflict on id " + conflict.ID + ":"
		if conflict.Topic != "" {
			described.Kind, heading = "globalAdrTopic", "conflict on topic ("+conflict.Topic+"):"
			keepExisting = append(keepExisting, "--resolve", conflict.Topic+"="+conflict.Existing.Slug)
			adoptIncoming = append(adoptIncoming, "--resolve", conflict.Topic+"="+conflict.Incoming.Slug)
		}
		refusal.Conflicts = append(refusal.Conflicts, jsondoc.Compact(described))
		refusal.Details = slices.Concat(refusal.Details, []string{heading}, describeParty("existing", conflict.Existing), describeParty("incoming", conflict.Incoming))
	}

	first := asTyped(conflicts[0], added)
	if first.Existing.Applied {
		refusal.Ways = []ui.Way{ui.Try("to remove "+first.Existing.Slug+" before you try again", env.BlueprintCommand("remove", first.Existing.Slug))}
	} else {
		refusal.Ways = []ui.Way{ui.Try("to apply only one of them", addAlone(env, first.Existing))}
	}
	if slices.ContainsFunc(conflicts, func(c apply.Conflict) bool { return c.ID != "" }) {
		refusal.Details = append(refusal.Details, "--namespace changes the prefix of ids that the blueprint left unprefixed; only its author can change other ids")
		return refusal
	}
	if first.Existing.Applied {
		refusal.Ways = append(refusal.Ways, ui.Try("to replace both with your own decision before you try again", supersedeCommand(env, first)))
	}
	refusal.Ways = append(refusal.Ways,
		ui.Try("to apply both and use the incoming blueprint's decisions", env.Again(adoptIncoming...)),
		ui.Try("to apply both and keep the existing decisions", env.Again(keepExisting...)))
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

func resolutions(env *ui.Env, conflict apply.Conflict) []resolutionJSON {
	incoming, existing := conflict.Incoming.Slug, conflict.Existing.Slug
	adopt := resolutionJSON{"adoptIncoming", "Use " + incoming + " instead of " + existing + ".", []string{addAlone(env, conflict.Incoming)}}
	keep := resolutionJSON{"keepExisting", "Do not apply " + incoming + ".", []string{addAlone(env, conflict.Existing)}}
	if conflict.Existing.Applied {
		adopt.Commands, keep.Commands = []string{env.BlueprintCommand("remove", existing), env.Again()}, nil
	}
	if conflict.Topic == "" {
		return []resolutionJSON{adopt, keep}
	}
	return []resolutionJSON{
		adopt, keep,
		{"supersede", "Write a project decision that replaces both.", slices.Concat(keep.Commands, []string{supersedeCommand(env, conflict), env.Again()})},
		{"declareOnAdd", "Choose which decision to use: a blueprint's, or project:ADR-ID.", []string{env.Again("--resolve", conflict.Topic+"="+existing)}},
	}
}

func addAlone(env *ui.Env, party apply.Party) string {
	words := []string{"add", party.Source}
	if slices.Contains(env.Args, "--init") {
		words = append(words, "--init")
	}
	return env.BlueprintCommand(words...)
}

func supersedeCommand(env *ui.Env, conflict apply.Conflict) string {
	return env.BlueprintCommand("supersede", conflict.Topic, "--incoming", conflict.Incoming.Source)
}

// asTyped gives each party its source as the user typed it, which may differ from the recorded origin.
func asTyped(conflict apply.Conflict, added map[string]string) apply.Conflict {
	conflict.Incoming.Source = cmp.Or(added[conflict.Incoming.Slug], conflict.Incoming.Source)
	conflict.Existing.Source = cmp.Or(added[conflict.Existing.Slug], conflict.Existing.Source)
	return conflict
}
