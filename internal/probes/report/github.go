package report

import (
	"fmt"
	"path"
	"strings"

	"github.com/rcf/rcf/internal/base/markdown"
)

const (
	longestAnnotation = 4000
	// GitHub drops a step's summary that is over 1 MiB.
	longestStepSummary = 900_000
	longestCell        = 500
)

// Annotations returns a workflow command for each probe that fails, is waived or is stale.
// One for each probe, not each check, because GitHub shows only ten errors of a step.
// folder is the project's root, from the repository's.
func (s Summary) Annotations(folder string) []string {
	var commands []string
	for _, probe := range s.Probes() {
		title := "title=" + escapeProperty(probe.ID)
		switch probe.Status {
		case Fail:
			commands = append(commands, command("error", probe.location(folder)+title, probe.explanationInFull()))
		case Warn:
			commands = append(commands, command("warning", probe.location(folder)+title, probe.explanationInFull()))
		case Stale:
			commands = append(commands, command("warning", title, "The report is stale: "+probe.Reason))
		}
	}
	for _, failed := range s.Errors {
		commands = append(commands, command("error", "title="+escapeProperty(failed.Project), failed.Message))
	}
	if s.UsesReference() {
		commands = append(commands, command("notice", "title=rcf probes", ReferenceWarning))
	}
	return commands
}

// location gives the properties that put an annotation on the first check that failed.
func (p Probe) location(folder string) string {
	for _, failure := range p.Failures() {
		if failure.File != "" {
			return fmt.Sprintf("file=%s,line=%d,", escapeProperty(path.Join(folder, p.folder, failure.File)), max(failure.Line, 1))
		}
	}
	return ""
}

func command(name, properties, message string) string {
	return "::" + name + " " + properties + "::" + escapeData(clip(message, longestAnnotation))
}

func escapeData(text string) string {
	return strings.NewReplacer("%", "%25", "\n", "%0A", "##[", `##\u005b`).Replace(visible(text))
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(text))
}

// StepSummary returns Markdown for the job's summary page.
func (s Summary) StepSummary() string {
	var page strings.Builder
	fmt.Fprintf(&page, "\n## rcf: %s\n\n", s.Headline())
	for _, subject := range s.Subjects() {
		fmt.Fprintf(&page, "Subject: %s\n\n", code(subject))
	}
	if s.UsesReference() {
		fmt.Fprintf(&page, "> [!WARNING]\n> %s\n\n", ReferenceWarning)
	}
	for i, b := range s.Blueprints {
		section := s.markdownOf(b)
		if page.Len()+len(section) > longestStepSummary {
			fmt.Fprintf(&page, "%d more blueprints do not fit here. See the step's log.\n", len(s.Blueprints)-i)
			break
		}
		page.WriteString(section)
	}
	return page.String()
}

func (s Summary) markdownOf(b Blueprint) string {
	var page strings.Builder
	fmt.Fprintf(&page, "### %s %s\n\n", cell(b.Title()), cell(b.Version))
	shown := s.probesOf(b)
	if len(shown) > 0 {
		page.WriteString("| Probe | Verdict | Note |\n|---|---|---|\n")
	}
	for _, probe := range shown {
		fmt.Fprintf(&page, "| %s | %s | %s |\n", cell(probe.Name), probe.Status.emoji(), cell(probe.Note()))
	}
	for _, probe := range shown {
		if probe.Status == Fail || probe.Status == Warn {
			fmt.Fprintf(&page, "\n**%s**\n\n%s", cell(probe.Name), fenced(probe.explanationInFull()))
		}
	}
	fmt.Fprintf(&page, "\n<details><summary>Criteria: %s</summary>\n\n| Criterion | Verdict | Requires |\n|---|---|---|\n", b.CriterionTally())
	for _, criterion := range b.Criteria {
		fmt.Fprintf(&page, "| %s | %s | %s |\n", cell(criterion.ID), criterion.Status.emoji(), cell(criterion.Description))
	}
	return page.String() + "\n</details>\n\n"
}

func (s Status) emoji() string {
	return map[Status]string{Pass: "✅ ", Warn: "⚠️ ", Fail: "❌ "}[s] + s.Label()
}

func cell(text string) string { return line(clip(text, longestCell)) }

func line(text string) string { return markdown.Line(visible(text)) }

// code and fenced hold a subject's text, in which GitHub would otherwise link addresses and @names.
func code(text string) string {
	text = strings.Join(strings.Fields(visible(clip(text, longestCell))), " ")
	if !strings.Contains(text, "`") && text != "" {
		return "`" + text + "`"
	}
	fence := fenceFor(text)
	return fence + " " + text + " " + fence
}

func fenced(text string) string {
	text = visible(clip(text, longestAnnotation))
	fence := fenceFor(text)
	return fence + "text\n" + text + "\n" + fence + "\n"
}

func fenceFor(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
