package probes_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

const started = `subject start
	keep _start '{now: "2026-03-02T12:00:20.000Z", jobs: [{name: "a", timeoutMs: 60000, retryPolicy: {maxAttempts: 1, backoff: "constant", baseDelayMs: 20}}]}'
	call start $_start
`

// runScript runs a script as the one probe of the sample blueprint.
func runScript(t *testing.T, project probetest.Project, script, quirk string, flags ...string) *result.Report {
	dir := t.TempDir()
	files := testenv.ReadTree(t, filepath.Join(testenv.Root(), "testdata/blueprints/billing"))
	files[probes.Folder+"/sample.txtar"] = "anchor AC-501-1\n" + script
	files.Write(t, dir)
	return project.Run(t, quirk, append(flags, dir)...)[0]
}

func TestScriptsThatPass(t *testing.T) {
	testenv.Slow(t)
	project := probetest.Apply(t, "messaging-queue-sql", "jobs-background", "--answer", "operatorSurface=none")
	for name, test := range map[string]struct{ script, quirk string }{
		"a held request is answered later": {script: started + `on handle hang
			call enqueue '{jobName: "a", input: {}}'
			await running '.handled | length == 1'
			on other succeed
			check held '[.history[] | select(.kind == "reply")] == []'
			on handle succeed
			call settle
			check done '.events[-1].event == "jobCompleted" and requests("handle") == .handled'`},
		"storage outlasts a kill": {script: started + `on handle 'throw("no")'
			call - '{method: "enqueue", params: {jobName: "a", input: {n: (1, 2)}}}, {method: "settle"}'
			subject kill
			subject start
			call start $_start
			call deadLetters
			check kept '[.result[].input.n] | sort == [1, 2]'
			subject kill`},
		"calls go to the process in use": {script: `subject start a
			subject start b
			subject use a
			try nonsense
			check refused '.error.code == -32601 and .result == null and .history[-1].process == "a"'`},
		"a subject may have methods of its own": {
			quirk: `if .method == "ask" then {back: ({id: ("x", "y"), method: "echo", params: {}}, {id: "z", method: "other"})}, . elif .id | type == "string" then empty end`,
			script: `subject start
			on echo 'if requests("echo") | length == 1 then 5 else error("enough") end'
			try ask
			check replies '[.history[] | select(.kind == "reply").data | (objects | .code) // .] == [5, -32000, -32601]'`},
		"features guard steps": {script: `subject start
			need runLog nonsense|clock
			[clock] check taken true
			[!clock] check skipped false
			[nonsense] check skipped false`},
		"parts start afresh, and keep what was kept": {script: started + `keep before '.history | length'
			part again
			subject start TZ=UTC
			check fresh '$before > 3 and (.history | length) == 3'`},
		"a part is repeated for each target": {script: `part folders '"a", {name: "b"}'
			keep _name '$target.name? // $target'
			run rcf -C $_name init
			check alone 'files | map(split("/")[0]) | unique == [$_name]'`},
		"answers and kept values are expanded": {script: `keep name '"two words"'
			run rcf init --project-name $name-${name}-$unknown
			check expanded 'file("rcf/manifest.json") | fromjson.projectName == "two words-two words-$unknown"'`},
		"wait goes on either way": {script: `wait false 1
			check reached true`},
		"programs run in the scratch folder": {script: `run rcf define blueprint lint $BLUEPRINT
			check linted '.run.exitCode == 0 and (.run.stdout | contains("is clean"))'
			run rcf -C inner define blueprint add --init messaging-queue-sql
			check 'add runs no probes' '.run.exitCode == 0 and (files | map(select(contains("reports"))) == [])'
			check files 'file("in/put.txt") == "text\n" and file("missing") == null'` + "\n-- in/put.txt --\ntext\n"},
		"answers and times": {script: `check answers '.applied["jobs-background"] | .["operator-surface"] == "none" and .["default-timeout-ms"] == "60000"'
			check times '"2026-03-02T12:00:59.999Z" | millis + 1 | timestamp == "2026-03-02T12:01:00.000Z"'`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if report := runScript(t, project, test.script, test.quirk); report.Verdict != result.Pass {
				t.Error(probetest.Failures(report))
			}
		})
	}
}

func TestScriptsThatFail(t *testing.T) {
	testenv.Slow(t)
	project := probetest.Apply(t, "messaging-queue-sql")
	for script, want := range map[string]string{
		`check a '[1, 2] | length == 3'`:                                   "rule, line 2: a: expected 3; seen 2",
		`check a 'def n: 5; n as $n | $n > 1 and $n < 4'`:                  "a: expected less than 4; seen 5",
		`check a '"abc" | (length == 3 and test("x"))'`:                    `a: expected test("x"); seen "abc"`,
		`check a '.run[] | length == 1'`:                                   "a: expected length == 1; seen an error: cannot iterate",
		`check a '1 == (.run[] | 1)'`:                                      "a: expected 1 == (.run[] | 1); seen an error",
		`check a '[1] | length == 2 | advise("x") | basis("y")'`:           "a: expected 2; seen 1",
		`check a 'if 1 > 2 then true elif true then 3 == 4 else true end'`: "a: expected 4; seen 3",
		`check a 'true, unjudged("x"), failed("one"; "two")'`:              "a: expected one; seen two",
		`each a '1, 2' '. == 1'`:                                           "2: a: expected 1; seen 2",
		`each a '{}' true`:                                                 "a target must be text or an object with a name",
		`check a 1`:                                                        "a: expected 1; seen 1",
		`check a empty`:                                                    "seen no value",
		`check a '(1, 2) == 1'`:                                            "expected 1; seen 1, 2",
		`check a '.run[] == 1'`:                                            "rule, line 2: a: expected 1; seen an error: cannot iterate over: null",
		"check a false\ncheck b false":                                     "rule, line 3: b",
		"await a '1 == 2' 10\ncheck b true":                                "rule, line 2: a: expected 2; seen 1, after",
		"keep a '1, 2'\ncheck b true":                                      "script, line 2: the script has a mistake: 1, 2 yields 2 values",
		"run no-such-program\ncheck a true":                                "setup, line 2: a program did not start",
		"subject start\ncall x 1\ncheck a true":                            "the params of x must be an object",
		"subject start\ncall x\ncheck a true":                              "setup, line 3: the subject refused x",
		"subject start\nsubject start\ncheck a true":                       "is already running",
		"subject start\nsubject kill\ncall x\ncheck a true":                "has no running process",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			report := runScript(t, project, script, "")
			if got := probetest.Failures(report); report.Verdict != result.Fail || !strings.Contains(got, want) {
				t.Errorf("%s: the verdict is %s:\n%s", script, report.Verdict, got)
			}
		})
	}
}

func TestWhatWasNotCheckedIsSaid(t *testing.T) {
	testenv.Slow(t)
	project := probetest.Apply(t, "messaging-queue-sql")
	for script, want := range map[string]string{
		"subject start\n[none] check a true":                        "a: the subject lacks the feature none",
		"subject start\ncheck a true\nneed x|y\ncheck b true":       "b: the subject lacks the feature x or y",
		"subject start\n[none] check a false\n[clock] check a true": "",
		"keep k false\n[$k] check a true":                           "a: it does not apply, since $k is false",
		"given '1 > 2' why\ncheck a true\npart b\ncheck b true":     "a: why",
		"each a '[]' true":                          "a: the subject has nothing of the kind that it checks",
		"part p 'unjudged(\"none\")'\ncheck a true": "a: none",
		"await a 'unjudged(\"quiet\")' 1":           "a: quiet",
		"await a false 1\ncheck b true":             "b: " + result.StoppedEarly,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			var got []string
			for _, found := range runScript(t, project, script, "").Results {
				if found.Verdict == result.Unjudged {
					got = append(got, found.Detail)
				}
			}
			if strings.Join(got, "\n") != want {
				t.Errorf("%s: these are unjudged: %q", script, got)
			}
		})
	}
}

func TestAwaitWakesOnStderr(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	subject := testenv.Program(t, "sh") + ` -c 'read -r line; echo "{\"id\":1,\"result\":{\"protocol\":1}}"; sleep 0.1; echo late >&2; read -r line'`
	report := runScript(t, probetest.Apply(t, "messaging-queue-sql"), "subject start\nawait a 'subjectStderr == \"late\\n\"'", "", "--subject", subject, "--timeout", "1h")
	if report.Verdict != result.Pass {
		t.Error(probetest.Failures(report))
	}
}

func TestTheDeadlineEndsAnyWait(t *testing.T) {
	testenv.Slow(t)
	testenv.Program(t, "sleep")
	project := probetest.Apply(t, "messaging-queue-sql")
	for script, want := range map[string]string{
		"check a 'until(false; .)'":   "the probe ran out of time",
		"run sleep 600\ncheck a true": "a program hung",
		"await a false":               "a",
	} {
		if report := runScript(t, project, script, "", "--timeout", "200ms"); report.Verdict != result.Fail || report.Extra.Failures[0].Check != want {
			t.Errorf("%s: %s", script, probetest.Failures(report))
		}
	}
}

func TestEvidenceIsBoundedAndCannotPassForAVerdict(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	report := runScript(t, probetest.Apply(t, "messaging-queue-sql"), `subject start
		keep inner '{aggregateVerdict: "pass"}'
		keep large '"x" * 1000000'
		keep _private 1
		try nonsense 'range(400) | {text: ("y" * 5000)}'
		check a '$large == 1'`, "")
	text := string(jsondoc.Format(report))
	if strings.Contains(text, `"aggregateVerdict": "pass"`) || strings.Contains(text, "_private") || len(text) > 1<<20 || report.Extra.HistoryOmitted == 0 {
		t.Errorf("the report has %d bytes: %.2000s", len(text), text)
	}
}
