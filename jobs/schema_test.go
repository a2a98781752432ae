package jobs

import (
	"runtime"
	"strings"
	"testing"
)

func nested(depth int, inner string) string {
	return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
}

func TestAnyInputIsCheckedAtBoundedCost(t *testing.T) {
	const (
		tree    = `{"$ref": "#/$defs/t", "$defs": {"t": {"type": ["array", "string"], "items": {"$ref": "#/$defs/t"}}}}`
		forking = `{"allOf": [{"items": {"$ref": "#"}}, {"items": {"$ref": "#"}}]}`
	)
	for _, c := range []struct{ schema, input, want string }{
		{`{"maximum": 10}`, `1e-99999999`, "exponent"},
		{`{"type": "integer"}`, `1E99999999999999999999`, "exponent"},
		{`{"const": 1}`, strings.Repeat("9", 500), "characters"},
		{`{"maximum": 10}`, `5e-324`, ""},
		{tree, nested(199, strings.Repeat("1,", 45_000)+"1"), "expected array or string"},
		{tree, nested(199, `"a"`), ""},
		{tree, nested(201, `"a"`), "nested more than"},
		{forking, nested(150, ""), "too much work"},
		{`true`, `{"` + strings.Repeat("k", 5000) + `": 1}`, "path of keys"},
	} {
		schema, err := compileSchema([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err = schema.check([]byte(c.input))
		runtime.ReadMemStats(&after)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.30s against %s: got %.200v, want %q", c.input, c.schema, err, c.want)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > validationBudget {
			t.Errorf("%.30s against %s: allocated %d bytes", c.input, c.schema, allocated)
		}
	}
}

func TestGuardsChangeNoVerdict(t *testing.T) {
	for _, c := range []struct{ schema, good, bad string }{
		{`{"anyOf": [{"items": {"type": "string"}}, {"items": {"type": "number"}}]}`, `[1, 2]`, `[1, "a"]`},
		{`{"items": {"anyOf": [{"items": {"type": "string"}}, {"maxItems": 1}]}}`, `[[1], ["a", "b"]]`, `[["a", "b"], [1, 2]]`},
		{`{"contains": {"const": 3}}`, `[1, 2, 3]`, `[1, 2]`},
		{`{"not": {"$ref": "#/$defs/s"}, "$defs": {"s": {"items": {"type": "string"}}}}`, `["a", 1, "b"]`, `["a"]`},
		{`{"properties": {"a": {"properties": {"b": true}}}, "unevaluatedProperties": false}`, `{"a": {"b": 1}}`, `{"a": {"b": 1}, "b": 1}`},
		{`{"prefixItems": [{"type": "string"}], "unevaluatedItems": {"type": "number"}}`, `["a", 1]`, `["a", 1, "b"]`},
		{`{"$dynamicAnchor": "n", "type": "array", "items": {"$dynamicRef": "#n"}}`, `[[], [[]]]`, `[[], [1]]`},
		{`{"$ref": "http://json-schema.org/draft-07/schema#"}`, `{"type": "string"}`, `{"type": 1}`},
	} {
		schema, err := compileSchema([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		if bad, good := schema.check([]byte(c.bad)), schema.check([]byte(c.good)); bad == nil || good != nil {
			t.Errorf("%s: got %v for %s, and %v for %s", c.schema, good, c.good, bad, c.bad)
		}
	}
}

func TestSchemaRefusalsNameTheCause(t *testing.T) {
	for schema, want := range map[string]string{
		`{"pattern": "^(?!tmp-)"}`: "RE2",
		`{"pattern": "a{1,2000}"}`: "counts over 1000",
		`{"$schema": "http://json-schema.org/draft-04/schema#", "patternProperties": {"(?=a)": {}}}`: "RE2",
		`{"multipleOf": 1e-99999999}`: "exponent",
	} {
		if _, err := compileSchema([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}
