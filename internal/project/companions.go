package project

import (
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// PinsPath is the file of the project's chosen companions.
const PinsPath = "rcf/companions.json"

// Pins is rcf/companions.json.
type Pins struct {
	SchemaVersion int            `json:"schemaVersion"`
	Roles         map[string]Pin `json:"roles"`
	Faults        diag.Faults    `json:"-"`

	stored jsondoc.Raw
}

// A Pin chooses the blueprint that should fill a role.
type Pin struct {
	Provider string `json:"provider"`
	PinnedAt string `json:"pinnedAt"`
}

func (p *Project) readPins() Pins {
	pins := Pins{SchemaVersion: 1, Roles: map[string]Pin{}}
	raw, err := jsondoc.ReadFile(p.Files, PinsPath)
	if p.noteUnreadable(PinsPath, err); err != nil {
		return pins
	}
	var doc jsondoc.Doc
	if doc, pins.Faults = parseRecords(PinsPath, raw); pins.Faults == nil {
		doc.Decode(&pins)
		pins.stored, pins.Faults = doc.Text, blueprint.Schema("companions").Check(doc)
	}
	return pins
}

// Encode returns the file's text.
func (p Pins) Encode() []byte { return jsondoc.Format(jsondoc.Update(p.stored, p)) }

// CanFill reports whether the applied, library or shelf blueprint with this name fills the role.
func (p *Project) CanFill(role, name string) bool {
	if applied := p.Find(appliedSlug(name)); applied != nil {
		return applied.fills(role)
	}
	return slices.Contains(p.Shelf.Filling(role), name) || source.IsAddress(name) && slices.Contains(p.librariesFilling(role), name)
}

// appliedSlug returns the slug that a shelf slug or a library's PREFIX:SLUG has once it is applied.
func appliedSlug(name string) string { return strings.Replace(name, ":", "-", 1) }

func (p *Project) librariesFilling(role string) []string {
	return p.Libraries().Addresses(func(d *blueprint.Definition) bool { return slices.Contains(d.Roles, role) })
}

func (a *Applied) fills(role string) bool {
	if a.Basis == NotFound {
		// A role needs a global decision on its name, and the manifest still shows those.
		return slices.ContainsFunc(a.Contributions, func(c blueprint.Contribution) bool { return c.Topic == role })
	}
	return slices.Contains(a.Definition.Roles, role)
}

// A Suggestion is a companion role and the blueprint that fills it.
type Suggestion struct {
	Role   string `json:"role"`
	Reason string `json:"reason"`
	// Provider is nil if nothing does.
	Provider *string `json:"provider"`
	Origin   string  `json:"origin"`
	Notes    string  `json:"notes"`
	// Candidates is set if several libraries have a provider and none is pinned.
	Candidates []string `json:"candidates,omitzero"`
}

// Suggest finds a provider for each of a blueprint's companion roles. It applies none.
func (p *Project) Suggest(definition *blueprint.Definition) []Suggestion {
	suggestions := []Suggestion{}
	for _, companion := range definition.Companions {
		suggestion := Suggestion{Role: companion.Role, Reason: companion.Reason}
		var provider string
		if provider, suggestion.Origin, suggestion.Notes = p.fill(companion.Role); provider != "" {
			suggestion.Provider = &provider
		} else {
			suggestion.Candidates = p.librariesFilling(companion.Role)
		}
		suggestions = append(suggestions, suggestion)
	}
	return suggestions
}

func (p *Project) fill(role string) (provider, origin, notes string) {
	pinned := p.Pins.Roles[role].Provider
	if applied := p.Find(appliedSlug(pinned)); applied != nil && applied.fills(role) {
		return applied.Slug, "appliedProvider", "applied"
	}
	if i := slices.IndexFunc(p.Applied, func(a *Applied) bool { return a.fills(role) }); i >= 0 {
		return p.Applied[i].Slug, "appliedProvider", "applied"
	}
	switch inLibraries := p.librariesFilling(role); {
	case slices.Contains(inLibraries, pinned):
		return pinned, "pinnedLibrary", "pinned, not applied"
	case p.CanFill(role, pinned):
		return pinned, "pinnedShelf", "pinned, not applied"
	case len(inLibraries) == 1:
		return inLibraries[0], "registeredLibrary", "in a library, not applied"
	case len(inLibraries) > 1:
		return "", "ambiguousLibraries", "could be " + strings.Join(inLibraries, " or ") + "; pin one"
	}
	if shelved := p.Shelf.Filling(role); shelved != nil {
		return shelved[0], "shelfFallback", "on the shelf, not applied"
	}
	return "", "unresolved", "no applied, library or shelf blueprint fills this role"
}
