package diag

import (
	"strconv"
	"strings"
)

// A Field is a place in a JSON value, such as acceptanceCriteria[0].id.
// The empty Field is the whole value.
type Field string

func isPlainKey(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$-") == ""
}

// Key returns the field of a member.
func (f Field) Key(name string) Field {
	switch {
	case !isPlainKey(name):
		return f + Field("["+strconv.Quote(name)+"]")
	case f == "":
		return Field(name)
	}
	return f + "." + Field(name)
}

// Index returns the field of an array item.
func (f Field) Index(i int) Field { return f + Field("["+strconv.Itoa(i)+"]") }

// Path spells the field as a JSON path.
func (f Field) Path() string {
	if f == "" || f[0] == '[' {
		return "$" + string(f)
	}
	return "$." + string(f)
}
