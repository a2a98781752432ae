package probe

import (
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/project"
)

// printProbeRun prints what follows the line for each probe.
func printProbeRun(env *ui.Env, run *probeRun) {
	if !run.options.quiet {
		printNotRun(env, run.Choice)
	}
	printed := printFailures(env, run.summary)
	if run.options.quiet && run.summary.OK() {
		return
	}
	gaps := run.summary.Gaps()
	if gaps != nil {
		env.Stdout.Linef("")
	}
	for _, gap := range gaps {
		env.Stdout.Markedf(ui.Yellow, "not checked:", "%s", gap)
		if gap.Fix != "" {
			env.Stdout.Linef("  to check it: %s", gap.Fix)
		}
	}
	if printed || gaps != nil {
		env.Stdout.Linef("")
	}
	printProbeSummary(env, run)
}

func printFailures(env *ui.Env, summary report.Summary) (printed bool) {
	// A setup error usually affects every probe, so print it in full only once.
	firstWith := map[string]string{}
	for _, probe := range summary.Probes() {
		failures := probe.Failures()
		if len(failures) == 0 || len(failures) == 1 && probe.Report.LacksSubject() {
			continue
		}
		printed = true
		env.Stdout.Linef("")
		env.Stdout.Markedf(colourOfVerdict(probe.Verdict), strings.ToUpper(string(probe.Verdict)), "%s", probe.ID)
		first, stderr := failures[0], probe.Report.Extra.Stderr
		trouble := first.Check + first.Expected + first.Seen + strings.Join(first.Targets, " ") + stderr
		if earlier, seen := firstWith[trouble]; seen && (first.Cause == result.SetUp || first.Cause == result.Changed) && len(failures) == 1 {
			env.Stdout.Linef("  %s, as in %s", first.Headline(), earlier)
			continue
		}
		firstWith[trouble] = probe.ID
		for _, line := range probe.Explanation() {
			env.Stdout.Linef("  %s", line)
		}
		if stderr != "" {
			env.Stdout.Linef("  the end of stderr:")
			env.Stdout.Block("    ", stderr)
		}
		env.Stdout.Linef("  rerun: %s", probe.Rerun)
	}
	return printed
}

func printNotRun(env *ui.Env, choice *probes.Choice) {
	for _, suite := range choice.Suites {
		if len(suite.NotRun) > 0 && !suite.Lent {
			env.Notef("%d of the probes of %s are not run: %s", len(suite.NotRun), suite.Slug, suite.NotRun[0].Reason)
		}
	}
	noteLentProbes(env, choice)
}

func printProbeSummary(env *ui.Env, run *probeRun) {
	where := "reports are in " + project.ReportsPath("")
	if len(run.Folders) > 0 {
		where = "no reports are saved for a blueprint that is named by its folder"
	}
	env.Stdout.Linef("%s in %s; %s", run.summary.Counts(), inSeconds(run.took), where)
	for _, subject := range run.subjects() {
		if subject.Kind == result.ReferenceSubject {
			env.Stdout.Linef("subject: rcf's built-in reference, so your code was not tested; to test your code: %s", env.Command("probe", "init"))
		} else {
			env.Stdout.Linef("%s: %s", subject.Key, subject)
		}
	}
}

// rerunCommand formats the command that runs one of a run's probes again, in the same way.
func rerunCommand(env *ui.Env, run *probeRun, report *result.Report) string {
	name := report.ID()
	if folder, named := run.Folders[run.Probes[slices.Index(run.reports, report)].Suite]; named {
		name = strings.TrimSuffix(folder, "/") + "/" + report.Probe
	}
	var secrets redact.Secrets
	secrets.AddEnvironment(slices.Concat(os.Environ(), run.options.answers)...)
	secrets.AddCommand(run.options.subject)
	words := []string{"probe", "run", name}
	switch {
	case run.options.subject != nil:
		words = append(words, "--subject", secrets.Mask(shellquote.Join(run.options.subject...)))
	case run.options.fallback == probes.NoReference:
		words = append(words, "--require-subject")
	case run.options.fallback != probes.ReferenceIfItFits && report.Subject.Kind == result.ReferenceSubject:
		words = append(words, "--reference")
	}
	if name != report.ID() {
		for _, answer := range run.options.answers {
			words = append(words, "--answer", secrets.Mask(answer))
		}
	}
	if run.options.timeout != 0 {
		words = append(words, "--timeout", run.options.timeout.String())
	}
	return env.Command(words...)
}
