package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/probes/result"
)

// Findings lists what the probe's report says, if it has one.
func (p Probe) Findings() []result.Finding {
	if p.Report == nil {
		return nil
	}
	return p.Report.Findings()
}

// Failures lists the findings that failed, waived or not.
func (p Probe) Failures() []result.Finding {
	return slices.DeleteFunc(p.Findings(), func(f result.Finding) bool { return !f.Failed() })
}

// Note says why the probe is stale, waived or unjudged.
func (p Probe) Note() string {
	for _, finding := range p.Findings() {
		if Status(finding.Verdict) == p.Status {
			return finding.Waived + finding.Reason
		}
	}
	return p.Reason
}

// Subjects says whose code the probe judged.
func (p Probe) Subjects() (described []string) {
	if p.Report == nil {
		return nil
	}
	for _, subject := range p.Report.Subjects {
		described = append(described, subject.String())
	}
	return described
}

// Explanation lists a probe's failures as lines of text. Failures in a row of one criterion print its text once.
func (p Probe) Explanation() (lines []string) {
	anchor := ""
	for _, failure := range p.Failures() {
		if failure.Anchor != anchor && failure.Anchor != "" {
			anchor = failure.Anchor
			lines = append(lines, strings.TrimSuffix(anchor+": "+failure.Criterion, ": "))
		}
		lines = append(lines, failure.Headline())
		for _, fact := range failure.Facts() {
			lines = append(lines, fmt.Sprintf("  %-8s  %s", fact.Label, fact.Text))
		}
	}
	return lines
}

// explanationInFull is for a reader who sees nothing else of the run.
func (p Probe) explanationInFull() string {
	lines := p.Explanation()
	for _, subject := range p.Subjects() {
		lines = append(lines, "subject: "+subject)
	}
	if p.Rerun != "" {
		lines = append(lines, "rerun: "+p.Rerun)
	}
	return strings.Join(lines, "\n")
}

// ReferenceWarning goes with any summary for which [Summary.UsesReference] holds.
const ReferenceWarning = "A pass by the reference subject says nothing about this project's own code."

// UsesReference reports whether any current report is about the reference subject.
func (s Summary) UsesReference() bool {
	return slices.ContainsFunc(s.current(), func(p Probe) bool {
		return slices.ContainsFunc(p.Report.Subjects, func(subject result.Subject) bool { return subject.Kind == result.ReferenceSubject })
	})
}

// Subjects lists what the current reports judged.
func (s Summary) Subjects() []string {
	var subjects []string
	for _, probe := range s.current() {
		subjects = append(subjects, probe.Subjects()...)
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

func (s Summary) current() []Probe {
	return slices.DeleteFunc(s.Probes(), func(p Probe) bool { return p.Status == Stale || p.Status == NotRun })
}

// Commits lists the states of the repository that the current reports are from.
func (s Summary) Commits() (states []result.Git) {
	for _, probe := range s.current() {
		if probe.Git.Commit != "" && !slices.Contains(states, probe.Git) {
			states = append(states, probe.Git)
		}
	}
	return states
}

// OtherCommit warns of reports that are from a commit other than the one checked out, or returns "".
func (s Summary) OtherCommit() string {
	others := slices.DeleteFunc(s.current(), func(p Probe) bool { return p.Git.Commit == "" || p.Git.Commit == s.Git.Commit })
	if len(others) == 0 || s.Git.Commit == "" {
		return ""
	}
	return fmt.Sprintf("%s ran on another commit than the one checked out, which is %s", count(len(others), "probe"), result.Git{Commit: s.Git.Commit})
}

// A Gap is the checks that are unjudged for one reason.
type Gap struct {
	Reason, Fix string
	Checks      int
	// Names are those of the checks. These lists have no repeats.
	Names, Probes, Targets []string
}

// Gaps lists what the current reports did not check. It leaves out the probes that stopped at a failure.
func (s Summary) Gaps() (gaps []Gap) {
	for _, probe := range s.current() {
		for _, finding := range probe.Findings() {
			if finding.Verdict != result.Unjudged || finding.Reason == result.StoppedEarly || probe.Report.LacksSubject() {
				continue
			}
			at := slices.IndexFunc(gaps, func(gap Gap) bool { return gap.Reason == finding.Reason && gap.Fix == finding.Fix })
			if at < 0 {
				at, gaps = len(gaps), append(gaps, Gap{Reason: finding.Reason, Fix: finding.Fix})
			}
			gap := &gaps[at]
			gap.Names = appendNew(gap.Names, finding.Check)
			gap.Checks += max(1, len(finding.Targets))
			gap.Probes, gap.Targets = appendNew(gap.Probes, probe.ID), appendNew(gap.Targets, finding.Targets...)
		}
	}
	return gaps
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// String reads as "REASON (2 checks in PROBE)", after any targets. A single check is named.
func (g Gap) String() string {
	checks := count(g.Checks, "check")
	if len(g.Names) == 1 {
		checks = `"` + g.Names[0] + `"`
	}
	text := fmt.Sprintf("%s (%s in %s)", g.Reason, checks, result.ListSome(g.Probes, 2))
	if g.Targets != nil {
		return result.ListSome(g.Targets, 5) + ": " + text
	}
	return text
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
	case s.Errors != nil && tally[Fail] == 0:
		return count(len(s.Errors), "project") + " could not be checked"
	case tally[NotRun] == total:
		return "No probe has run"
	case tally[Fail] > 0:
		return of(Fail, "fails", "fail")
	case tally[Stale] > 0:
		return of(Stale, "has a stale report", "have stale reports")
	case tally[NotRun] > 0:
		return of(NotRun, "has not run", "have not run")
	case !s.JudgedSomething():
		return "No code was checked"
	case tally[Warn] > 0:
		return of(Warn, "fails under a waiver", "fail under a waiver")
	case tally[Unjudged] > 0:
		return of(Pass, "passes", "pass") + fmt.Sprintf(", %d unjudged", tally[Unjudged])
	}
	headline := fmt.Sprintf("All %d probes pass", total)
	if total == 1 {
		headline = "The probe passes"
	}
	if unjudged := s.UnjudgedChecks(); unjudged > 0 {
		headline += ", with " + count(unjudged, "check") + " unjudged"
	}
	return headline
}
