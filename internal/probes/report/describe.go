package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/probes/result"
)

// A Check is one result of a probe. Only one that did not pass has more than a name in its Failure.
type Check struct {
	result.Failure
	// Anchor is empty if the check is about no criterion.
	Anchor string
	Status Status
}

// Checks lists the results of the probe's report, if it has one.
func (p Probe) Checks() []Check {
	if p.Report == nil {
		return nil
	}
	failures := map[int]result.Failure{}
	for _, failure := range p.Report.Extra.Failures {
		failures[failure.Result] = failure
	}
	var checks []Check
	explained := ""
	for i, found := range p.Report.Results {
		check := Check{Failure: failures[i], Status: Fail}
		check.Check = cmp.Or(check.Check, found.Detail)
		if found.Anchor != result.NoAnchor {
			check.Anchor = found.Anchor
		}
		if found.Verdict == result.Pass || found.Verdict == result.Warn {
			check.Status = Status(found.Verdict)
		}
		// Failures in a row of one criterion spell it out once.
		if check.Status != Pass && check.Anchor != explained && check.Criterion != "" {
			explained, check.Criterion = check.Anchor, check.Anchor+": "+check.Criterion
		} else {
			check.Criterion = check.Anchor
		}
		checks = append(checks, check)
	}
	return checks
}

// Failures lists the checks that did not pass.
func (p Probe) Failures() []Check {
	return slices.DeleteFunc(p.Checks(), func(c Check) bool { return c.Status == Pass })
}

// Headline says in one line what did not pass, and whether that was a rule.
func (c Check) Headline() string {
	causes := map[result.Cause]string{result.SetUp: "set-up trouble", result.BadScript: "bad probe", result.BadWaiver: "bad waiver"}
	return cmp.Or(causes[c.Cause], "failed check") + ": " + c.Check
}

// Place is the script's file and line, if they are known.
func (c Check) Place() string {
	if c.File == "" || c.Line == 0 {
		return c.File
	}
	return fmt.Sprintf("%s:%d", c.File, c.Line)
}

// A Fact is a labelled piece of a failure's explanation.
type Fact struct{ Label, Text string }

// Facts explains a check that did not pass.
func (c Check) Facts() []Fact {
	facts := []Fact{{"criterion", c.Criterion}, {"expected", c.Expected}, {"seen", c.Seen}, {"at", c.Place()}}
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Text == "" })
}

// Waiver describes the waiver that excuses the probe's failure, if one does.
func (p Probe) Waiver() string {
	if p.Status != Warn || p.Report.Extra.Waiver == nil {
		return ""
	}
	return "waived until " + p.Report.Extra.Waiver.Expires + ": " + p.Report.Extra.Waiver.Reason
}

// Subject says whose code the probe judged, and is empty if it started no subject.
func (p Probe) Subject() string {
	if p.Report == nil {
		return ""
	}
	subject := p.Report.Subject
	command := shellquote.Join(subject.Command...)
	switch {
	case subject.Kind == result.ReferenceSubject:
		return "rcf's reference subject"
	case subject.Name != "" && command != "":
		return subject.Name + " (" + command + ")"
	}
	return cmp.Or(subject.Name, command)
}

// explanation is the whole story of a probe that did not pass, as plain text.
func (p Probe) explanation() string {
	var lines []string
	for _, failure := range p.Failures() {
		lines = append(lines, failure.Headline())
		for _, fact := range failure.Facts() {
			lines = append(lines, "  "+fact.Label+": "+fact.Text)
		}
	}
	for _, fact := range []Fact{{"", p.Waiver()}, {"subject: ", p.Subject()}, {"rerun: ", p.Rerun}} {
		if fact.Text != "" {
			lines = append(lines, fact.Label+fact.Text)
		}
	}
	return strings.Join(lines, "\n")
}

// ReferenceWarning goes with any summary for which [Summary.UsesReference] holds.
const ReferenceWarning = "A pass by the reference subject says nothing about this project's own code."

// UsesReference reports whether any current report is about the reference subject.
func (s Summary) UsesReference() bool {
	return slices.ContainsFunc(s.current(), func(p Probe) bool { return p.Report.Subject.Kind == result.ReferenceSubject })
}

// Subjects lists what the current reports judged.
func (s Summary) Subjects() []string {
	var subjects []string
	for _, probe := range s.current() {
		subjects = append(subjects, probe.Subject())
	}
	slices.Sort(subjects)
	return slices.DeleteFunc(slices.Compact(subjects), func(subject string) bool { return subject == "" })
}

func (s Summary) current() []Probe {
	return slices.DeleteFunc(s.Probes(), func(p Probe) bool { return p.Status == Stale || p.Status == NotRun })
}

// Headline is the outcome in a few words.
func (s Summary) Headline() string {
	tally := s.ProbeTally()
	total := tally.Total()
	of := func(status Status, one, many string) string {
		if total == 1 {
			return "The probe " + one
		}
		if tally[status] == 1 {
			many = one
		}
		return fmt.Sprintf("%d of %d probes %s", tally[status], total, many)
	}
	switch {
	case tally[NotRun] == total:
		return "No probe has run"
	case tally[Fail] > 0:
		return of(Fail, "fails", "fail")
	case tally[Stale] > 0:
		return of(Stale, "has a stale report", "have stale reports")
	case tally[NotRun] > 0:
		return of(NotRun, "has not run", "have not run")
	case tally[Warn] > 0:
		return of(Warn, "fails under a waiver", "fail under a waiver")
	case total == 1:
		return "The probe passes"
	}
	return fmt.Sprintf("All %d probes pass", total)
}
