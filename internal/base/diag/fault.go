package diag

import (
	"fmt"
	"slices"
	"strings"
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
