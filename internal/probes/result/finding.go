package result

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Finding is the results of a probe that differ only in their targets.
// Only one that failed has more than a name in its Failure.
type Finding struct {
	Failure
	// Anchor is empty if the finding is about no criterion.
	Anchor             string
	Verdict            Verdict
	Basis, Reason, Fix string
	// Waived describes the waiver that excuses it.
	Waived  string
	Targets []string
}

// Findings lists the results in order, with one finding for a cause that hits many targets.
func (r *Report) Findings() []Finding {
	type alike struct {
		failure Failure
		result  Result
		waived  string
	}
	failures := map[int]Failure{}
	for _, failure := range r.Extra.Failures {
		failures[failure.Result] = failure
	}
	var findings []Finding
	indexOf := map[alike]int{}
	for i, found := range r.Results {
		finding := Finding{Failure: failures[i], Verdict: found.Verdict, Basis: found.Basis, Reason: found.Reason, Fix: found.Fix}
		finding.Result, finding.Check = 0, cmp.Or(finding.Check, found.Name())
		if found.Anchor != NoAnchor {
			finding.Anchor = found.Anchor
		}
		if !slices.Contains(byPrecedence, found.Verdict) {
			finding.Verdict = Fail
		}
		if found.Waiver != nil {
			finding.Waived = found.Waiver.String()
		}
		target := found.Target
		if target == "" {
			findings = append(findings, finding)
			continue
		}
		found.Detail, found.Target, found.Waiver = "", "", nil
		key := alike{finding.Failure, found, finding.Waived}
		if _, seen := indexOf[key]; !seen {
			indexOf[key], findings = len(findings), append(findings, finding)
		}
		findings[indexOf[key]].Targets = append(findings[indexOf[key]].Targets, target)
	}
	return findings
}

// Failed reports whether the finding is a failure, waived or not.
func (f Finding) Failed() bool { return f.Verdict == Fail || f.Verdict == Warn }

// Headline says in one line what was found, and for a failure whether it is a broken rule.
func (f Finding) Headline() string {
	switch f.Verdict {
	case Pass:
		return f.Check
	case Unjudged:
		return "not checked: " + f.Check
	}
	causes := map[Cause]string{SetUp: "setup error", BadScript: "bad probe", BadWaiver: "bad waiver", Changed: "changed probe"}
	return cmp.Or(causes[f.Cause], "failed check") + ": " + f.Check
}

// Place is the script's file and line, if they are known.
func (f Finding) Place() string {
	if f.File == "" || f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// A Fact is a labelled piece of an explanation.
type Fact struct{ Label, Text string }

// Facts explains the finding.
func (f Finding) Facts() []Fact {
	targets, seen := ListSome(f.Targets, 10), f.Seen
	if targets != "" && seen != "" && f.Expected == "" {
		targets, seen = "", targets+": "+seen
	}
	bases := map[string]string{"setting": "read from a setting", "source": "read from the source"}
	facts := []Fact{
		{"for", targets}, {"expected", f.Expected}, {"seen", seen}, {"why", f.Reason}, {"fix", f.Fix},
		{"basis", cmp.Or(bases[f.Basis], f.Basis)}, {"at", f.Place()}, {"waiver", f.Waived},
	}
	return slices.DeleteFunc(facts, func(fact Fact) bool { return fact.Text == "" })
}

// ListSome names the first few items, and counts the rest.
func ListSome(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
