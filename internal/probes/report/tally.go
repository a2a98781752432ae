package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rcf/rcf/internal/probes/result"
)

// A Tally counts by status.
type Tally map[Status]int

// ProbeTally counts the probes.
func (s Summary) ProbeTally() Tally {
	tally := Tally{}
	for _, probe := range s.Probes() {
		tally[probe.Status]++
	}
	return tally
}

// Counts reads as "4 passed, 1 failed (3 checks unjudged)".
func (s Summary) Counts() string {
	tally := s.ProbeTally()
	parts := []string{strconv.Itoa(tally[Pass]) + " passed"}
	for _, status := range []Status{Warn, Fail, Unjudged} {
		if tally[status] > 0 {
			parts = append(parts, strconv.Itoa(tally[status])+" "+map[Status]string{Warn: "waived", Fail: "failed", Unjudged: "unjudged"}[status])
		}
	}
	text := strings.Join(parts, ", ")
	if unjudged := s.UnjudgedChecks(); unjudged > 0 {
		text += " (" + count(unjudged, "check") + " unjudged)"
	}
	return text
}

// UnjudgedChecks counts those of the current reports.
func (s Summary) UnjudgedChecks() (n int) {
	for _, probe := range s.current() {
		for _, found := range probe.Report.Results {
			if found.Verdict == result.Unjudged {
				n++
			}
		}
	}
	return n
}

// CriterionTally counts the criteria of all blueprints.
func (s Summary) CriterionTally() Tally {
	var all Blueprint
	for _, b := range s.Blueprints {
		all.Criteria = append(all.Criteria, b.Criteria...)
	}
	return all.CriterionTally()
}

// CriterionTally counts the blueprint's criteria.
func (b Blueprint) CriterionTally() Tally {
	tally := Tally{}
	for _, criterion := range b.Criteria {
		tally[criterion.Status]++
	}
	return tally
}

// Total is the sum of the counts.
func (t Tally) Total() (total int) {
	for _, count := range t {
		total += count
	}
	return total
}

// Statuses lists those that were counted, worst first.
func (t Tally) Statuses() []Status {
	return slices.DeleteFunc(slices.Clone(worstFirst), func(s Status) bool { return t[s] == 0 })
}

// String reads as "1 fail, 7 pass".
func (t Tally) String() string {
	var parts []string
	for _, status := range t.Statuses() {
		label := status.Label()
		if status == Uncovered {
			label = "with " + label
		}
		parts = append(parts, strconv.Itoa(t[status])+" "+label)
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
