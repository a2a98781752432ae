// Package merge joins a project's edits of a document with a new version's, field by field.
//
//	result := merge.Document(id, path, base, ours, theirs, merge.Sides{})
package merge

import (
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// Everything selects every clash.
const Everything = "all"

// Sides chooses who wins a clash. Each selector is [Everything], a document's id, or ID:FIELD.
// The most specific one that matches counts.
type Sides struct{ Ours, Theirs []string }

// Overlap returns a selector that both sides have, or "".
func (s Sides) Overlap() string {
	if i := slices.IndexFunc(s.Ours, func(selector string) bool { return slices.Contains(s.Theirs, selector) }); i >= 0 {
		return s.Ours[i]
	}
	return ""
}

// Check refuses a selector that matches none of the contested fields, so that a typo cannot give one to the other side.
func (s Sides) Check(contested []Clash) error {
	for _, selector := range slices.Concat(s.Ours, s.Theirs) {
		matches := func(c Clash) bool { return reach([]string{selector}, c.ID, c.Field) > 0 }
		if len(contested) == 0 || slices.ContainsFunc(contested, matches) {
			continue
		}
		names := make([]string, len(contested))
		for i, clash := range contested {
			names[i] = clash.ID + ":" + string(clash.Field)
		}
		return diag.Inputf("%q does not match a field that both sides changed; %s", selector, diag.Suggest(selector, names, "name one such as "+names[0]))
	}
	return nil
}

// reach says how closely the best of selectors matches a field, or 0 if none does.
func reach(selectors []string, id string, field diag.Field) int {
	best := 0
	for _, selector := range selectors {
		document, prefix, _ := strings.Cut(selector, ":")
		rest, isWithin := strings.CutPrefix(string(field), strings.TrimPrefix(prefix, "$."))
		switch {
		case selector == Everything:
			best = max(best, 1)
		case strings.EqualFold(document, id) && isWithin && (prefix == "" || rest == "" || rest[0] == '.' || rest[0] == '['):
			best = max(best, 2+len(field)-len(rest))
		}
	}
	return best
}

// A Clash is a field that both sides changed. A nil value is absent on that side.
type Clash struct {
	ID     string      `json:"id"`
	Path   string      `json:"path"`
	Field  diag.Field  `json:"field"`
	Base   jsondoc.Raw `json:"base,omitzero"`
	Ours   jsondoc.Raw `json:"ours,omitzero"`
	Theirs jsondoc.Raw `json:"theirs,omitzero"`
}

// A Result is a merged document.
type Result struct {
	Text jsondoc.Raw
	// Contested holds every field that both changed, and Clashes those that no side was chosen for.
	Contested, Clashes []Clash
	// DroppedEdit is set if the new version won a clash.
	DroppedEdit bool
}

// Document merges the project's text (ours) with a new version's (theirs). A clash with no winner keeps ours.
func Document(id, path string, base, ours, theirs jsondoc.Raw, sides Sides) Result {
	m := merger{id: id, path: path, sides: sides}
	text := m.value("", base, ours, theirs)
	m.Text = text
	return m.Result
}

// A merger works on one document. Throughout, a nil value is one that is absent.
type merger struct {
	id, path string
	sides    Sides
	Result
}

func equal(a, b jsondoc.Raw) bool { return (a == nil) == (b == nil) && jsondoc.Equal(a, b) }

func (m *merger) value(field diag.Field, base, ours, theirs jsondoc.Raw) jsondoc.Raw {
	switch {
	case equal(ours, theirs), equal(base, theirs):
		return ours
	case equal(base, ours):
		return theirs
	}
	if merged, ok := m.object(field, base, ours, theirs); ok {
		return merged
	}
	if merged, ok := m.array(field, base, ours, theirs); ok {
		return merged
	}
	if merged, ok := later(field, ours, theirs); ok {
		return merged
	}
	clash := Clash{m.id, m.path, field, base, ours, theirs}
	m.Contested = append(m.Contested, clash)
	switch forOurs, forTheirs := reach(m.sides.Ours, m.id, field), reach(m.sides.Theirs, m.id, field); {
	case forTheirs > forOurs:
		m.DroppedEdit = true
		return theirs
	case forTheirs == forOurs:
		m.Clashes = append(m.Clashes, clash)
	}
	return ours
}

// later resolves the two fields that every edit is expected to change.
func later(field diag.Field, ours, theirs jsondoc.Raw) (jsondoc.Raw, bool) {
	a, _ := jsondoc.AsString(ours)
	b, _ := jsondoc.AsString(theirs)
	var order int
	switch field {
	case "version":
		order = blueprint.CompareVersions(a, b)
	case "updatedAt":
		timeA, _ := time.Parse(time.RFC3339, a)
		timeB, _ := time.Parse(time.RFC3339, b)
		order = timeA.Compare(timeB)
	default:
		return nil, false
	}
	if order > 0 {
		return ours, true
	}
	return theirs, true
}

// A keyed value is an object or an array, as its members in order.
type keyed struct {
	keys   []string
	values map[string]jsondoc.Raw
}

// add reports whether the key is new.
func (k *keyed) add(key string, value jsondoc.Raw) bool {
	if k.values == nil {
		k.values = map[string]jsondoc.Raw{}
	}
	_, taken := k.values[key]
	k.keys, k.values[key] = append(k.keys, key), value
	return !taken
}

// only lists the keys that the other has too, or those that it has not.
func (k keyed) only(other keyed, shared bool) []string {
	return slices.DeleteFunc(slices.Clone(k.keys), func(key string) bool { return (other.values[key] != nil) != shared })
}

func (m *merger) object(field diag.Field, values ...jsondoc.Raw) (jsondoc.Raw, bool) {
	var sides [3]keyed
	for i, value := range values {
		object, isObject := jsondoc.AsObject(value)
		if !isObject {
			return nil, false
		}
		for _, member := range object {
			sides[i].add(member.Name, member.Value)
		}
	}
	return jsondoc.Compact(m.members(sides[0], sides[1], sides[2], field.Key)), true
}

// identities are the ways to tell an array's items apart, best first: by a key of theirs, or as plain values.
var identities = []string{"id", "name", ""}

func (m *merger) array(field diag.Field, base, ours, theirs jsondoc.Raw) (jsondoc.Raw, bool) {
	if base == nil {
		base = jsondoc.Raw("[]")
	}
	for _, identity := range identities {
		b, okBase := identify(base, identity)
		o, okOurs := identify(ours, identity)
		t, okTheirs := identify(theirs, identity)
		if !okBase || !okOurs || !okTheirs {
			continue
		}
		if identity == "" && bothReworded(b, o, t) {
			break
		}
		o, t = o.withRenames(b, t, identity), t.withRenames(b, o, identity)
		items := []jsondoc.Raw{}
		for _, member := range m.members(b, o, t, func(key string) diag.Field { return field + diag.Field("["+key+"]") }) {
			items = append(items, member.Value)
		}
		return jsondoc.Compact(items), true
	}
	return nil, false
}

// identify keys an array's items, if each has an identity of its own.
func identify(array jsondoc.Raw, identity string) (keyed, bool) {
	var items keyed
	values, ok := jsondoc.AsArray(array)
	for _, value := range values {
		key := jsondoc.Canonical(value)
		if identity != "" {
			object, _ := jsondoc.AsObject(value)
			key, _ = jsondoc.AsString(object.Get(identity))
		}
		if key == "" || !items.add(key, value) {
			return items, false
		}
	}
	return items, ok
}

// bothReworded reports whether both sides took out one plain value, and each put in something of its own.
// Keeping both would hide a clash as two items.
func bothReworded(base, ours, theirs keyed) bool {
	absentFrom := func(side keyed) func(string) bool { return func(key string) bool { return side.values[key] == nil } }
	return slices.ContainsFunc(base.only(ours, false), absentFrom(theirs)) &&
		slices.ContainsFunc(ours.only(base, false), absentFrom(theirs)) &&
		slices.ContainsFunc(theirs.only(base, false), absentFrom(ours))
}

func (m *merger) members(base, ours, theirs keyed, fieldOf func(key string) diag.Field) jsondoc.Object {
	leading, other := ours, theirs
	if slices.Equal(ours.only(base, true), base.only(ours, true)) {
		leading, other = theirs, ours // the project did not reorder, so the new version may
	}
	merged := jsondoc.Object{}
	for _, key := range interleave(leading, other) {
		if value := m.value(fieldOf(key), base.values[key], ours.values[key], theirs.values[key]); value != nil {
			merged = append(merged, jsondoc.Member{Name: key, Value: value})
		}
	}
	return merged
}

// interleave lists leading's keys, with each key that only other has after the one that it follows there.
func interleave(leading, other keyed) []string {
	var keys []string
	followers := map[string][]string{}
	anchor, isAnchored := "", false
	for _, key := range other.keys {
		switch {
		case leading.values[key] != nil:
			anchor, isAnchored = key, true
		case isAnchored:
			followers[anchor] = append(followers[anchor], key)
		default:
			keys = append(keys, key)
		}
	}
	for _, key := range leading.keys {
		keys = append(append(keys, key), followers[key]...)
	}
	return keys
}
