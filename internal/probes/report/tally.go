package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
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
