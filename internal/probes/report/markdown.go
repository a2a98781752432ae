package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/probes/result"
)

// Markdown returns a checklist of every criterion, failures first. It is meant to be committed,
// so it leaves out times, the commit and whatever else differs between two runs of the same code.
func (s Summary) Markdown() ([]byte, error) {
	var page strings.Builder
	fmt.Fprintf(&page, "# Probe report: %s\n\n%s. Criteria: %s.\n", line(s.Project), s.Headline(), s.CriterionTally())
	for _, subject := range s.Subjects() {
		fmt.Fprintf(&page, "\nJudged: %s\n", code(subject))
	}
	if s.UsesReference() {
		fmt.Fprintf(&page, "\n%s\n", ReferenceWarning)
	}
	section := func(title string, items []string) {
		if items != nil {
			fmt.Fprintf(&page, "\n## %s\n\n%s", title, strings.Join(items, ""))
		}
	}
	section("Failing", s.checklist(Fail))
	section("Errors", s.troubles())
	section("Waived", s.checklist(Warn))
	section("Not checked", s.checklist(Stale, Unjudged))
	section("No probe: check in review, then sign off", s.checklist(Uncovered))
	section("Signed off", s.checklist(SignedOff))
	section("Passing", s.checklist(Pass))
	return []byte(page.String()), nil
}

func (s Summary) checklist(statuses ...Status) (items []string) {
	for _, b := range s.Blueprints {
		for _, criterion := range b.Criteria {
			if slices.Contains(statuses, criterion.Status) {
				items = append(items, b.item(criterion))
			}
		}
	}
	return items
}

func (b Blueprint) item(criterion Criterion) string {
	box, isMet := " ", criterion.Status == Pass || criterion.Status == SignedOff
	if isMet {
		box = "x"
	}
	var item strings.Builder
	fmt.Fprintf(&item, "- [%s] **%s** (%s, %s): %s\n", box, line(criterion.ID), line(b.Title()), criterion.Status.Label(), line(criterion.Description))
	notes := criterion.Notes()
	if scenario := criterion.Scenario(); scenario != "" && !isMet {
		notes = append([]string{scenario}, notes...)
	}
	for _, note := range notes {
		fmt.Fprintf(&item, "  - %s\n", line(note))
	}
	for _, probe := range b.Probes {
		if !isMet && slices.Contains(criterion.Probes, probe.Name) {
			item.WriteString(probe.detailsOf(criterion.ID))
		}
	}
	return item.String()
}

// detailsOf says what keeps the probe from passing a criterion.
func (p Probe) detailsOf(anchor string) (text string) {
	switch {
	case p.Status == NotRun:
		return fmt.Sprintf("  - the probe %s has not run\n", line(p.Name))
	case p.Status == Stale:
		return fmt.Sprintf("  - the report of %s is stale: %s\n", line(p.Name), line(p.Reason))
	case p.onlyReference:
		text = fmt.Sprintf("  - the probe %s judged the reference, and not this project\n", line(p.Name))
	case slices.ContainsFunc(p.Failures(), func(f result.Finding) bool { return f.Anchor == "" && f.Cause != result.BadWaiver }):
		text = fmt.Sprintf("  - the probe %s is under Errors\n", line(p.Name))
	}
	var gaps []result.Finding
	for _, finding := range p.Findings() {
		switch {
		case finding.Anchor != anchor || finding.Verdict == result.Pass:
		case finding.Failed():
			text += "  - " + line(finding.Headline()) + "\n" + p.listFacts(finding, "    ")
		case finding.Reason != result.StoppedEarly && !p.Report.LacksSubject():
			gaps = append(gaps, result.Finding{Verdict: finding.Verdict, Reason: finding.Reason, Fix: finding.Fix, Targets: finding.Targets})
		}
	}
	for _, gap := range gaps {
		if entry := "  - not checked by " + line(p.Name) + "\n" + p.listFacts(gap, "    "); !strings.Contains(text, entry) {
			text += entry
		}
	}
	return text
}

// troubles lists the failures that are about no criterion.
func (s Summary) troubles() (items []string) {
	for _, failed := range s.Errors {
		items = append(items, fmt.Sprintf("- **%s**: %s\n", line(failed.Project), code(failed.Message)))
	}
	for _, b := range s.Blueprints {
		for _, story := range b.BrokenStories {
			items = append(items, fmt.Sprintf("- **%s**: %s %s\n", line(b.Title()), code(story), BrokenStoryNote))
		}
	}
	for _, probe := range s.current() {
		for _, failure := range probe.Failures() {
			if failure.Anchor == "" {
				items = append(items, fmt.Sprintf("- **%s**: %s\n%s", line(probe.ID), line(failure.Headline()), probe.listFacts(failure, "  ")))
			}
		}
	}
	return items
}

func (p Probe) listFacts(finding result.Finding, indent string) (text string) {
	finding.Targets = slices.Sorted(slices.Values(finding.Targets))
	for _, fact := range steady(finding, p.RunAt).Facts() {
		text += fmt.Sprintf("%s- %s: %s\n", indent, fact.Label, code(fact.Text))
	}
	return text
}
