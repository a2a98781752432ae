package jsondoc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Rules that are not JSON Schema keywords.
const (
	RuleSyntax = "syntax"
	RuleLimit  = "limit"
)

// A Fault is one thing wrong with a file.
type Fault struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
	Field   Field  `json:"field,omitzero"`
	Rule    string `json:"rule,omitzero"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitzero"`
	// Warning marks a fault that blocks nothing.
	Warning bool `json:"warning,omitzero"`
}

func (f Fault) String() string {
	place := f.File
	if f.Line > 0 {
		place += fmt.Sprintf(":%d:%d", f.Line, f.Column)
	}
	if f.Field != "" {
		place += ": " + f.Field.Path()
	}
	return place + ": " + f.Advice()
}

// Advice is the message and its fix, without the place.
func (f Fault) Advice() string {
	if f.Fix == "" {
		return f.Message
	}
	return f.Message + "; " + f.Fix
}

// Faults is every fault of some input. As an error it means that the input is bad.
type Faults []Fault

func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the faults as an error, or nil if they are only warnings.
func (fs Faults) Err() error {
	if slices.ContainsFunc(fs, func(f Fault) bool { return !f.Warning }) {
		return fs
	}
	return nil
}

// AsWarnings returns the faults as ones that block nothing.
func (fs Faults) AsWarnings() Faults {
	warnings := slices.Clone(fs)
	for i := range warnings {
		warnings[i].Warning = true
	}
	return warnings
}

// Under returns the faults with dir put before each file name.
func (fs Faults) Under(dir string) Faults {
	moved := slices.Clone(fs)
	for i := range moved {
		moved[i].File = strings.TrimSuffix(dir+"/"+moved[i].File, "/")
	}
	return moved
}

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

// Nearest returns the known word that word most likely misspells, or "".
func Nearest(word string, known []string) string {
	const longestName = 200
	if len(word) > longestName {
		return ""
	}
	best, limit := "", max(2, len(word)/4)+1
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < limit && distance < len(word) {
			best, limit = candidate, distance
		}
	}
	return best
}

// Suggest returns a fix for a word that is not among the known ones.
func Suggest(word string, known []string, otherwise string) string {
	if near := Nearest(word, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return otherwise
}
