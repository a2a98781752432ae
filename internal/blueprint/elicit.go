package blueprint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// An ElicitKind is how an answer is recorded. Numbers and objects are stored as JSON text in a string.
type ElicitKind string

// The kinds of elicit.
const (
	Enum    ElicitKind = "enum"
	String  ElicitKind = "string"
	Boolean ElicitKind = "boolean"
)

// An Elicit is a parameter that a blueprint asks for.
type Elicit struct {
	ID      string     `json:"id"`
	Prompt  string     `json:"prompt"`
	Kind    ElicitKind `json:"kind"`
	Options []string   `json:"options,omitzero"`
	Default *Answer    `json:"default,omitzero"`
	When    struct {
		Capabilities []string `json:"requiresCapability"`
	} `json:"when,omitzero"`
	ProvidesCapability string            `json:"providesCapability,omitzero"`
	Schema             jsondoc.Raw       `json:"schema,omitzero"`
	Ceilings           []Ceiling         `json:"ceilings,omitzero"`
	ReservedOptions    map[string]string `json:"reservedOptions,omitzero"`
	OptionRequires     map[string]string `json:"optionRequires,omitzero"`
}

// A Ceiling caps an answer, or one field of it, at a limit of the applied provider.
type Ceiling struct {
	Limit string `json:"limit"`
	Field string `json:"field,omitzero"`
}

// An Answer is a recorded parameter: a string, or a boolean written as "true" or "false".
type Answer struct {
	Text   string
	IsBool bool
}

// Answers maps elicit ids to their answers.
type Answers map[string]Answer

// MarshalJSON writes a JSON string or boolean.
func (a Answer) MarshalJSON() ([]byte, error) {
	if a.IsBool {
		return []byte(a.Text), nil
	}
	return jsondoc.Compact(a.Text), nil
}

// UnmarshalJSON reads a JSON string or boolean.
func (a *Answer) UnmarshalJSON(text []byte) error {
	if kind := jsondoc.Raw(text).Kind(); kind == 't' || kind == 'f' {
		*a = Answer{Text: strconv.FormatBool(kind == 't'), IsBool: true}
		return nil
	}
	return json.Unmarshal(text, &a.Text)
}

// Number reads the answer, or one field of it, as a number.
func (a Answer) Number(field string) (float64, bool) {
	value := jsondoc.Raw(a.Text)
	if field != "" {
		object, _ := jsondoc.AsObject(value)
		value = object.Get(field)
	}
	var number float64
	return number, value.Kind() == '0' && json.Unmarshal(value, &number) == nil
}

// A Problem says why an answer is refused, and what to do instead.
type Problem struct{ Message, Fix string }

// Matches reports whether name is this elicit's id, in kebab case or camel case.
func (e Elicit) Matches(name string) bool {
	return name == e.ID || name == camelCase(e.ID)
}

func camelCase(kebab string) string {
	words := strings.Split(kebab, "-")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// Applies reports whether the elicit is asked in a project with these capabilities.
func (e Elicit) Applies(capabilities []string) bool {
	return e.When.Capabilities == nil || overlap(e.When.Capabilities, capabilities)
}

// Read turns typed text into an answer, checking all that does not depend on the project.
func (e Elicit) Read(text string) (Answer, *Problem) {
	text = strings.TrimSpace(text)
	switch e.Kind {
	case Boolean:
		switch strings.ToLower(text) {
		case "y", "yes", "true", "1":
			return Answer{Text: "true", IsBool: true}, nil
		case "n", "no", "false", "0":
			return Answer{Text: "false", IsBool: true}, nil
		}
		return Answer{}, &Problem{fmt.Sprintf("%q is not yes or no", text), "use true or false"}
	case Enum:
		fix := "use one of " + strings.Join(e.Options, ", ")
		if reason, reserved := e.ReservedOptions[text]; reserved {
			return Answer{}, &Problem{fmt.Sprintf("%q is reserved: %s", text, strings.TrimSuffix(reason, ".")), fix}
		}
		if !slices.Contains(e.Options, text) {
			return Answer{}, &Problem{fmt.Sprintf("%q is not an option", text), fix}
		}
	case String:
		if e.Schema != nil {
			return e.readBySchema(text)
		}
	}
	return Answer{Text: text}, nil
}

func (e Elicit) readBySchema(text string) (Answer, *Problem) {
	schema, err := jsondoc.Compile(e.Schema)
	if err != nil {
		return Answer{}, &Problem{"its schema is not usable: " + err.Error(), "correct the blueprint"}
	}
	doc := jsondoc.Doc{Value: text}
	if !schema.Accepts("string") {
		var faults diag.Faults
		if doc, faults = jsondoc.Parse("", []byte(text)); faults != nil {
			fix := "write a JSON number, object or array"
			if e.Default != nil {
				fix = "write a value such as " + e.Default.Text
			}
			message := jsondoc.Excerpt(jsondoc.Compact(text)) + " is not a JSON value"
			if strings.ContainsAny(text, "{[") {
				message += " (" + faults[0].Message + ")"
			}
			return Answer{}, &Problem{message, fix}
		}
		text = plainJSON(doc.Text)
	}
	faults := schema.Check(doc)
	if len(faults) == 0 {
		return Answer{Text: text}, nil
	}
	var messages []string
	for _, fault := range faults {
		messages = append(messages, strings.TrimPrefix(string(fault.Field)+": ", ": ")+fault.Message)
	}
	return Answer{}, &Problem{strings.Join(messages, ", and "), faults[0].Fix}
}

// plainJSON drops spaces and spells 6e4 or 60000.0 as 60000, so that whoever reads an answer gets one form.
func plainJSON(text jsondoc.Raw) string {
	text = text.Clone()
	_ = text.Compact(jsontext.CanonicalizeRawFloats(true)) // it has been parsed
	return string(text)
}
