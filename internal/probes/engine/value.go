package engine

import (
	"bytes"
	"encoding/json"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// A Value is JSON as jq holds it: nil, a bool, an int, a float64, a json.Number, a string, a []Value or an Object.
type Value = any

// An Object is a JSON object as jq holds it.
type Object = map[string]Value

// Encode returns a value's JSON.
func Encode(value Value) []byte {
	text, _ := gojq.Marshal(value) // it has a form for every value
	return text
}

// AsValue converts one of rcf's own Go values to jq's form. For what a subject sent, see [Trial.Decode].
func AsValue[T any](typed T) Value { return decode(jsondoc.Compact(typed)) }

// decode reads JSON that is known to be valid, or absent. Numbers keep their digits.
func decode(text []byte) (decoded Value) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded)
	return decoded
}

// Text returns a string as it is, and any other value as JSON.
func Text(value Value) string {
	if text, isText := value.(string); isText {
		return text
	}
	return string(Encode(value))
}

// List returns the items as a value for the state. It is never null, and appending to items does not change it.
func List(items []Value) Value {
	if items == nil {
		return []Value{}
	}
	return items[:len(items):len(items)]
}
