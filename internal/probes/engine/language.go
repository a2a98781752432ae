package engine

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/itchyny/gojq"
)

// A Language is the engine's own commands and definitions, with those of some families.
type Language struct {
	families    []*Family
	commands    map[string]familyCommand
	definitions Definitions
}

// A familyCommand has no family if it is the engine's own.
type familyCommand struct {
	Command
	family *Family
}

// NewLanguage panics if two families have the same command, or one has bad definitions.
// Of the families that judge the same, the first is the one that users are told to set up.
func NewLanguage(families ...*Family) *Language {
	l := &Language{families: families, commands: map[string]familyCommand{}}
	for name, command := range builtinCommands() {
		l.commands[name] = familyCommand{Command: command}
	}
	sources := []string{verdictDefinitions}
	for _, family := range families {
		sources = append(sources, family.Definitions)
		for name, command := range family.Commands {
			if _, taken := l.commands[name]; taken {
				panic("two families have the command " + name)
			}
			l.commands[name] = familyCommand{command, family}
		}
	}
	var err error
	if l.definitions, err = Definitions(nil).Add(strings.Join(sources, "\n")); err != nil {
		panic(err)
	}
	return l
}

// Families lists them in the order given.
func (l *Language) Families() []*Family { return l.families }

// Definitions returns the jq functions that every script has.
func (l *Language) Definitions() Definitions { return l.definitions }

// commandsLike lists the commands of two words that start with this one or, if there are none, all commands.
func (l *Language) commandsLike(first string) (names []string, isGroup bool) {
	all := slices.Sorted(maps.Keys(l.commands))
	group := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !strings.HasPrefix(name, first+" ") })
	if len(group) > 0 {
		return group, true
	}
	return all, false
}

// Definitions are jq functions. Each may use those before it.
type Definitions []definition

type definition struct {
	*gojq.FuncDef
	// words holds the name of each function that it calls, among others.
	words []string
}

var jqWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\.|[A-Za-z_]\w*`) })

// Add returns the definitions with those of a file of jq after them.
func (d Definitions) Add(source string) (Definitions, error) {
	query, err := gojq.Parse(source + "\n.")
	if err != nil {
		return d, err
	}
	if _, err := compile(query, d, []string{targetVariable}, nil); err != nil {
		return d, err
	}
	d = slices.Clip(d)
	for _, function := range query.FuncDefs {
		d = append(d, definition{function, jqWord().FindAllString(function.String(), -1)})
	}
	return d, nil
}

// usedBy leaves out the definitions that a query cannot reach, since each one costs time to compile.
func (d Definitions) usedBy(query *gojq.Query) []*gojq.FuncDef {
	wanted := map[string]bool{}
	want := func(words []string) {
		for _, word := range words {
			wanted[word] = true
		}
	}
	want(jqWord().FindAllString(query.String(), -1))
	var used []*gojq.FuncDef
	for _, function := range slices.Backward(d) {
		if wanted[function.Name] {
			used = append(used, function.FuncDef)
			want(function.words)
		}
	}
	slices.Reverse(used)
	return used
}
