package probe

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/project"
)

func newReportCommand(env *ui.Env, recurse ui.Recursion) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [SLUG...]",
		Short: "Show the saved probe results and the criteria that they cover",
		Long: `Show the saved probe results and the criteria that they cover. Nothing is run.

A report from another version of its blueprint is marked stale. The exit code is 0 even if
probes failed. Use rcf probe run to fail a build.`,
		Example: `  rcf probe report
  rcf probe report jobs-background --html report.html`,
		Args:              ui.Takes(0, ui.AnyNumber),
		ValidArgsFunction: ui.CompleteFrom(env, (*project.Project).Slugs),
	}
	files := bindReportFiles(env, cmd)
	recursive := ui.BindRecursive(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *recursive {
			return recurse(env, cmd, args, reportEachProject(cmd.Context(), env, files))
		}
		summary, root, err := showSaved(cmd.Context(), env, args)
		if err != nil {
			return err
		}
		return publish(env, root, summary, files)
	}
	ui.BindJSON(cmd, env)
	return cmd
}

func reportEachProject(ctx context.Context, env *ui.Env, files *reportFiles) ui.PerProject {
	root := env.Folder.Abs()
	whole := report.Summary{Project: filepath.Base(root)}
	return ui.PerProject{
		Run: func(folder string, slugs []string) error {
			summary, _, err := showSaved(ctx, env, slugs)
			if err != nil {
				whole.Include(folder, summary, ui.Message(err))
				return err
			}
			whole.Include(folder, summary, "")
			env.Summary = "probes: " + summary.ProbeTally().String()
			return nil
		},
		Finish: func() error { return publish(env, root, whole, files) },
	}
}

// showSaved prints the saved results of the project, and returns them with its root.
func showSaved(ctx context.Context, env *ui.Env, slugs []string) (summary report.Summary, root string, err error) {
	p, err := env.ReadProject(ctx)
	if err == nil {
		err = p.CheckRecorded()
	}
	if err != nil {
		return summary, "", err
	}
	summary, unreadable, err := savedSummary(ctx, env, p, slugs)
	if err != nil {
		return summary, "", err
	}
	summary.Git = probes.ReadGit(ctx, p.Root, nil)
	if env.PrintFaults(unreadable); !env.JSON {
		printSummary(env, summary)
		return summary, p.Root, nil
	}
	env.PrintJSON(struct {
		OK bool `json:"ok"`
		report.Summary
		FromOtherCommit bool        `json:"fromOtherCommit,omitzero"`
		Unreadable      diag.Faults `json:"unreadable,omitempty"`
	}{summary.OK() && unreadable == nil, summary, summary.OtherCommit() != "", unreadable})
	return summary, p.Root, nil
}

// savedSummary reads the saved reports. One that cannot be read is a warning, and counts as not run.
func savedSummary(ctx context.Context, env *ui.Env, p *project.Project, slugs []string) (summary report.Summary, unreadable diag.Faults, err error) {
	chosen, err := p.Choose(slugs)
	if err != nil {
		return summary, nil, err
	}
	config, err := probes.LoadConfig(p)
	if faults, isBad := errors.AsType[diag.Faults](err); isBad {
		env.PrintFaults(faults.AsWarnings())
	}
	summary = report.Summary{Project: p.Manifest.ProjectName, Blueprints: []report.Blueprint{}, SignOffs: config.SignOffs}
	summary.WaiversHold = func(saved *result.Report) bool { return saved.WaiversHold(config.Waivers, time.Now()) }
	for _, applied := range chosen {
		suite, _ := newChooser(ctx, env, p).OpenApplied(applied, len(slugs) == 0) // saved reports are shown even if the probes cannot be read
		reports, faults := result.LoadAll(p.Files, applied.Slug)
		unreadable = append(unreadable, faults.AsWarnings()...)
		summary.Add(suite, reports, func(probe report.Probe) string { return env.Command("probe", "run", probe.ID) })
	}
	return summary, unreadable, nil
}

func printSummary(env *ui.Env, summary report.Summary) {
	if len(summary.Blueprints) == 0 {
		env.Stdout.Linef("no blueprint is applied.")
		return
	}
	for _, b := range summary.Blueprints {
		env.Stdout.Markedf(ui.Bold, b.Slug, "%s: probes cover %d of %d criteria", b.Version, b.Covered(), len(b.Criteria))
		for _, probe := range b.Probes {
			printSavedProbe(env, probe)
		}
		for _, module := range b.Unrunnable {
			printStatus(env, "  ", report.NotRun, "%s (%s)", module.Name, module.Reason)
		}
		printCriteria(env, b.Criteria)
		for _, story := range b.BrokenStories {
			env.Warnf("%s %s", story, report.BrokenStoryNote)
		}
		env.Stdout.Linef("")
	}
	for _, subject := range summary.Subjects() {
		env.Stdout.Linef("subject: %s", subject)
	}
	if summary.UsesReference() {
		env.Stdout.Linef("%s", report.ReferenceWarning)
	}
	for _, state := range summary.Commits() {
		env.Stdout.Linef("ran on: %s", state)
	}
	if warning := summary.OtherCommit(); warning != "" {
		env.Stdout.Markedf(ui.Yellow, "[warning]", "%s", warning)
	}
	tally := summary.ProbeTally()
	env.Stdout.Linef("probes: %s", tally)
	if unjudged := summary.UnjudgedChecks(); unjudged > 0 {
		env.Stdout.Linef("checks: %d unjudged", unjudged)
	}
	env.Stdout.Linef("criteria: %s", summary.CriterionTally())
	if tally[report.Stale]+tally[report.NotRun] > 0 || summary.OtherCommit() != "" {
		env.Stdout.Linef("to bring them up to date: %s", env.Command("probe", "run"))
	}
}

func printStatus(env *ui.Env, indent string, status report.Status, format string, args ...any) {
	mark := fmt.Sprintf("%s%-8s", indent, status.Label())
	colours := map[report.Status]ui.Colour{report.Pass: ui.Green, report.Fail: ui.Red, report.Warn: ui.Yellow, report.Stale: ui.Yellow}
	if c, coloured := colours[status]; coloured {
		env.Stdout.Markedf(c, mark, format, args...)
	} else {
		env.Stdout.Linef("%s %s", mark, fmt.Sprintf(format, args...))
	}
}

func printSavedProbe(env *ui.Env, probe report.Probe) {
	var notes []string
	if probe.Report != nil {
		notes = append(notes, probe.Report.RunAt.UTC().Format("2006-01-02 15:04 UTC"))
	}
	if note := probe.Note(); note != "" {
		notes = append(notes, note)
	}
	printStatus(env, "  ", probe.Status, "%s", strings.TrimSuffix(probe.Name+" ("+strings.Join(notes, "; ")+")", " ()"))
	if probe.Status != report.Stale {
		for _, failure := range probe.Failures() {
			env.Stdout.Linef("%13s%s", "", strings.TrimSuffix(failure.Headline()+": "+result.ListSome(failure.Targets, 3), ": "))
		}
	}
}

func printCriteria(env *ui.Env, criteria []report.Criterion) {
	width := 0
	for _, criterion := range criteria {
		width = max(width, len(criterion.ID))
	}
	if width > 0 {
		env.Stdout.Linef("  criteria:")
	}
	for _, criterion := range criteria {
		by := strings.TrimSuffix(" ("+strings.Join(criterion.Probes, ", ")+")", " ()")
		printStatus(env, "    ", criterion.Status, "%-*s  %s%s", min(width, 40), criterion.ID, criterion.Description, by)
		for _, note := range criterion.Notes() {
			env.Stdout.Linef("%15s%s", "", note)
		}
	}
}
