package merge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

func merge(base, ours, theirs jsondoc.Raw, sides Sides) (jsondoc.Raw, []Clash) {
	result := Document("US-1", "", base, ours, theirs, sides)
	return result.Text, result.Clashes
}

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct{ base, ours, theirs, want string }{
		"key order follows the project's": {`{"a":1,"b":1}`, `{"b":2,"a":1}`, `{"a":1,"b":1,"c":1}`, `{"b":2,"c":1,"a":1}`},
		"lists of words merge as sets":    {`["a","b"]`, `["a","b","ours"]`, `["b","theirs"]`, `["b","ours","theirs"]`},
		"items are matched by name":       {`[{"name":"a","x":1,"y":1}]`, `[{"name":"a","x":2,"y":1}]`, `[{"name":"a","x":1,"y":2}]`, `[{"name":"a","x":2,"y":2}]`},
		"the later version and time win": {
			`{"version":"1.0.0","updatedAt":"2026-01-01T00:00:00Z"}`, `{"version":"1.10.0","updatedAt":"2026-02-01T00:00:00Z"}`,
			`{"version":"1.9.0","updatedAt":"2026-03-01T00:00:00Z"}`, `{"version":"1.10.0","updatedAt":"2026-03-01T00:00:00Z"}`,
		},
		"large numbers keep their digits":       {`{"a":1}`, `{"a":1,"n":9007199254740993}`, `{"a":2}`, `{"a":2,"n":9007199254740993}`},
		"a deletion against a rename clashes":   {`["a","pci","z"]`, `["a","z"]`, `["a","pci-dss","z"]`, ""},
		"a rename against a deletion clashes":   {`["a","pci","z"]`, `["a","cards","z"]`, `["a","z"]`, ""},
		"a renamed word that moves clashes":     {`["pci","z"]`, `["z"]`, `["z","pci-dss"]`, ""},
		"a new id on a deleted item clashes":    {`[{"id":"a","x":1}]`, `[]`, `[{"id":"b","x":1}]`, ""},
		"a new name on a deleted item clashes":  {`[{"name":"a","x":1}]`, `[]`, `[{"name":"b","x":2}]`, ""},
		"both delete, and one adds elsewhere":   {`["pci","z"]`, `["z"]`, `["z","gdpr"]`, `["z","gdpr"]`},
		"both delete, and one adds a criterion": {`[{"id":"a","x":1}]`, `[]`, `[{"id":"b","x":2}]`, `[{"id":"b","x":2}]`},
		"both rename alike":                     {`["pci"]`, `["pci-dss","a"]`, `["pci-dss"]`, `["pci-dss","a"]`},
		"one word reworded twice clashes":       {`["a"]`, `["ours"]`, `["theirs"]`, ""},
		"an edit of what is dropped clashes":    {`[{"id":"a","x":1}]`, `[{"id":"a","x":2}]`, `[]`, ""},
		"one new id, twice, clashes":            {`[]`, `[{"id":"a","x":1}]`, `[{"id":"a","x":2}]`, ""},
	} {
		merged, clashes := merge(jsondoc.Raw(c.base), jsondoc.Raw(c.ours), jsondoc.Raw(c.theirs), Sides{})
		if (clashes != nil) != (c.want == "") || clashes == nil && string(merged) != c.want {
			t.Errorf("%s: got %s with clashes %v, want %q", name, merged, clashes, c.want)
		}
	}
}

// cells model a story as its leaves: fields of its own, of a nested object, and of each criterion.
type cells map[[2]string]int

var places = func() (all [][2]string) {
	for _, holder := range []string{"", "nested", "AC-1", "AC-2", "AC-3"} {
		all = append(all, [2]string{holder, "x"}, [2]string{holder, "y"})
	}
	return all
}()

// changed returns the cells with a few set, added or deleted. Zero is an absent field.
func (c cells) changed(random *rand.Rand) cells {
	next := maps.Clone(c)
	for range random.IntN(5) {
		next[places[random.IntN(len(places))]] = random.IntN(4)
	}
	return next
}

func (c cells) story(order []int) jsondoc.Raw {
	fields := func(holder string) (object jsondoc.Object) {
		for _, name := range []string{"x", "y"} {
			if value := c[[2]string{holder, name}]; value != 0 {
				object.Set(name, value)
			}
		}
		return object
	}
	story, criteria := fields(""), []jsondoc.Object{}
	for _, i := range order {
		id := fmt.Sprintf("AC-%d", i+1)
		criteria = append(criteria, append(fields(id), jsondoc.Member{Name: "id", Value: jsondoc.Compact(id)}))
	}
	story.Set("nested", fields("nested"))
	story.Set("acceptanceCriteria", criteria)
	return jsondoc.Compact(story)
}

// want merges the cells one by one, and counts those that both sides changed differently.
func want(base, ours, theirs, winner cells) (merged cells, clashes int) {
	merged = cells{}
	for _, place := range places {
		switch b, o, t := base[place], ours[place], theirs[place]; {
		case o == b:
			merged[place] = t
		case t == b || t == o:
			merged[place] = o
		default:
			merged[place], clashes = winner[place], clashes+1
		}
	}
	return merged, clashes
}

func TestMergeAgreesWithAModel(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		base := cells{}.changed(random).changed(random)
		ours, theirs := base.changed(random), base.changed(random)
		// Whichever side moves the criteria about, its order holds and every edit finds its criterion.
		inOrder, shuffled := []int{0, 1, 2}, random.Perm(3)
		orders := [][]int{inOrder, shuffled}
		b, o, th := base.story(inOrder), ours.story(orders[seed%2]), theirs.story(orders[1-seed%2])

		for _, side := range []struct {
			sides  Sides
			winner cells
		}{{Sides{}, ours}, {Sides{Ours: []string{Everything}}, ours}, {Sides{Theirs: []string{"us-1"}}, theirs}} {
			wanted, wantClashes := want(base, ours, theirs, side.winner)
			if side.sides.Ours != nil || side.sides.Theirs != nil {
				wantClashes = 0
			}
			if merged, clashes := merge(b, o, th, side.sides); len(clashes) != wantClashes || !jsondoc.Equal(merged, wanted.story(shuffled)) {
				t.Fatalf("seed %d, %v\nbase   %s\nours   %s\ntheirs %s\ngot    %s, %d clashes\nwant   %s, %d clashes",
					seed, side.sides, b, o, th, merged, len(clashes), wanted.story(shuffled), wantClashes)
			}
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add([]byte(`{"a":[{"id":"x"},{"id":"y","b":1}]}`), []byte(`{"a":[{"id":"y","b":2}],"c":[1]}`), []byte(`{"a":[{"id":"z"}],"c":[2]}`))
	f.Fuzz(func(t *testing.T, base, ours, theirs []byte) {
		if slices.ContainsFunc([][]byte{base, ours, theirs}, func(text []byte) bool {
			doc, faults := jsondoc.Parse("", text)
			return faults != nil || len(doc.Text) != len(text) || !jsondoc.Raw(text).IsValid()
		}) {
			return
		}
		merged, clashes := merge(base, ours, theirs, Sides{})
		if _, swapped := merge(base, theirs, ours, Sides{}); !merged.IsValid() || len(swapped) != len(clashes) {
			t.Fatalf("got %s, with %d clashes one way and %d the other", merged, len(clashes), len(swapped))
		}
		if kept, _ := merge(base, ours, base, Sides{}); !jsondoc.Equal(kept, ours) {
			t.Fatalf("an unchanged version changed %s to %s", ours, kept)
		}
	})
}
