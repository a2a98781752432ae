package blueprint

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// DefinitionFile is the file that makes a folder a blueprint.
const DefinitionFile = "blueprint.json"

// A Definition is the content of blueprint.json.
type Definition struct {
	Slug           string           `json:"slug"`
	Version        string           `json:"version"`
	Description    string           `json:"description,omitzero"`
	Category       string           `json:"category,omitzero"`
	Capabilities   []string         `json:"capabilities,omitzero"`
	Gate           *Gate            `json:"requiresAppliedCapabilities,omitzero"`
	Limits         map[string]Limit `json:"limits,omitzero"`
	Roles          []string         `json:"providesRoles,omitzero"`
	Companions     []Companion      `json:"suggestedCompanions,omitzero"`
	StandardsTrace []Standard       `json:"standardsTrace,omitzero"`
	Elicits        []Elicit         `json:"elicits,omitzero"`
	Contributions  []Contribution   `json:"contributions"`
	// RunsOnReference means that a project with this blueprint runs on rcf's own job runner.
	RunsOnReference bool `json:"runsOnReference,omitzero"`

	// Library is the prefix that [Definition.InLibrary] put before the slug.
	Library string `json:"-"`
}

// A Gate keeps a blueprint out of a project that has none of its capabilities.
type Gate struct {
	Capabilities []string `json:"capabilities"`
	// Flag, without its dashes, opens the gate.
	Flag string `json:"allowSkipFlag"`
	// Tag starts the refusal message.
	Tag string `json:"refusalMessageId"`
}

// MetBy reports whether these capabilities satisfy the gate. No gate is always met.
func (g *Gate) MetBy(capabilities []string) bool {
	return g == nil || overlap(g.Capabilities, capabilities)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// A Limit is a provider's ceiling: a number, or the answer to one of its elicits.
type Limit struct {
	Value  int64
	Answer string
}

type limitByAnswer struct {
	Answer string `json:"answer"`
}

// UnmarshalJSON reads either form.
func (l *Limit) UnmarshalJSON(text []byte) error {
	if jsondoc.Raw(text).Kind() != '{' {
		var number float64
		err := json.Unmarshal(text, &number)
		l.Value = int64(number)
		return err
	}
	var form limitByAnswer
	err := json.Unmarshal(text, &form)
	l.Answer = form.Answer
	return err
}

// MarshalJSON writes the form that was read.
func (l Limit) MarshalJSON() ([]byte, error) {
	if l.Answer != "" {
		return json.Marshal(limitByAnswer{l.Answer})
	}
	return json.Marshal(l.Value)
}

// A Companion is a role that some other blueprint should fill.
type Companion struct {
	Role   string `json:"role"`
	Reason string `json:"reason"`
}

// A Standard is an outside standard that a blueprint's decisions trace to.
type Standard struct {
	ID      string `json:"id"`
	Version string `json:"version"`
}

// A Contribution is one document that a blueprint brings.
type Contribution struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Path is relative to contributions/ in a blueprint, and to the root in a manifest.
	Path        string `json:"path"`
	Scope       string `json:"scope,omitzero"`
	Topic       string `json:"topic,omitzero"`
	TraceClause string `json:"standardsTraceClause,omitzero"`
}

// File is the path of a blueprint's contribution within the blueprint.
func (c Contribution) File() string { return contributionFile(c.Path) }

// Claims reports whether the contribution is a global decision.
func (c Contribution) Claims() bool { return c.Scope == "global" && c.Kind == ADR }

// Requires lists the capabilities of which the blueprint's gate needs one.
func (d *Definition) Requires() []string {
	if d.Gate == nil {
		return nil
	}
	return d.Gate.Capabilities
}

// Wants lists the capabilities that the blueprint's gate and parameters depend on.
func (d *Definition) Wants() []string {
	wanted := slices.Clone(d.Requires())
	for _, elicit := range d.Elicits {
		wanted = append(wanted, elicit.When.Capabilities...)
		for _, capability := range elicit.OptionRequires {
			wanted = append(wanted, capability)
		}
	}
	return wanted
}

// Provides reports whether the blueprint gives any of these capabilities.
func (d *Definition) Provides(capabilities ...string) bool {
	return overlap(d.Capabilities, capabilities)
}

// ParseDefinition reads blueprint.json without checking it. The document that it
// returns has versions and paths in their plain spelling.
func ParseDefinition(raw []byte) (Definition, jsondoc.Doc, diag.Faults) {
	var definition Definition
	doc, faults := jsondoc.ParseTidied(DefinitionFile, raw, func(pointer, value string) string {
		switch {
		case pointer == "/version":
			return CleanVersion(value)
		case strings.HasPrefix(pointer, "/contributions/") && strings.HasSuffix(pointer, "/path"):
			return CleanPath(value)
		}
		return value
	})
	if faults == nil {
		doc.Decode(&definition)
	}
	return definition, doc, faults
}
