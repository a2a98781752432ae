package repair

import (
	"slices"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/project"
)

func TestMerge(t *testing.T) {
	raw := func(text string) jsondoc.Raw {
		if text == "" {
			return nil
		}
		return jsondoc.Raw(text)
	}
	for name, c := range map[string]struct{ base, ours, theirs, want, clashes string }{
		"without a base, what one side has stays": {"", `{"a":1}`, `{"b":2}`, `{"a":1,"b":2}`, ""},
		"without a base, a difference clashes":    {"", `{"a":1}`, `{"a":2}`, `{"a":1}`, "a"},
		"a deletion counts":                       {`{"a":1,"b":1}`, `{"b":1}`, `{"a":1,"b":2}`, `{"b":2}`, ""},
		"a deletion clashes with an edit":         {`{"a":1}`, `{}`, `{"a":2}`, `{}`, "a"},
		"an emptied list takes an addition": {
			`{"blueprints":[{"slug":"a"}]}`, `{}`, `{"blueprints":[{"slug":"a"},{"slug":"b"}]}`, `{"blueprints":[{"slug":"b"}]}`, "",
		},
		"rulings with one id on two topics": {
			"", `{"resolutions":[{"id":"1","topic":"a"}]}`, `{"resolutions":[{"id":"1","topic":"b"}]}`,
			`{"resolutions":[{"id":"1","topic":"a"},{"id":"1","topic":"b"}]}`, "",
		},
		"the same pin at two times": {"", `{"provider":"a","pinnedAt":"1"}`, `{"provider":"a","pinnedAt":"2"}`, `{"provider":"a","pinnedAt":"2"}`, ""},
		"two pins of a library are not mixed": {
			`{"x":{"sourceRef":"1","n":1}}`, `{"x":{"sourceRef":"2","n":1}}`, `{"x":{"sourceRef":"3","n":3}}`, `{"x":{"sourceRef":"2","n":1}}`, "x",
		},
		"two commands are not mixed": {`{"subject":["a"]}`, `{"subject":["a","b"]}`, `{"subject":["a","c"]}`, `{"subject":["a","b"]}`, "subject"},
		"two sign-offs are not mixed": {
			`{"signOffs":[{"id":"a","by":1,"reason":1}]}`, `{"signOffs":[{"id":"a","by":2,"reason":1}]}`, `{"signOffs":[{"id":"a","by":1,"reason":2}]}`,
			`{"signOffs":[{"id":"a","by":2,"reason":1}]}`, "signOffs[a]",
		},
		"two new waivers": {`{}`, `{"waivers":[{"probe":"a"}]}`, `{"waivers":[{"probe":"b"}]}`, `{"waivers":[{"probe":"a"},{"probe":"b"}]}`, ""},
		"two waivers of one probe": {
			`{}`, `{"waivers":[{"probe":"a","reason":1}]}`, `{"waivers":[{"probe":"a","reason":2},{"probe":"a","target":"b"}]}`,
			`{"waivers":[{"probe":"a","reason":1},{"probe":"a","target":"b"}]}`, "waivers[a].reason",
		},
		"edits of different waivers": {
			`{"waivers":[{"probe":"a","n":1},{"probe":"b"}]}`, `{"waivers":[{"probe":"a","n":2},{"probe":"b"}]}`, `{"waivers":[{"probe":"a","n":1,"m":1}]}`,
			`{"waivers":[{"probe":"a","n":2,"m":1}]}`, "",
		},
		"two edits of one waiver": {`{"waivers":[{"n":1}]}`, `{"waivers":[{"n":2}]}`, `{"waivers":[{"n":3}]}`, `{"waivers":[{"n":2}]}`, "waivers"},
	} {
		var m merger
		got := m.value("", "", raw(c.base), raw(c.ours), raw(c.theirs))
		var clashes []string
		for _, clash := range m.clashes {
			clashes = append(clashes, string(clash.Field))
		}
		if string(got) != c.want || strings.Join(clashes, " ") != c.clashes {
			t.Errorf("%s: got %s with clashes %q", name, got, clashes)
		}
	}
}

func TestSplitConflicts(t *testing.T) {
	// Spaces stand for line ends.
	for text, want := range map[string]string{
		"a <<<<<<< b ======= c >>>>>>> d":                                       "a b d|a c d|",
		"a <<<<<<< b ||||||| x ======= c >>>>>>> d":                             "a b d|a c d|a x d",
		"<<<<<<< b ||||||| x ======= c >>>>>>> <<<<<<< d ======= >>>>>>>":       "b d|c|",
		"<<<<<<< b ||||||| <<<<<<<<< x ========= y >>>>>>>>> ======= c >>>>>>>": "b|c|<<<<<<<<< x ========= y >>>>>>>>>",
		"<<<<<<<<<<<< b ============ c >>>>>>>>>>>>":                            "b|c|",
		"a <<<<<<< b ======= c":                                                 "f:2:1: this conflict has no end",
		"<<<<<<< b <<<<<<< c":                                                   "f:3:1: this conflict marker is out of order",
	} {
		sides, err := splitConflicts("f", []byte(strings.ReplaceAll(text+" ", " ", "\n")))
		var parts []string
		for _, side := range [][]byte{sides.Ours, sides.Theirs, sides.Base} {
			parts = append(parts, strings.Join(strings.Fields(string(side)), " "))
		}
		got := strings.Join(parts, "|")
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRenumberRulings(t *testing.T) {
	manifest := &project.Manifest{Resolutions: []project.Resolution{{ID: "res-2026-01-01-001"}, {ID: "res-2026-01-01-001"}, {ID: "res-2026-01-01-002"}}}
	new(repairer).renumberRulings(manifest)
	var ids []string
	for _, resolution := range manifest.Resolutions {
		ids = append(ids, resolution.ID)
	}
	if want := []string{"res-2026-01-01-001", "res-2026-01-01-003", "res-2026-01-01-002"}; !slices.Equal(ids, want) {
		t.Errorf("got %v", ids)
	}
}
