package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/project"
)

func newProbeReportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [SLUG...]",
		Short: "Show the saved verdicts, and which criteria they cover",
		Long: `Show the saved verdicts, and which criteria they cover. Nothing is run.

A report from another version of its blueprint is marked stale. The exit code is 0 whatever the
verdicts are: it is rcf probe run that fails a build.`,
		Example: `  rcf probe report
  rcf probe report jobs-background --html report.html`,
		Args:              takes(0, anyNumber),
		ValidArgsFunction: a.completeFrom((*project.Project).Slugs),
	}
	files := a.bindReportFiles(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.probeReport(cmd.Context(), args, files) }
	a.bindJSON(cmd)
	return cmd
}

func (a *app) probeReport(ctx context.Context, slugs []string, files *reportFiles) error {
	p, err := a.openProject(ctx)
	if err != nil {
		return err
	}
	summary, unreadable, err := a.savedSummary(ctx, p, slugs)
	if err != nil {
		return err
	}
	a.printFaults(unreadable)
	if !a.json {
		a.printSummary(summary)
	}
	if err := a.publish(p.Root, summary, files); err != nil {
		return err
	}
	if a.json {
		a.printJSON(struct {
			OK bool `json:"ok"`
			report.Summary
			Unreadable diag.Faults `json:"unreadable,omitempty"`
		}{summary.OK() && unreadable == nil, summary, unreadable})
	}
	return nil
}

// savedSummary reads the saved reports. One that cannot be read is a warning, and counts as not run.
func (a *app) savedSummary(ctx context.Context, p *project.Project, slugs []string) (summary report.Summary, unreadable diag.Faults, err error) {
	chosen, err := p.Choose(slugs)
	if err != nil {
		return summary, nil, err
	}
	summary = report.Summary{Project: p.Manifest.ProjectName, Blueprints: []report.Blueprint{}}
	for _, applied := range chosen {
		suite, err := a.openSuite(ctx, &probeChoice{project: p}, applied.Slug, false, len(slugs) == 0)
		if err != nil {
			return summary, nil, err
		}
		reports, faults := result.LoadAll(p.Files, applied.Slug)
		unreadable = append(unreadable, faults.AsWarnings()...)
		summary.Add(suite, reports, func(probe report.Probe) string { return a.command("probe", "run", probe.ID) })
	}
	return summary, unreadable, nil
}

func (a *app) printSummary(summary report.Summary) {
	if len(summary.Blueprints) == 0 {
		a.stdout.linef("no blueprint is applied.")
		return
	}
	for _, b := range summary.Blueprints {
		a.stdout.markedf(bold, b.Slug, "%s: probes cover %d of %d criteria", b.Version, b.Covered(), len(b.Criteria))
		for _, probe := range b.Probes {
			a.printSavedProbe(probe)
		}
		for _, module := range b.Unrunnable {
			a.printStatus("  ", report.NotRun, "%s (%s)", module.Name, module.Reason)
		}
		a.printCriteria(b.Criteria)
		a.stdout.linef("")
	}
	for _, subject := range summary.Subjects() {
		a.stdout.linef("subject: %s", subject)
	}
	if summary.UsesReference() {
		a.stdout.linef("%s", report.ReferenceWarning)
	}
	tally := summary.ProbeTally()
	a.stdout.linef("probes: %s", tally)
	a.stdout.linef("criteria: %s", summary.CriterionTally())
	if tally[report.Stale]+tally[report.NotRun] > 0 {
		a.stdout.linef("to bring them up to date: %s", a.command("probe", "run"))
	}
}

func (a *app) printStatus(indent string, status report.Status, format string, args ...any) {
	mark := fmt.Sprintf("%s%-8s", indent, status.Label())
	colours := map[report.Status]colour{report.Pass: green, report.Fail: red, report.Warn: yellow, report.Stale: yellow}
	if c, coloured := colours[status]; coloured {
		a.stdout.markedf(c, mark, format, args...)
	} else {
		a.stdout.linef("%s %s", mark, fmt.Sprintf(format, args...))
	}
}

func (a *app) printSavedProbe(probe report.Probe) {
	var notes []string
	if probe.Report != nil {
		notes = append(notes, probe.Report.RunAt.UTC().Format("2006-01-02 15:04 UTC"))
	}
	if note := probe.Reason + probe.Waiver(); note != "" {
		notes = append(notes, note)
	}
	a.printStatus("  ", probe.Status, "%s", strings.TrimSuffix(probe.Name+" ("+strings.Join(notes, "; ")+")", " ()"))
	if probe.Status != report.Stale {
		for _, failure := range probe.Failures() {
			a.stdout.linef("%13s%s", "", failure.Headline())
		}
	}
}

func (a *app) printCriteria(criteria []report.Criterion) {
	width := 0
	for _, criterion := range criteria {
		width = max(width, len(criterion.ID))
	}
	if width > 0 {
		a.stdout.linef("  criteria:")
	}
	for _, criterion := range criteria {
		by := strings.TrimSuffix(" ("+strings.Join(criterion.Probes, ", ")+")", " ()")
		a.printStatus("    ", criterion.Status, "%-*s  %s%s", min(width, 40), criterion.ID, criterion.Description, by)
	}
}
