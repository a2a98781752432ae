package jsondoc

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A screen says yes or no for one of rcf's own schemas, far faster than the library can compile and run it.
// The library still checks whatever a screen rejects, and any schema that has a keyword not listed here.
type screen struct {
	Draft       string             `json:"$schema"`
	Title       string             `json:"title"`
	Description string             `json:"description"`
	Definitions map[string]*screen `json:"definitions"`
	Ref         string             `json:"$ref"`

	Type  typeNames `json:"type"`
	Enum  []string  `json:"enum"`
	Const *string   `json:"const"`
	AllOf []*screen `json:"allOf"`
	AnyOf []*screen `json:"anyOf"`
	Not   *screen   `json:"not"`
	If    *screen   `json:"if"`
	Then  *screen   `json:"then"`

	MinLength int      `json:"minLength"`
	Pattern   string   `json:"pattern"`
	Format    string   `json:"format"`
	Minimum   *float64 `json:"minimum"`
	Maximum   *float64 `json:"maximum"`

	MinItems   int                `json:"minItems"`
	Items      *screen            `json:"items"`
	Required   []string           `json:"required"`
	Properties map[string]*screen `json:"properties"`
	Additional *screen            `json:"additionalProperties"`

	rejectsAll bool
	target     *screen
	pattern    func() *regexp.Regexp
}

type typeNames []string

// UnmarshalJSON reads one name or a list.
func (t *typeNames) UnmarshalJSON(text []byte) error {
	if name, isString := AsString(text); isString {
		*t = typeNames{name}
		return nil
	}
	return json.Unmarshal(text, (*[]string)(t))
}

// UnmarshalJSONFrom reads the schemas true and false, and leaves an object to the default.
func (s *screen) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '{' {
		return errors.ErrUnsupported
	}
	var acceptsAll bool
	err := json.UnmarshalDecode(decoder, &acceptsAll)
	s.rejectsAll = !acceptsAll
	return err
}

// screen returns nil if the schema in a file cannot be screened. The caller holds the lock.
func (s *Schemas) screen(file string) *screen {
	if loaded, seen := s.screens[file]; seen {
		return loaded
	}
	s.screens[file] = nil
	text, err := fs.ReadFile(s.fsys, s.dir+"/"+file)
	root := &screen{}
	if err == nil && json.Unmarshal(text, root, json.RejectUnknownMembers(true)) == nil && strings.Contains(root.Draft, "draft-07") && s.link(root, root) {
		s.screens[file] = root
	}
	return s.screens[file]
}

// link resolves the references below a node, and reports whether it could.
func (s *Schemas) link(node, root *screen) bool {
	if node.Ref != "" {
		file, name, _ := strings.Cut(node.Ref, "#/definitions/")
		holder := root
		if file != "" {
			holder = s.screen(file)
		}
		if holder == nil || holder.Definitions[name] == nil {
			return false
		}
		node.target = holder.Definitions[name]
	}
	if node.Pattern != "" {
		node.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(node.Pattern) })
	}
	children := slices.Concat(node.AllOf, node.AnyOf, []*screen{node.Not, node.If, node.Then, node.Items, node.Additional})
	children = slices.AppendSeq(slices.AppendSeq(children, maps.Values(node.Properties)), maps.Values(node.Definitions))
	return (node.Format == "" || jsonschema.Formats[node.Format] != nil) &&
		!slices.ContainsFunc(children, func(child *screen) bool { return child != nil && !s.link(child, root) })
}

// accepts is true of every value for a nil screen, as for an absent keyword.
func (s *screen) accepts(value any) bool {
	switch {
	case s == nil:
		return true
	case s.target != nil:
		return s.target.accepts(value) // draft 7 ignores the keywords beside $ref
	}
	text, isText := value.(string)
	return !s.rejectsAll && s.acceptsAsItsType(value) &&
		(s.Enum == nil || isText && slices.Contains(s.Enum, text)) &&
		(s.Const == nil || isText && *s.Const == text) &&
		!slices.ContainsFunc(s.AllOf, func(part *screen) bool { return !part.accepts(value) }) &&
		(s.AnyOf == nil || slices.ContainsFunc(s.AnyOf, func(option *screen) bool { return option.accepts(value) })) &&
		(s.Not == nil || !s.Not.accepts(value)) &&
		(s.If == nil || !s.If.accepts(value) || s.Then.accepts(value))
}

func (s *screen) allows(jsonType string) bool {
	return s.Type == nil || slices.Contains(s.Type, jsonType)
}

func (s *screen) acceptsAsItsType(value any) bool {
	switch value := value.(type) {
	case string:
		return s.allows("string") && (len(value) >= utf8.UTFMax*s.MinLength || utf8.RuneCountInString(value) >= s.MinLength) &&
			(s.pattern == nil || s.pattern().MatchString(value)) && (s.Format == "" || jsonschema.Formats[s.Format](value))
	case float64:
		return (s.allows("number") || s.allows("integer") && value == math.Trunc(value)) &&
			(s.Minimum == nil || value >= *s.Minimum) && (s.Maximum == nil || value <= *s.Maximum)
	case bool:
		return s.allows("boolean")
	case []any:
		return s.allows("array") && len(value) >= s.MinItems && !slices.ContainsFunc(value, func(item any) bool { return !s.Items.accepts(item) })
	case map[string]any:
		return s.allows("object") && s.acceptsMembers(value)
	}
	return value == nil && s.allows("null")
}

func (s *screen) acceptsMembers(object map[string]any) bool {
	for _, name := range s.Required {
		if _, present := object[name]; !present {
			return false
		}
	}
	for name, member := range object {
		if !cmp.Or(s.Properties[name], s.Additional).accepts(member) {
			return false
		}
	}
	return true
}
