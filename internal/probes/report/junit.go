package report

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/probes/result"
)

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Stdout  string        `xml:"system-out,omitempty"`
	Stderr  string        `xml:"system-err,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// seconds holds milliseconds, and is written as seconds.
type seconds int64

func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(s)/1000), nil }

// JUnit returns JUnit XML, with a suite for each blueprint and a case for each probe.
func (s Summary) JUnit() ([]byte, error) {
	file := junitFile{Name: "rcf probes"}
	for _, b := range s.Blueprints {
		suite := junitSuite{Name: visible(b.Title())}
		for _, probe := range s.probesOf(b) {
			test := newJUnitCase(suite.Name, probe)
			suite.Cases = append(suite.Cases, test)
			suite.count(test)
			file.count(test)
		}
		if suite.Tests > 0 {
			file.Suites = append(file.Suites, suite)
		}
	}
	for _, failed := range s.Errors {
		test := junitCase{Class: visible(failed.Project), Name: "probe run", Error: &junitOutcome{Message: visible(failed.Message), Text: inertInJUnit(failed.Message)}}
		suite := junitSuite{Name: test.Class, Cases: []junitCase{test}}
		suite.count(test)
		file.count(test)
		file.Suites = append(file.Suites, suite)
	}
	text, err := xml.MarshalIndent(file, "", "  ")
	return slices.Concat([]byte(xml.Header), text, []byte("\n")), err
}

func (c *junitCounts) count(test junitCase) {
	c.Tests++
	c.Time += test.Time
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

func newJUnitCase(slug string, probe Probe) junitCase {
	test := junitCase{Class: slug, Name: visible(probe.Name)}
	if probe.Status == NotRun || probe.Status == Stale {
		test.Skipped = &junitOutcome{Message: visible(strings.TrimSuffix(probe.Status.Label()+": "+probe.Reason, ": "))}
		return test
	}
	var lines []string
	if probe.Git.Commit != "" {
		lines = append(lines, probe.Git.String())
	}
	for _, subject := range probe.Subjects() {
		lines = append(lines, "subject: "+subject)
	}
	for _, finding := range probe.Findings() {
		line := string(finding.Verdict) + " " + finding.Check
		if finding.Targets != nil {
			line += " (" + strings.Join(finding.Targets, ", ") + ")"
		}
		lines = append(lines, strings.TrimSuffix(line+": "+finding.Reason, ": "))
	}
	stderr := probe.Report.Extra.Stderr
	test.Time = seconds(probe.Report.Extra.DurationMs)
	test.Stdout, test.Stderr = inertInJUnit(strings.Join(lines, "\n")), inertInJUnit(stderr)

	// GitLab shows only this text.
	text := probe.explanationInFull()
	if stderr != "" {
		text += "\nthe end of stderr:\n" + stderr
	}
	outcome := &junitOutcome{Text: inertInJUnit(text)}
	if failures := slices.DeleteFunc(probe.Failures(), func(f result.Finding) bool { return Status(f.Verdict) != probe.Status }); len(failures) > 0 {
		outcome.Message, outcome.Type = visible(failures[0].Headline()), visible(string(failures[0].Cause))
	}
	switch {
	case probe.Status == Unjudged:
		test.Skipped = &junitOutcome{Message: visible("unjudged: " + probe.Note())}
	case probe.Status == Warn:
		test.Skipped = &junitOutcome{Message: visible(probe.Note()), Text: outcome.Text}
	case probe.Status == Fail && (outcome.Type == string(result.SetUp) || outcome.Type == string(result.BadScript)):
		test.Error = outcome
	case probe.Status == Fail:
		test.Failure = outcome
	}
	return test
}

// inertInJUnit also spoils the tag by which a test's output makes Jenkins and GitLab attach a file.
func inertInJUnit(text string) string {
	return strings.ReplaceAll(visible(text), "[[ATTACHMENT|", `[[ATTACHMENT\u007c`)
}
