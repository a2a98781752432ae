package merge

import (
	"maps"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// withRenames finds the items that this side renamed and the other deleted, and gives them their old keys.
// The merge then sees an edit against a deletion, which is a conflict, instead of a new item.
func (k keyed) withRenames(base, other keyed, identity string) keyed {
	added := slices.DeleteFunc(k.only(base, false), func(key string) bool { return other.values[key] != nil })
	deleted := slices.DeleteFunc(base.only(k, false), func(key string) bool { return other.values[key] != nil })
	if len(added) == 0 || len(deleted) == 0 {
		return k
	}
	oldPlaces, newPlaces := base.places(k), k.places(base, other)
	byPlace, byContent := map[string][]string{}, map[string][]string{}
	for _, key := range added {
		content := contentOf(k.values[key], identity)
		byPlace[newPlaces[key]], byContent[content] = append(byPlace[newPlaces[key]], key), append(byContent[content], key)
	}
	renamed, oldKeys := keyed{slices.Clone(k.keys), maps.Clone(k.values)}, map[string]string{}
	for _, old := range deleted {
		var candidates [][]string
		if identity != "" {
			candidates = append(candidates, byContent[contentOf(base.values[old], identity)])
		}
		// A new id where an old one was is a new item. A new name or word there may be the old one, reworded.
		if identity != "id" {
			const mostComparisons = 10_000
			if len(added)*len(deleted) <= mostComparisons {
				candidates = append(candidates, slices.DeleteFunc(slices.Clone(added), func(key string) bool { return !resembles(key, old) }))
			}
			candidates = append(candidates, byPlace[oldPlaces[old]])
		}
		for _, keys := range candidates {
			if i := slices.IndexFunc(keys, func(key string) bool { return oldKeys[key] == "" }); i >= 0 {
				oldKeys[keys[i]], renamed.values[old] = old, k.values[keys[i]]
				delete(renamed.values, keys[i])
				break
			}
		}
	}
	for i, key := range renamed.keys {
		if oldKeys[key] != "" {
			renamed.keys[i] = oldKeys[key]
		}
	}
	return renamed
}

// places maps each key to the nearest one before it that one of the others has too.
func (k keyed) places(others ...keyed) map[string]string {
	places, previous := map[string]string{}, ""
	for _, key := range k.keys {
		if places[key] = previous; slices.ContainsFunc(others, func(other keyed) bool { return other.values[key] != nil }) {
			previous = key
		}
	}
	return places
}

// contentOf returns an item without the key that identifies it.
func contentOf(item jsondoc.Raw, identity string) string {
	object, _ := jsondoc.AsObject(item)
	object.Delete(identity)
	return jsondoc.Canonical(jsondoc.Compact(object))
}

func resembles(a, b string) bool {
	a, b = strings.ToLower(strings.Trim(a, `"`)), strings.ToLower(strings.Trim(b, `"`))
	const shortestWord = 3
	return min(len(a), len(b)) >= shortestWord && (strings.Contains(a, b) || strings.Contains(b, a) || diag.Nearest(a, []string{b}) != "")
}
