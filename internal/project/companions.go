package project

import (
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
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

// CanFill reports whether an applied or shelf blueprint with this slug fills the role.
func (p *Project) CanFill(role, slug string) bool {
	if applied := p.Find(slug); applied != nil {
		return applied.fills(role)
	}
	return slices.Contains(p.Shelf.Filling(role), slug)
}

func (a *Applied) fills(role string) bool {
	if a.Basis == NotFound {
		// A role needs a global decision on its name, and the manifest still shows those.
		return slices.ContainsFunc(a.Contributions, func(c blueprint.Contribution) bool { return c.Topic == role })
	}
	return slices.Contains(a.Definition.Roles, role)
}

// A Suggestion is a companion role and whatever fills it.
type Suggestion struct {
	Role   string `json:"role"`
	Reason string `json:"reason"`
	// Provider is nil if nothing does.
	Provider *string `json:"provider"`
	Origin   string  `json:"origin"`
	Notes    string  `json:"notes"`
}

// Suggest finds a provider for each of a blueprint's companion roles. It applies none.
func (p *Project) Suggest(definition *blueprint.Definition) []Suggestion {
	suggestions := []Suggestion{}
	for _, companion := range definition.Companions {
		suggestion := Suggestion{Role: companion.Role, Reason: companion.Reason}
		var provider string
		if provider, suggestion.Origin, suggestion.Notes = p.fill(companion.Role); provider != "" {
			suggestion.Provider = &provider
		}
		suggestions = append(suggestions, suggestion)
	}
	return suggestions
}

func (p *Project) fill(role string) (provider, origin, notes string) {
	pinned := p.Pins.Roles[role].Provider
	if applied := p.Find(pinned); applied != nil && applied.fills(role) {
		return pinned, "appliedProvider", "applied"
	}
	if i := slices.IndexFunc(p.Applied, func(a *Applied) bool { return a.fills(role) }); i >= 0 {
		return p.Applied[i].Slug, "appliedProvider", "applied"
	}
	if p.CanFill(role, pinned) {
		return pinned, "pinnedShelf", "pinned, not applied"
	}
	if shelved := p.Shelf.Filling(role); shelved != nil {
		return shelved[0], "shelfFallback", "on the shelf, not applied"
	}
	return "", "unresolved", "no applied or shelf blueprint fills this role"
}
