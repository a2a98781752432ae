package blueprint

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// A ruleCheck collects the faults of blueprint.json that a schema cannot express.
type ruleCheck struct {
	*Blueprint
	faults diag.Faults
}

func (c *ruleCheck) fault(field diag.Field, message, fix string) {
	c.faults = append(c.faults, diag.Fault{File: DefinitionFile, Field: field, Rule: "definition", Message: message, Fix: fix})
}

func checkRules(bp *Blueprint) diag.Faults {
	check := ruleCheck{Blueprint: bp}
	check.contributions()
	check.elicits()
	for i, role := range bp.Roles {
		if !slices.ContainsFunc(bp.Contributions, func(c Contribution) bool { return c.Claims() && c.Topic == role }) {
			check.fault(diag.Field("providesRoles").Index(i), fmt.Sprintf("no decision is declared for the role %q", role),
				fmt.Sprintf(`give an ADR's entry "scope": "global" and "topic": %q`, role))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(bp.Limits)) {
		if id := bp.Limits[name].Answer; id != "" && !slices.ContainsFunc(bp.Elicits, func(e Elicit) bool { return e.ID == id }) {
			check.fault(diag.Field("limits").Key(name), fmt.Sprintf("no elicit has the id %q", id), "name one of this blueprint's elicits")
		}
	}
	return check.faults
}

func (c *ruleCheck) contributions() {
	ids, topics := map[string]string{}, map[string]string{}
	for i, entry := range c.Contributions {
		field := diag.Field("contributions").Index(i)
		c.contributionPath(field.Key("path"), entry.Path)
		if entry.ID == "" || !slices.Contains(contributedKinds, entry.Kind) {
			continue // the schema reports these
		}
		id, ok := entry.Kind.ParseID(entry.ID)
		key := IDKey(entry.ID)
		if ok {
			key = IDKey(id.Stamp(c.Slug).String())
		} else {
			example := ID{Kind: entry.Kind, Number: "001"}
			c.fault(field.Key("id"), fmt.Sprintf("%q is not the id of a %s document", entry.ID, entry.Kind),
				fmt.Sprintf("use an id such as %s or %s", example, example.Stamp(c.Slug)))
		}
		if first, taken := ids[key]; taken {
			c.fault(field.Key("id"), fmt.Sprintf("%q repeats %q (ids ignore case and leading zeros)", entry.ID, first), "give it an id of its own")
		}
		ids[key] = entry.ID
		if entry.Claims() {
			if first, taken := topics[entry.Topic]; taken {
				c.fault(field.Key("topic"), fmt.Sprintf("%s already decides %q", first, entry.Topic), "keep one decision per topic")
			}
			topics[entry.Topic] = entry.ID
		}
		if c.StandardsTrace != nil && entry.Kind == ADR && entry.TraceClause == "" {
			c.fault(field.Key("standardsTraceClause"), "is missing, and standardsTrace requires it on every ADR", "name the clause that the decision follows")
		}
	}
}

var contributedKinds = []Kind{REQ, US, TAC, ADR, TS, CN}

func (c *ruleCheck) contributionPath(field diag.Field, name string) {
	switch {
	case name == "":
	case Escapes(name):
		c.fault(field, fmt.Sprintf("%q leaves the blueprint", name), "use a path inside contributions/, with no .. or drive")
	case c.Files[contributionFile(name)] == nil:
		var listed []string
		// Each suggestion reads every name, so only the first few faults get one.
		if len(c.faults) < 20 {
			for file := range c.Files {
				listed = append(listed, strings.TrimPrefix(file, "contributions/"))
			}
		}
		c.fault(field, contributionFile(name)+" does not exist", diag.Suggest(name, listed, "create it, or correct the path"))
	}
}

// Escapes reports whether a slash-separated path could name a file outside its folder, on any system.
func Escapes(name string) bool {
	hasDrive := len(name) > 1 && name[1] == ':'
	return hasDrive || slices.Contains(strings.Split(name, "/"), "..") || !fs.ValidPath(path.Clean(name))
}

func contributionFile(name string) string { return path.Join("contributions", name) }

func (c *ruleCheck) elicits() {
	seen := map[string]bool{}
	for i, elicit := range c.Elicits {
		field := diag.Field("elicits").Index(i)
		if seen[elicit.ID] {
			c.fault(field.Key("id"), fmt.Sprintf("%q is asked twice", elicit.ID), "give it an id of its own")
		}
		seen[elicit.ID] = true
		if elicit.ProvidesCapability != "" && (elicit.Kind != Boolean || elicit.When.Capabilities != nil) {
			c.fault(field.Key("providesCapability"), "needs a boolean elicit with no when", `set "kind": "boolean" and delete "when"`)
		}
		for _, option := range slices.Sorted(maps.Keys(elicit.OptionRequires)) {
			if !slices.Contains(elicit.Options, option) {
				c.fault(field.Key("optionRequires").Key(option), "is not among the options", diag.Suggest(option, elicit.Options, "list it in options"))
			}
		}
		if elicit.Schema != nil {
			if _, err := jsondoc.Compile(elicit.Schema); err != nil {
				c.fault(field.Key("schema"), "not a usable JSON Schema: "+err.Error(), "correct it")
				continue
			}
		}
		c.elicitDefault(field.Key("default"), elicit)
	}
}

func (c *ruleCheck) elicitDefault(field diag.Field, elicit Elicit) {
	switch {
	case elicit.Default == nil:
	case elicit.Default.IsBool != (elicit.Kind == Boolean):
		c.fault(field, fmt.Sprintf("does not match the kind %q", elicit.Kind), "use true or false for a boolean, and a string otherwise")
	case elicit.Default.Text != "" || elicit.Kind == Enum:
		if _, problem := elicit.Read(elicit.Default.Text); problem != nil {
			c.fault(field, problem.Message, problem.Fix)
		}
	}
}

// Placeholders warns of each file that still has the scaffold's TODO text.
func (b *Blueprint) Placeholders() diag.Faults {
	isPlaceholder := func(text string) bool { return text == "TODO" || strings.HasPrefix(text, "TODO:") }
	var faults diag.Faults
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		if !bytes.Contains(b.Files[name], []byte("TODO")) {
			continue
		}
		warning := diag.Fault{File: name, Rule: "placeholder", Message: "still says TODO", Fix: "write the real text", Warning: true}
		if IsPage(name) {
			if i := slices.IndexFunc(strings.Split(string(b.Files[name]), "\n"), isPlaceholder); i >= 0 {
				warning.Line, warning.Column = i+1, 1
				faults = append(faults, warning)
			}
		} else if name == DefinitionFile || strings.HasPrefix(name, "contributions/") && !strings.HasPrefix(name, ProbesFolder) {
			doc, _ := jsondoc.Parse(name, b.Files[name])
			jsondoc.EachString(doc.Value, "", func(field diag.Field, text string) {
				if warning.Field = field; isPlaceholder(text) {
					faults = append(faults, warning)
				}
			})
		}
	}
	return faults.Under(b.Name)
}
