package engine

import (
	"strings"
	"testing"
)

const opening = "anchor AC-1\n"

// sampleLanguage has a family with the shape of a real one.
var sampleLanguage = NewLanguage(&Family{Name: "subject", Judges: "jobs", Commands: map[string]Command{
	"run":           {Usage: "PROGRAM [ARG...]", Least: 1, Most: Any},
	"subject start": {Most: 1},
	"subject kill":  {Most: 1, After: "subject start"},
	"call":          {Least: 1, Most: 2, Expressions: []int{1}, After: "subject start"},
}})

func parseSample(text string) *Script {
	return sampleLanguage.Parse("p.txtar", []byte(text), []string{"AC-1"}, sampleLanguage.Definitions())
}

func TestWords(t *testing.T) {
	s := parseSample("\n# Two\n#   lines.\n\n# Not this.\n" + opening + "check 'it''s # so' '1 ==\n  1' # why\n\trun a#b '' \n")
	if s.Faults != nil || s.Description != "Two lines." || len(s.parts[0].lines) != 3 {
		t.Fatalf("read %+v", s)
	}
	check, run := s.parts[0].lines[1], s.parts[0].lines[2]
	if check.args[0].text != "it's # so" || check.args[1].text != "1 ==\n  1" {
		t.Errorf("the check is %+v", check.args)
	}
	if want := (word{"a#b", false, 9, 6}); run.args[0] != want || len(run.args) != 2 {
		t.Errorf("the run is %+v", run.args)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                         "p.txtar: checks nothing",
		"check a true":                             "p.txtar:1:1: this check proves no criterion",
		"anchor AC-2":                              `p.txtar:1:8: the blueprint has no criterion "AC-2"; did you mean "AC-1"?`,
		opening + "sleep 1":                        `p.txtar:2:1: unknown command "sleep"`,
		opening + "check a 1 == 1":                 "p.txtar:2:1: check has 4 argument(s); write check NAME EXPR",
		opening + "check 'a true\n\n":              "p.txtar:2:7: this quote is never closed",
		opening + "check a '1 +'":                  "p.txtar:2:9: bad expression",
		opening + "check a nonsense":               "function not defined: nonsense/0",
		opening + "check a $b\nkeep b 1":           "variable not defined: $b",
		opening + "keep history 1":                 `rcf uses the name "history" itself`,
		opening + "keep a-b 1":                     "cannot be a variable's name",
		opening + "call start":                     "call needs a subject",
		opening + "[clock] check a true":           "[clock] needs a subject",
		opening + "[clock check a true":            "this is not a condition",
		opening + "-- a.txt -- \n":                 "this line does not start a file",
		opening + "subject stop":                   `did you mean "subject start"?`,
		opening + "subject start\npart b\ncall x":  "call needs a subject",
		opening + "[$a] check a true":              "nothing is kept as a",
		opening + "keep a 1\n[$a] part b":          "a part cannot have a condition",
		opening + "check a true\n-- ../out --\n":   "is not inside the scratch folder",
		opening + "check a true\n-- a.jq --\ndef;": "a.jq: unexpected token",
		strings.Repeat("#", maxScriptBytes+1):      "larger than 1 MiB",
	} {
		if got := parseSample(text).Faults.Error(); !strings.Contains(got, want) {
			t.Errorf("%.60q: got %q, want %q", text, got, want)
		}
	}
}

// FuzzScript checks that any text is either refused at a place inside it, or is ready to run.
func FuzzScript(f *testing.F) {
	f.Add("# About.\n" + opening + "subject start\n[!clock] call a '{b:\n1}'\nkeep c .result\nawait 'it''s so' '$c | f' 5\n-- d.jq --\ndef f: true;\n")
	f.Add(opening + "run sh -c 'echo $PROJECT'\ncheck a ''\n")
	f.Add("\n-- --")
	f.Fuzz(func(t *testing.T, text string) {
		s := parseSample(text)
		for _, fault := range s.Faults {
			if fault.Line > strings.Count(text, "\n")+1 || fault.Fix == "" {
				t.Errorf("the fault is %+v", fault)
			}
		}
		if s.Faults != nil {
			return
		}
		if s.Anchors == nil {
			t.Error("a script without an anchor was accepted")
		}
		for _, line := range s.parts[len(s.parts)-1].lines {
			for _, expression := range line.expressions {
				if _, err := compile(expression.query, s.definitions, s.variables, nil); err != nil {
					t.Errorf("%s was accepted: %v", expression.query, err)
				}
			}
		}
	})
}
