package probes

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
	"golang.org/x/tools/txtar"

	"github.com/rcf/rcf/internal/base/diag"
)

const (
	maxScriptBytes = 1 << 20
	maxKept        = 200
	maxFaults      = 20
	faultRule      = "probe"
)

// A script is a probe's file, parsed and checked.
type script struct {
	description string
	steps       []step
	files       []txtar.File
	// definitions are the jq functions that every expression may use, and variables are the names that it keeps.
	definitions []*gojq.FuncDef
	variables   []string
	anchors     []string
	usesSubject bool
	faults      diag.Faults
}

// A step is one command of a script.
type step struct {
	// feature, if set, is one that the subject must have, or lack, for the step to run.
	feature string
	lacking bool
	name    word
	args    []word
	// queries holds the parsed form of each argument that is an expression, by its index.
	queries map[int]*gojq.Query
}

// arg returns the text of an argument, or "" for one that was left out.
func (s step) arg(index int) string {
	if index >= len(s.args) {
		return ""
	}
	return s.args[index].text
}

type parser struct {
	script
	file     string
	criteria []string
	checks   int
}

// parseScript reads a probe, given its blueprint's criteria and shared jq definitions.
func parseScript(file string, text []byte, criteria []string, shared []*gojq.FuncDef) script {
	p := &parser{file: file, criteria: criteria}
	if len(text) > maxScriptBytes {
		p.fault(word{}, "is larger than 1 MiB", "split the probe")
		return p.script
	}
	archive := txtar.Parse(text)
	p.description, p.files = openingComment(string(archive.Comment)), archive.Files
	p.definitions = slices.Concat(builtinDefinitions(), shared)
	p.readFiles()

	lines := scanner{rest: string(archive.Comment), line: 1, column: 1}
	for lines.rest != "" && len(p.faults) < maxFaults {
		if words, err := lines.command(); err != nil {
			p.fault(words[len(words)-1], err.Error(), "end it with ', and write a quote inside it as ''")
		} else if len(words) > 0 {
			p.readStep(words)
		}
	}
	if p.checks == 0 && p.faults == nil {
		p.fault(word{}, "checks nothing", "add a check")
	}
	return p.script
}

func (p *parser) fault(at word, message, fix string) {
	p.faults = append(p.faults, diag.Fault{File: p.file, Line: at.line, Column: at.column, Rule: faultRule, Message: message, Fix: fix})
}

func (p *parser) readFiles() {
	for _, file := range p.files {
		if !fs.ValidPath(file.Name) || strings.ContainsAny(file.Name, `\:`) {
			p.fault(word{}, fmt.Sprintf("the file %q is not inside the scratch folder", file.Name), "name it by a relative path with / and without ..")
		}
		if path.Ext(file.Name) == ".jq" {
			definitions, err := parseDefinitions(string(file.Data), p.definitions)
			if err != nil {
				p.fault(word{}, file.Name+": "+err.Error(), "correct the definitions")
			}
			p.definitions = append(p.definitions, definitions...)
		}
	}
}

func (p *parser) readStep(words []word) {
	var s step
	if guard := words[0]; !guard.quoted && strings.HasPrefix(guard.text, "[") {
		inside, closed := strings.CutSuffix(guard.text[1:], "]")
		s.feature, s.lacking = strings.CutPrefix(inside, "!")
		if words = words[1:]; !closed || s.feature == "" || len(words) == 0 {
			p.fault(guard, "this is no condition", "write [FEATURE] or [!FEATURE], and then a command")
			return
		}
		p.wantSubject(step{name: guard})
	}
	s.name, s.args = words[0], words[1:]
	command, known := commands()[s.name.text]
	if s.name.text == "--" {
		p.fault(s.name, "this line starts no file", `write "-- PATH --" with nothing before or after it, not even a space`)
		return
	}
	if !known {
		names := slices.Sorted(maps.Keys(commands()))
		p.fault(s.name, fmt.Sprintf("unknown command %q", s.name.text), diag.Suggest(s.name.text, names, "use one of "+strings.Join(names, ", ")))
		return
	}
	if len(s.args) < command.least || len(s.args) > command.most {
		p.fault(s.name, fmt.Sprintf("%s has %d argument(s)", s.name.text, len(s.args)), "write "+s.name.text+" "+command.usage+", with single quotes around a word that has spaces")
		return
	}
	s.queries = map[int]*gojq.Query{}
	for i := 1; command.takesExpressions && i < len(s.args); i++ {
		s.queries[i] = p.readExpression(s.args[i])
	}
	if command.vet != nil {
		command.vet(p, s)
	}
	p.steps = append(p.steps, s)
}

func (p *parser) readExpression(source word) *gojq.Query {
	query, err := gojq.Parse(source.text)
	if err == nil {
		_, err = compile(query, p.definitions, p.variables, nil)
	}
	if err != nil {
		p.fault(source, "bad expression: "+err.Error(), "correct the jq")
	}
	return query
}

func (p *parser) vetAnchor(s step) {
	id := s.arg(0)
	if !slices.Contains(p.criteria, id) {
		p.fault(s.args[0], fmt.Sprintf("the blueprint has no criterion %q", id), diag.Suggest(id, p.criteria, "name an acceptance criterion of one of its stories"))
	}
	if !slices.Contains(p.anchors, id) {
		p.anchors = append(p.anchors, id)
	}
}

func (p *parser) vetCheck(s step) {
	if p.checks++; p.anchors == nil && p.checks == 1 {
		p.fault(s.name, "this check proves no criterion", "put an anchor before it")
	}
}

func (p *parser) vetKeep(s step) {
	name := s.arg(0)
	switch _, err := gojq.Compile(&gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}}, gojq.WithVariables([]string{"$" + name})); {
	case err != nil:
		p.fault(s.args[0], fmt.Sprintf("%q cannot be a variable's name", name), "use letters, digits and _")
	case isReserved(name):
		p.fault(s.args[0], fmt.Sprintf("rcf uses the name %q itself", name), "choose another")
	case slices.Contains(p.variables, name):
	case len(p.variables) == maxKept:
		p.fault(s.args[0], fmt.Sprintf("more than %d names are kept", maxKept), "split the probe")
	default:
		p.variables = append(p.variables, name)
	}
}

func (p *parser) vetSubject(s step) {
	switch action := s.arg(0); {
	case action == "start":
		p.usesSubject = true
	case action == "kill", action == "use" && s.arg(1) != "":
		p.wantSubject(s)
	default:
		p.fault(s.args[0], "this is nothing to do with a subject", "write subject start [NAME], subject kill [NAME] or subject use NAME")
	}
}

func (p *parser) wantSubject(s step) {
	if !p.usesSubject {
		p.fault(s.name, s.name.text+" needs a subject", `put "subject start" before it`)
		p.usesSubject = true // once is enough
	}
}

func (s script) runsPrograms() bool {
	return slices.ContainsFunc(s.steps, func(s step) bool { return s.name.text == "run" })
}
