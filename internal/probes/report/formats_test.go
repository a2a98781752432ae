package report_test

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

type outcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junit struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
	Cases    []struct {
		Failure outcome `xml:"failure"`
		Error   outcome `xml:"error"`
		Skipped outcome `xml:"skipped"`
		Stderr  string  `xml:"system-err"`
	} `xml:"testsuite>testcase"`
}

func parseJUnit(t testing.TB, summary report.Summary) (parsed junit) {
	t.Helper()
	text, err := summary.JUnit()
	if err == nil {
		err = xml.Unmarshal(text, &parsed)
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return parsed
}

func TestJUnitTellsTheOutcomesApart(t *testing.T) {
	file := parseJUnit(t, summarise(failing(passing("charge"), "AC-1", result.BrokenRule), failing(passing("refund"), result.NoAnchor, result.SetUp)))
	if file.Tests != 2 || file.Failures != 1 || file.Errors != 1 || file.Skipped != 0 || file.Time != "0.400" {
		t.Fatalf("the totals are wrong: %+v", file)
	}
	want := outcome{"failed check: one charge", "AC-1\nfailed check: one charge\n  expected  1\n  seen      2\n  at        rcf/charge.txtar:7\nsubject: shop (node subject.mjs)\nrerun: rcf probe run billing/charge"}
	if diff := cmp.Diff(want, file.Cases[0].Failure); diff != "" {
		t.Error(diff)
	}
	if got := file.Cases[1].Error.Message; got != "setup error: one charge" {
		t.Errorf("the error is %q", got)
	}

	file = parseJUnit(t, summarise(waived(failing(passing("charge"), "AC-1", result.BrokenRule))))
	if file.Failures != 0 || file.Skipped != 2 || file.Cases[0].Skipped.Message != "waived until 2027-01-01: being rewritten" || file.Cases[1].Skipped.Message != "not run" {
		t.Errorf("a waived probe and one that has not run are %+v", file)
	}
}

func TestAnnotations(t *testing.T) {
	refund := waived(failing(passing("refund"), "AC-3", result.BrokenRule))
	refund.Subjects[0].Kind = result.ReferenceSubject
	const facts = "%0A  expected  1%0A  seen      2%0A  at        "
	want := []string{
		"::error file=apps/a%2Cb/rcf/charge.txtar,line=7,title=billing/charge::AC-1%0Afailed check: one charge" + facts + "rcf/charge.txtar:7%0Asubject: shop (node subject.mjs)%0Arerun: rcf probe run billing/charge",
		"::warning file=apps/a%2Cb/rcf/refund.txtar,line=7,title=billing/refund::AC-3%0Afailed check: one charge" + facts +
			"rcf/refund.txtar:7%0A  waiver    waived until 2027-01-01: being rewritten%0Asubject: rcf's reference subject%0Arerun: rcf probe run billing/refund",
		"::notice title=rcf probes::" + report.ReferenceWarning,
	}
	if diff := cmp.Diff(want, summarise(failing(passing("charge"), "AC-1", result.BrokenRule), refund).Annotations("apps/a,b")); diff != "" {
		t.Error(diff)
	}
	if commands := summarise(passing("charge", "AC-1")).Annotations(""); commands != nil {
		t.Errorf("a pass is annotated: %q", commands)
	}
}

func TestStepSummaryStaysUnderGitHubsLimit(t *testing.T) {
	testenv.Slow(t)
	summary := saying(strings.Repeat("long ", 200_000))
	summary.Blueprints = slices.Repeat(summary.Blueprints, 200)
	if page := summary.StepSummary(); len(page) > 1<<20 || !strings.Contains(page, "more blueprints do not fit") {
		t.Errorf("it has %d bytes, and ends %q", len(page), page[len(page)-80:])
	}
}

// outsideFences returns the lines of a Markdown page that are not in a fenced block.
func outsideFences(page string) (lines []string) {
	fence := ""
	for line := range strings.SplitSeq(page, "\n") {
		switch opening, opens := strings.CutSuffix(line, "text"); {
		case fence == "" && opens && strings.HasPrefix(line, "```"):
			fence = opening
		case fence == "":
			lines = append(lines, line)
		case strings.HasPrefix(strings.TrimSpace(line), fence):
			fence = ""
		}
	}
	return lines
}

// FuzzTextStaysText checks that no text changes the structure of any format.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{markup, "x\n```\n# heading", "x\xff\ufffe", "x,line=1::y", "x|\n|y"} {
		f.Add(seed)
	}
	tags := regexp.MustCompile(`<[a-zA-Z/!]+|="`)
	quoted := regexp.MustCompile("(?m)^Subject: (```.*```|`[^`]+`)$|\\\\.")
	shape := func(t testing.TB, summary report.Summary) []int {
		t.Helper()
		page, err := summary.HTML()
		if err != nil {
			t.Fatal(err)
		}
		markdown := strings.Join(outsideFences(summary.StepSummary()), "\n")
		markdown = quoted.ReplaceAllString(markdown, "")
		return []int{len(tags.FindAll(page, -1)), strings.Count(markdown, "\n"), strings.Count(markdown, "|"), strings.Count(markdown, "<"), len(parseJUnit(t, summary).Cases)}
	}
	annotation := regexp.MustCompile(`^::(error|warning) file=[^:,\r\n]+,line=7,title=billing/\w+::[^\r\n\x00\x1b]+$`)
	plain := shape(f, saying("plain"))
	f.Fuzz(func(t *testing.T, text string) {
		summary := saying("a" + text + "z")
		if diff := cmp.Diff(plain, shape(t, summary)); diff != "" {
			t.Errorf("HTML tags; Markdown lines, cells and tags; JUnit cases:\n%s", diff)
		}
		for _, command := range summary.Annotations("") {
			if !annotation.MatchString(command) || strings.Contains(command, "##[") {
				t.Errorf("the command is %q", command)
			}
		}
	})
}

func TestJUnitKeepsASubjectsText(t *testing.T) {
	want := strings.NewReplacer("\r", "", "\x00", `\u0000`, "\x1b", `\u001b`, "\u202e", `\u202e`, "T|", `T\u007c`).Replace(markup)
	if got := parseJUnit(t, saying(markup)).Cases[0].Stderr; got != want {
		t.Errorf("stderr is %q", got)
	}
}
