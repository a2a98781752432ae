package engine

import (
	"fmt"
	"io/fs"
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
	// FaultRule marks a mistake in a probe.
	FaultRule = "probe"
)

// A Script is a probe's file, parsed and checked.
type Script struct {
	File string
	// Description is the comment that it opens with.
	Description string
	Anchors     []string
	// Faults are its mistakes. A script that has any fails when it is played.
	Faults diag.Faults

	parts []*part
	files []txtar.File
	// definitions are the jq functions that every expression may use, and variables are the names that it keeps.
	definitions Definitions
	variables   []string
}

// UsesSubject reports whether any part of the script judges a subject.
func (s *Script) UsesSubject() bool {
	return slices.ContainsFunc(s.parts, func(p *part) bool { return p.subjects() != nil })
}

// A part is a run of lines that share their sessions, scratch folder and history.
type part struct {
	name string
	// anchor is the one in force where it starts.
	anchor string
	// targets, if set, has the part played once for each.
	targets  *Expression
	lines    []line
	families []*Family
}

func (p *part) subjects() (families []*Family) {
	for _, family := range p.families {
		if family.Judges != "" {
			families = append(families, family)
		}
	}
	return families
}

// A line is one command of a script.
type line struct {
	guard       guard
	name        word
	args        []word
	command     familyCommand
	expressions map[int]*Expression
	// anchor is the last one above it.
	anchor string
}

func (l line) isCheck() bool {
	return l.name.text == "check" || l.name.text == "await" || l.name.text == "each"
}

// A guard lets a line run only if the subject has a feature, or a kept value is true. The zero guard always does.
type guard struct {
	name           string
	isKept, negate bool
}

type parser struct {
	*Script
	language *Language
	criteria []string
	anchor   string
	checks   int
}

// Parse reads a probe, given its blueprint's criteria and jq definitions.
func (l *Language) Parse(file string, text []byte, criteria []string, shared Definitions) *Script {
	p := &parser{Script: &Script{File: file, definitions: shared, variables: []string{targetVariable}, parts: []*part{{}}}, language: l, criteria: criteria}
	if len(text) > maxScriptBytes {
		p.fault(word{}, "is larger than 1 MiB", "split the probe")
		return p.Script
	}
	archive := txtar.Parse(text)
	p.Description, p.files = openingComment(string(archive.Comment)), archive.Files
	p.readFiles()

	lines := scanner{rest: string(archive.Comment), line: 1, column: 1}
	for lines.rest != "" && len(p.Faults) < maxFaults {
		if words, err := lines.command(); err != nil {
			p.fault(words[len(words)-1], err.Error(), "end it with ', and write a quote inside it as ''")
		} else if len(words) > 0 {
			p.readLine(words)
		}
	}
	if p.checks == 0 && p.Faults == nil {
		p.fault(word{}, "checks nothing", "add a check")
	}
	return p.Script
}

func (p *parser) part() *part { return p.parts[len(p.parts)-1] }

func (p *parser) fault(at word, message, fix string) {
	p.Faults = append(p.Faults, diag.Fault{File: p.File, Line: at.line, Column: at.column, Rule: FaultRule, Message: message, Fix: fix})
}

func (p *parser) readFiles() {
	for _, file := range p.files {
		if !fs.ValidPath(file.Name) || strings.ContainsAny(file.Name, `\:`) {
			p.fault(word{}, fmt.Sprintf("the file %q is not inside the scratch folder", file.Name), "name it by a relative path with / and without ..")
		}
		if path.Ext(file.Name) == ".jq" {
			var err error
			if p.definitions, err = p.definitions.Add(string(file.Data)); err != nil {
				p.fault(word{}, file.Name+": "+err.Error(), "correct the definitions")
			}
		}
	}
}

func (p *parser) readLine(words []word) {
	var l line
	if first := words[0]; !first.quoted && strings.HasPrefix(first.text, "[") {
		var ok bool
		if l.guard, ok = p.readGuard(first, len(words) > 1); !ok {
			return
		}
		words = words[1:]
	}
	if !p.findCommand(&l, words) {
		return
	}
	l.expressions = map[int]*Expression{}
	for _, i := range l.command.Expressions {
		if i < len(l.args) {
			l.expressions[i] = p.readExpression(l.args[i])
		}
	}
	p.vet(l)
	if l.name.text == "part" {
		p.parts = append(p.parts, &part{name: l.args[0].text, anchor: p.anchor, targets: l.expressions[1]})
		return
	}
	l.anchor = p.anchor
	current := p.part()
	current.lines = append(current.lines, l)
	if family := l.command.family; family != nil && !slices.Contains(current.families, family) {
		current.families = append(current.families, family)
	}
}

func (p *parser) readGuard(source word, hasCommand bool) (g guard, ok bool) {
	inside, closed := strings.CutSuffix(source.text[1:], "]")
	inside, g.negate = strings.CutPrefix(inside, "!")
	g.name, g.isKept = strings.CutPrefix(inside, "$")
	switch {
	case !closed || g.name == "" || !hasCommand:
		p.fault(source, "this is not a condition", "write [FEATURE], [!FEATURE], [$NAME] or [!$NAME], and then a command")
		return g, false
	case !g.isKept:
		p.wantSubject(source)
	case !slices.Contains(p.variables, g.name):
		p.fault(source, "nothing is kept as "+g.name, diag.Suggest(g.name, p.variables, "keep it on an earlier line"))
	}
	return g, true
}

// findCommand prefers a command of two words to one of a single word.
func (p *parser) findCommand(l *line, words []word) bool {
	l.name, l.args = words[0], words[1:]
	like, isGroup := p.language.commandsLike(l.name.text)
	_, isWhole := p.language.commands[l.name.text]
	if isGroup && len(l.args) > 0 && (!isWhole || slices.Contains(like, l.name.text+" "+l.args[0].text)) {
		l.name.text, l.args = l.name.text+" "+l.args[0].text, l.args[1:]
	}
	var known bool
	switch l.command, known = p.language.commands[l.name.text]; {
	case l.name.text == "--":
		p.fault(l.name, "this line does not start a file", `write "-- PATH --" with nothing before or after it, not even a space`)
	case !known:
		p.fault(l.name, fmt.Sprintf("unknown command %q", l.name.text), diag.Suggest(l.name.text, like, "use one of "+strings.Join(like, ", ")))
	case len(l.args) < l.command.Least || len(l.args) > l.command.Most:
		p.fault(l.name, fmt.Sprintf("%s has %d argument(s)", l.name.text, len(l.args)), "write "+l.name.text+" "+l.command.Usage+", with single quotes around a word that has spaces")
	default:
		return true
	}
	return false
}

func (p *parser) readExpression(source word) *Expression {
	query, err := gojq.Parse(source.text)
	if err == nil {
		_, err = compile(query, p.definitions, p.variables, nil)
	}
	if err != nil {
		p.fault(source, "bad expression: "+err.Error(), "correct the jq")
	}
	return &Expression{query}
}

func (p *parser) vet(l line) {
	after := l.command.After
	if after != "" && !slices.ContainsFunc(p.part().lines, func(earlier line) bool { return earlier.name.text == after || earlier.command.After == after }) {
		p.fault(l.name, l.name.text+" needs a subject", fmt.Sprintf("put %q before it", after))
	}
	if l.command.Vet != nil {
		if mistake, fix := l.command.Vet(texts(l.args)); mistake != "" {
			p.fault(l.name, mistake, fix)
		}
	}
	switch name := l.name.text; {
	case name == "anchor":
		p.vetAnchor(l.args[0])
	case name == "keep":
		p.vetKeep(l.args[0])
	case name == "need":
		p.wantSubject(l.name)
	case name == "part" && l.guard.name != "":
		p.fault(l.name, "a part cannot have a condition", "start the part with need or given")
	case l.isCheck():
		if p.checks++; p.Anchors == nil && p.checks == 1 {
			p.fault(l.name, "this check proves no criterion", "put an anchor before it")
		}
	}
}

func (p *parser) vetAnchor(id word) {
	if !slices.Contains(p.criteria, id.text) {
		p.fault(id, fmt.Sprintf("the blueprint has no criterion %q", id.text), diag.Suggest(id.text, p.criteria, "name an acceptance criterion of one of its stories"))
	}
	if p.anchor = id.text; !slices.Contains(p.Anchors, id.text) {
		p.Anchors = append(p.Anchors, id.text)
	}
}

func (p *parser) vetKeep(name word) {
	switch _, err := gojq.Compile(identity(), gojq.WithVariables([]string{"$" + name.text})); {
	case err != nil:
		p.fault(name, fmt.Sprintf("%q cannot be a variable's name", name.text), "use letters, digits and _")
	case isReserved(name.text):
		p.fault(name, fmt.Sprintf("rcf uses the name %q itself", name.text), "choose another")
	case slices.Contains(p.variables, name.text):
	case len(p.variables) > maxKept:
		p.fault(name, fmt.Sprintf("more than %d names are kept", maxKept), "split the probe")
	default:
		p.variables = append(p.variables, name.text)
	}
}

func (p *parser) wantSubject(at word) {
	if p.part().subjects() == nil && p.Faults == nil {
		p.fault(at, at.text+" needs a subject", "start one before it, in the same part")
	}
}
