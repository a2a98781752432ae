package jsondoc

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rcf/rcf/internal/base/diag"
)

// Raw is the text of one JSON value.
type Raw = jsontext.Value

// A Member is one key of an Object.
type Member struct {
	Name  string
	Value Raw
}

// An Object is a JSON object that keeps its key order and its values' spelling.
type Object []Member

// AsObject splits a value into its members, if it is an object.
func AsObject(value Raw) (Object, bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, false
	}
	object := Object{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		name := token.String()
		member, err := decoder.ReadValue()
		if err != nil {
			return nil, false
		}
		object = append(object, Member{name, member.Clone()})
	}
	return object, true
}

// AsArray splits a value into its items, if it is an array.
func AsArray(value Raw) ([]Raw, bool) {
	var items []Raw
	return items, value.Kind() == '[' && json.Unmarshal(value, &items) == nil
}

// AsString unquotes a value, if it is a string.
func AsString(value Raw) (string, bool) {
	text, err := jsontext.AppendUnquote(nil, bytes.TrimSpace(value))
	return string(text), err == nil
}

// Get returns a member's value, or nil.
func (o Object) Get(name string) Raw {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// Set replaces a member in its place, or appends it.
func (o *Object) Set(name string, value any) {
	member := Member{name, Compact(value)}
	if i := o.index(name); i >= 0 {
		(*o)[i] = member
	} else {
		*o = append(*o, member)
	}
}

// Delete removes a member.
func (o *Object) Delete(name string) {
	*o = slices.DeleteFunc(*o, func(m Member) bool { return m.Name == name })
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
}

// MarshalJSONTo writes the members in order.
func (o Object) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, member := range o {
		if err := encoder.WriteToken(jsontext.String(member.Name)); err != nil {
			return err
		}
		if err := encoder.WriteValue(member.Value); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}

// Format encodes a file as rcf-lite does: two-space indent and a final newline.
func Format(value any) []byte {
	return append(marshal(value, jsontext.WithIndent("  ")), '\n')
}

// Compact encodes a value on one line.
func Compact(value any) Raw { return marshal(value) }

func marshal(value any, options ...json.Options) []byte {
	options = append(options, json.Deterministic(true), jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	text, err := json.Marshal(value, options...)
	if err != nil {
		panic(fmt.Sprintf("jsondoc: %T has no JSON form: %v", value, err))
	}
	// A file name or an argument may hold any bytes, and JSON may not.
	return bytes.ToValidUTF8(text, []byte("\uFFFD"))
}

// Canonical spells a value so that equal values have equal text. Text that is not JSON is returned as it is.
func Canonical(value Raw) string {
	canonical := value.Clone()
	if canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil {
		return string(value)
	}
	return string(canonical)
}

// Equal reports whether two values differ at most in layout and key order.
func Equal(a, b Raw) bool {
	return bytes.Equal(a, b) || Canonical(a) == Canonical(b)
}

// ReplaceStrings passes each string value of a JSON text, with its JSON pointer,
// through replace, which returns "" to leave it. Every other byte is kept. It stops at a syntax error.
func ReplaceStrings(text []byte, replace func(pointer func() string, value []byte) string) []byte {
	var edited, value []byte
	copied := 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	pointer := func() string { return string(decoder.StackPointer()) }
	for {
		container, position := decoder.StackIndex(decoder.StackDepth())
		isKey := container == '{' && position%2 == 0
		if isKey || decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			break
		}
		end := int(decoder.InputOffset())
		start := end - len(quoted)
		value, _ = jsontext.AppendUnquote(value[:0], quoted) // the decoder has checked it
		if replaced := replace(pointer, value); replaced != "" && replaced != string(value) {
			if edited == nil {
				edited = make([]byte, 0, len(text)+len(text)/16)
			}
			edited = append(append(edited, text[copied:start]...), Compact(replaced)...)
			copied = end
		}
	}
	if edited == nil {
		return text
	}
	return append(edited, text[copied:]...)
}

// EachString visits every string in a parsed value, in a stable order.
func EachString(value any, field diag.Field, visit func(diag.Field, string)) {
	switch value := value.(type) {
	case string:
		visit(field, value)
	case []any:
		for i, item := range value {
			EachString(item, field.Index(i), visit)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			EachString(value[name], field.Key(name), visit)
		}
	}
}

// Update returns a stored object with the changes that were made to its decoded
// form. Keys that T does not model, or that did not change, stay as they are.
func Update[T any](stored Raw, changed T) Raw {
	object, isObject := AsObject(stored)
	if !isObject {
		return Compact(changed)
	}
	var original T
	Doc{Text: stored}.Decode(&original)
	before, _ := AsObject(Compact(original))
	after, _ := AsObject(Compact(changed))
	for _, member := range before {
		if after.Get(member.Name) == nil {
			object.Delete(member.Name)
		}
	}
	for _, member := range after {
		if !bytes.Equal(member.Value, before.Get(member.Name)) {
			object.Set(member.Name, member.Value)
		}
	}
	return Compact(object)
}
