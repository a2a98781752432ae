package jsondoc

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// samples has a value for each pattern and format in rcf's schemas, and some that fit none.
var samples = []any{
	nil, true, 0.0, 1.0, 1.5, 1e5, 1e300, []any{}, map[string]any{}, "", " ", "é", "a — b", "a#b#c", "my-name", "camelCase", "1.0.0", "v1.0.0",
	"2026-01-01T00:00:00Z", "2026-13-01T00:00:00Z", "res-2026-01-01-001", "PRD-001", "TAD-001", "BS-001", "REQ-001", "US-001", "TS-001",
	"EVAL-001", "TAC-001", "ADR-001", "FBS-001", "CN-001", "AC-101-1", "TC-001-a",
}

// generate makes a value that fits a screen, except for a random slip now and then.
func generate(s *screen, random *rand.Rand) any {
	switch {
	case s == nil || random.IntN(40) == 0:
		return samples[random.IntN(len(samples))]
	case s.target != nil:
		return generate(s.target, random)
	case s.AnyOf != nil || s.AllOf != nil:
		options := slices.Concat(s.AnyOf, s.AllOf)
		return generate(options[random.IntN(len(options))], random)
	case s.Const != nil:
		return *s.Const
	case s.Enum != nil:
		return s.Enum[random.IntN(len(s.Enum))]
	case slices.Contains(s.Type, "array"):
		items := []any{}
		for range s.MinItems + random.IntN(2) {
			items = append(items, generate(s.Items, random))
		}
		return items
	case slices.Contains(s.Type, "object"):
		object := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if slices.Contains(s.Required, name) && random.IntN(60) > 0 || random.IntN(5) == 0 {
				object[name] = generate(s.Properties[name], random)
			}
		}
		if s.Properties == nil || random.IntN(20) == 0 {
			object["other"] = generate(s.Additional, random)
		}
		return object
	}
	fitting := slices.DeleteFunc(slices.Clone(samples), func(value any) bool { return !s.accepts(value) })
	return append(fitting, nil)[random.IntN(max(1, len(fitting)))]
}

func TestScreensAgreeWithTheLibrary(t *testing.T) {
	folder := os.DirFS("../../blueprint")
	schemas := NewSchemas(folder, "schemas")
	files, _ := fs.ReadDir(folder, "schemas")
	for _, file := range files {
		schema := schemas.Must(file.Name())
		if schema.screen == nil {
			if isRare := strings.HasPrefix(file.Name(), "librar") || file.Name() == "companions.json"; !isRare {
				t.Errorf("%s has a keyword that makes it slow to check", file.Name())
			}
			continue
		}
		random, verdicts := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
		for range 600 {
			value := generate(schema.screen, random)
			isValid := schema.compiled().Validate(value) == nil
			if verdicts[isValid]++; schema.screen.accepts(value) != isValid {
				t.Fatalf("%s: the library says %t of %s", file.Name(), isValid, Compact(value))
			}
		}
		if file.Name() != "common.json" && (verdicts[true] < 10 || verdicts[false] < 10) {
			t.Errorf("%s: too few samples of one verdict: %v", file.Name(), verdicts)
		}
	}
	if len(files) == 0 {
		t.Error("found no schemas")
	}
}
