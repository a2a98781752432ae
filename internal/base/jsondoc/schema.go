package jsondoc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/rcf/rcf/internal/base/diag"
)

const schemaBase = "rcf:///"

// Schemas is a folder of JSON Schemas that may refer to each other by file
// name, and to nothing else. Each is compiled when it is first used.
type Schemas struct {
	// mu guards the compiler. Getting a compiled schema does not take it.
	mu       sync.Mutex
	compiler *jsonschema.Compiler
	compiled sync.Map
}

// NewSchemas serves the schemas in a folder of fsys.
func NewSchemas(fsys fs.FS, dir string) *Schemas {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat = true
	compiler.ExtractAnnotations = true
	compiler.LoadURL = func(location string) (io.ReadCloser, error) {
		name, ours := strings.CutPrefix(location, schemaBase)
		if !ours || fsys == nil {
			return nil, fmt.Errorf("a schema may not refer to %s", location)
		}
		return fsys.Open(dir + "/" + name)
	}
	return &Schemas{compiler: compiler}
}

// A Schema checks documents.
type Schema struct {
	set      *Schemas
	compiled *jsonschema.Schema
}

// Must returns a schema that is part of the program, and panics if it does not compile.
func (s *Schemas) Must(name string) Schema {
	compiled, err := s.at(schemaBase + name)
	if err != nil {
		panic(err)
	}
	return Schema{s, compiled}
}

// Compile compiles a user's schema, which may refer only to itself.
func Compile(text Raw) (Schema, error) {
	const location = schemaBase + "schema.json"
	set := NewSchemas(nil, "")
	if err := set.compiler.AddResource(location, bytes.NewReader(text)); err != nil {
		return Schema{}, err
	}
	compiled, err := set.at(location)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		leaf := leaves(invalid)[0]
		return Schema{}, fmt.Errorf("at %s: %s", cmp.Or(leaf.InstanceLocation, "/"), leaf.Message)
	}
	return Schema{set, compiled}, errors.Unwrap(err)
}

func (s *Schemas) at(location string) (*jsonschema.Schema, error) {
	if compiled, ok := s.compiled.Load(location); ok {
		return compiled.(*jsonschema.Schema), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	compiled, err := s.compiler.Compile(location)
	if err == nil {
		s.compiled.Store(location, compiled)
	}
	return compiled, err
}

// Accepts reports whether the schema names this JSON type among its own.
func (s Schema) Accepts(jsonType string) bool { return slices.Contains(s.compiled.Types, jsonType) }

// Check returns every way in which doc breaks the schema, in the order of their
// fields. A key that the schema does not know is a warning.
func (s Schema) Check(doc Doc) diag.Faults {
	err := s.compiled.Validate(doc.Value)
	if err == nil {
		return nil
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return diag.Faults{{File: doc.File, Message: err.Error(), Fix: "correct the schema"}}
	}
	var faults diag.Faults
	for _, leaf := range leaves(invalid) {
		cut := strings.LastIndexByte(leaf.AbsoluteKeywordLocation, '/')
		broken := breach{keyword: leaf.AbsoluteKeywordLocation[cut+1:], message: leaf.Message, schema: &jsonschema.Schema{}}
		if schema, err := s.set.at(leaf.AbsoluteKeywordLocation[:cut]); err == nil {
			broken.schema = schema
		}
		broken.field, broken.value = locate(doc.Value, leaf.InstanceLocation)
		for _, fault := range broken.faults() {
			fault.File, fault.Rule = doc.File, broken.keyword
			faults = append(faults, fault)
		}
	}
	slices.SortStableFunc(faults, func(a, b diag.Fault) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(faults)
}

// leaves flattens a tree of errors. Alternatives are kept whole, since their branches are confusing.
func leaves(err *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(err.Causes) == 0 || strings.HasSuffix(err.KeywordLocation, "/anyOf") || strings.HasSuffix(err.KeywordLocation, "/oneOf") {
		return []*jsonschema.ValidationError{err}
	}
	var all []*jsonschema.ValidationError
	for _, cause := range err.Causes {
		all = append(all, leaves(cause)...)
	}
	return all
}

// locate follows one of the validator's instance locations, which are URL-escaped JSON pointers.
func locate(value any, location string) (diag.Field, any) {
	var field diag.Field
	pointer, _ := url.PathUnescape(location)
	for token := range jsontext.Pointer(pointer).Tokens() {
		switch container := value.(type) {
		case map[string]any:
			field, value = field.Key(token), container[token]
		case []any:
			i, _ := strconv.Atoi(token)
			field, value = field.Index(i), container[i]
		}
	}
	return field, value
}

// A breach is one keyword that one value does not meet.
type breach struct {
	keyword, message string
	schema           *jsonschema.Schema
	field            diag.Field
	value            any
}

// faults describes a breach. A schema's description completes the sentence "use ...".
func (b breach) faults() diag.Faults {
	fault := diag.Fault{Field: b.field, Message: b.message, Fix: "correct the value"}
	switch b.keyword {
	case "required":
		return b.missingKeys()
	case "additionalProperties":
		return b.unknownKeys()
	case "enum", "const":
		fault.Message = Excerpt(Compact(b.value)) + " is not allowed"
		var allowed []string
		for _, option := range slices.Concat(b.schema.Enum, b.schema.Constant) {
			if number, isNumber := option.(json.Number); isNumber {
				option = Raw(number)
			}
			allowed = append(allowed, string(Compact(option)))
		}
		fault.Fix = "use " + strings.Join(allowed, " or ")
		return diag.Faults{fault}
	case "pattern", "format", "anyOf", "oneOf", "not":
		fault.Message = Excerpt(Compact(b.value)) + " is not valid here"
		if b.keyword == "pattern" {
			fault.Fix = fmt.Sprintf("make it match %s", b.schema.Pattern)
		}
	case "type":
		fault.Fix = "write it as a JSON " + strings.Join(b.schema.Types, " or ")
	case "minLength":
		if b.value == "" {
			return diag.Faults{{Field: b.field, Message: "is empty", Fix: "write some text"}}
		}
	case "minItems":
		fault.Fix = fmt.Sprintf("list at least %d", b.schema.MinItems)
	}
	if b.schema.Description != "" {
		fault.Fix = "use " + b.schema.Description
	}
	return diag.Faults{fault}
}

func (b breach) missingKeys() diag.Faults {
	object, _ := b.value.(map[string]any)
	var faults diag.Faults
	for _, name := range b.schema.Required {
		if _, present := object[name]; !present {
			faults = append(faults, diag.Fault{Field: b.field.Key(name), Message: "is missing", Fix: fmt.Sprintf("add %q", name)})
		}
	}
	return faults
}

func (b breach) unknownKeys() diag.Faults {
	object, _ := b.value.(map[string]any)
	known := slices.Collect(maps.Keys(b.schema.Properties))
	var faults diag.Faults
	for name := range object {
		if b.schema.Properties[name] == nil && !b.matchesPattern(name) {
			faults = append(faults, diag.Fault{
				Field: b.field.Key(name), Message: "unknown key", Warning: true,
				Fix: diag.Suggest(name, known, "check its spelling, or delete it"),
			})
		}
	}
	return faults
}

func (b breach) matchesPattern(name string) bool {
	for pattern := range b.schema.PatternProperties {
		if pattern.MatchString(name) {
			return true
		}
	}
	return false
}

// Excerpt shortens a value for a message.
func Excerpt(value Raw) string {
	const longest = 200
	text := string(Compact(value))
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
