package probes

import (
	"strings"
	"testing"
)

const opening = "anchor AC-1\n"

func parseSample(text string) script {
	return parseScript("p.txtar", []byte(text), []string{"AC-1"}, nil)
}

func TestWords(t *testing.T) {
	s := parseSample("\n# Two\n#   lines.\n\n# Not this.\n" + opening + "check 'it''s # so' '1 ==\n  1' # why\n\trun a#b '' \n")
	if s.faults != nil || s.description != "Two lines." || len(s.steps) != 3 {
		t.Fatalf("read %+v", s)
	}
	check, run := s.steps[1], s.steps[2]
	if check.arg(0) != "it's # so" || check.arg(1) != "1 ==\n  1" {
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
		opening + "[clock check a true":            "this is no condition",
		opening + "-- a.txt -- \n":                 "this line starts no file",
		opening + "subject stop":                   "write subject start",
		opening + "check a true\n-- ../out --\n":   "is not inside the scratch folder",
		opening + "check a true\n-- a.jq --\ndef;": "a.jq: unexpected token",
		strings.Repeat("#", maxScriptBytes+1):      "larger than 1 MiB",
	} {
		if got := parseSample(text).faults.Error(); !strings.Contains(got, want) {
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
		for _, fault := range s.faults {
			if fault.Line > strings.Count(text, "\n")+1 || fault.Fix == "" {
				t.Errorf("the fault is %+v", fault)
			}
		}
		if s.faults != nil {
			return
		}
		if s.anchors == nil {
			t.Error("a script without an anchor was accepted")
		}
		for _, step := range s.steps {
			for _, query := range step.queries {
				if _, err := compile(query, s.definitions, s.variables, nil); err != nil {
					t.Errorf("%s was accepted: %v", query, err)
				}
			}
		}
	})
}
