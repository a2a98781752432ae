package repair

import (
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// A Clash is a value that both sides changed. A nil value is absent on that side.
type Clash struct {
	Path   string      `json:"path"`
	Field  diag.Field  `json:"field"`
	Ours   jsondoc.Raw `json:"ours,omitzero"`
	Theirs jsondoc.Raw `json:"theirs,omitzero"`
}

// Summary returns the two values for a person. Of a ruling, a pin or a library, it returns only what was chosen.
func (c Clash) Summary() (ours, theirs string) {
	show := func(value jsondoc.Raw) string {
		if value == nil {
			return "(deleted)"
		}
		object, _ := jsondoc.AsObject(value)
		chosen := slices.DeleteFunc(object, func(member jsondoc.Member) bool { return !slices.Contains(decidingKeys, member.Name) })
		if len(chosen) > 0 && c.Ours != nil && c.Theirs != nil {
			return string(jsondoc.Compact(chosen))
		}
		return string(jsondoc.Compact(value))
	}
	return show(c.Ours), show(c.Theirs)
}

// A merger joins the two sides of one record file. A nil value is absent. Where the
// base is not known it is nil too, so whatever only one side has counts as added and stays.
type merger struct {
	file    string
	prefer  Side
	clashes []Clash
}

// identityKeys name the keys that tell the items of a list apart. Other lists use "id".
var identityKeys = map[string][]string{
	"blueprints": {"slug"}, "resolutions": {"topic"}, "supersedes": {"adrId"}, "libraries": {"libraryPrefix"}, "waivers": {"probe", "check", "target"},
}

// decidingKeys say what an item is about. If the sides clash on one, mixing their other keys would make no sense.
var decidingKeys = []string{"resolvedByAdrId", "provider", "sourceRef", "resolvedSha", "cachePath"}

// timeKeys say when rcf wrote an item, so they differ even if both sides did the same.
var timeKeys = []string{"appliedAt", "addedAt", "createdAt", "pinnedAt", "shaVerifiedAt"}

func equal(a, b jsondoc.Raw) bool { return (a == nil) == (b == nil) && jsondoc.Equal(a, b) }

func bothChanged(base, ours, theirs jsondoc.Raw) bool {
	return !equal(ours, theirs) && !equal(base, ours) && !equal(base, theirs)
}

// value merges the value of key, which is at field.
func (m *merger) value(field diag.Field, key string, base, ours, theirs jsondoc.Raw) jsondoc.Raw {
	if !bothChanged(base, ours, theirs) {
		if equal(base, ours) {
			return theirs
		}
		return ours
	}
	if merged, ok := m.object(field, base, ours, theirs); ok {
		return merged
	}
	if merged, ok := m.list(field, key, base, ours, theirs); ok {
		return merged
	}
	switch {
	case ours == nil || theirs == nil:
	case slices.Contains(timeKeys, key):
		return jsondoc.Raw(max(string(ours), string(theirs)))
	case key == "id" && strings.HasPrefix(string(field), "resolutions["):
		return ours // both made the same ruling, and nothing refers to its id
	}
	m.clashes = append(m.clashes, Clash{m.file, field, ours, theirs})
	if m.prefer == Theirs {
		return theirs
	}
	return ours
}

func (m *merger) object(field diag.Field, base, ours, theirs jsondoc.Raw) (jsondoc.Raw, bool) {
	b, _ := jsondoc.AsObject(base)
	o, oursOK := jsondoc.AsObject(ours)
	t, theirsOK := jsondoc.AsObject(theirs)
	// A sign-off is one person's statement, so it is never mixed with another.
	if !oursOK || !theirsOK || strings.HasPrefix(string(field), "signOffs[") || slices.ContainsFunc(decidingKeys, func(key string) bool { return bothChanged(b.Get(key), o.Get(key), t.Get(key)) }) {
		return nil, false
	}
	return jsondoc.Compact(m.members(b, o, t, func(key string) (diag.Field, string) { return field.Key(key), key })), true
}

func (m *merger) list(field diag.Field, key string, base, ours, theirs jsondoc.Raw) (jsondoc.Raw, bool) {
	var sides [3][]jsondoc.Raw
	for i, value := range []jsondoc.Raw{base, ours, theirs} {
		var isList bool
		// rcf drops the key of a list that becomes empty, so an absent list is an empty one.
		if sides[i], isList = jsondoc.AsArray(value); !isList && value != nil {
			return nil, false
		}
		// A list of plain values, such as a command, has an order that a merge could spoil.
		if key != "appliedCapabilities" && key != "standards" && slices.ContainsFunc(sides[i], func(item jsondoc.Raw) bool { return item.Kind() != '{' }) {
			return nil, false
		}
	}
	identity, known := identityKeys[key]
	if !known {
		identity = []string{"id"}
	}
	b, _ := keyed(sides[0], identity)
	o, oursOK := keyed(sides[1], identity)
	t, theirsOK := keyed(sides[2], identity)
	if !oursOK || !theirsOK {
		b, _ = keyed(sides[0], nil)
		o, _ = keyed(sides[1], nil)
		t, _ = keyed(sides[2], nil)
		if bothReplacedOne(b, o, t) {
			return nil, false
		}
	}
	var items []jsondoc.Raw
	for _, member := range m.members(b, o, t, func(id string) (diag.Field, string) { return field + diag.Field("["+id+"]"), "" }) {
		items = append(items, member.Value)
	}
	if items == nil && (ours == nil || theirs == nil) {
		return nil, true
	}
	return jsondoc.Compact(items), true
}

// keyed names each item by some of its keys, or by its whole value. It reports whether the names tell all items apart.
func keyed(items []jsondoc.Raw, identity []string) (named jsondoc.Object, distinct bool) {
	seen := map[string]bool{"": true}
	for _, item := range items {
		name := jsondoc.Canonical(item)
		if identity != nil {
			object, _ := jsondoc.AsObject(item)
			name = ""
			for _, key := range identity {
				name = strings.TrimSpace(name + " " + text(object, key))
			}
		}
		if !seen[name] {
			named, seen[name] = append(named, jsondoc.Member{Name: name, Value: item}), true
		}
	}
	return named, len(named) == len(items)
}

// bothReplacedOne notices two different edits of an item that has no identity, which would otherwise look like two new items.
func bothReplacedOne(base, ours, theirs jsondoc.Object) bool {
	onlyIn := func(side, a, b jsondoc.Object) bool {
		inA, inB := index(a), index(b)
		return slices.ContainsFunc(side, func(item jsondoc.Member) bool { return inA[item.Name] == nil && inB[item.Name] == nil })
	}
	return onlyIn(base, ours, theirs) && (onlyIn(ours, base, theirs) || onlyIn(theirs, base, ours))
}

func index(object jsondoc.Object) map[string]jsondoc.Raw {
	values := make(map[string]jsondoc.Raw, len(object))
	for _, member := range object {
		values[member.Name] = member.Value
	}
	return values
}

// members keeps our order, and puts what only they have at the end.
func (m *merger) members(base, ours, theirs jsondoc.Object, locate func(name string) (diag.Field, string)) jsondoc.Object {
	b, o, t := index(base), index(ours), index(theirs)
	onlyTheirs := slices.DeleteFunc(slices.Clone(theirs), func(member jsondoc.Member) bool { return o[member.Name] != nil })
	merged := jsondoc.Object{}
	for _, member := range slices.Concat(ours, onlyTheirs) {
		field, key := locate(member.Name)
		if member.Value = m.value(field, key, b[member.Name], o[member.Name], t[member.Name]); member.Value != nil {
			merged = append(merged, member)
		}
	}
	return merged
}
