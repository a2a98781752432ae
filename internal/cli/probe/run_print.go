package probe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/project"
)

// printProbeRun prints what follows the line for each probe.
func printProbeRun(env *ui.Env, run *probeRun) {
	if !run.options.quiet {
		printNotRun(env, run.Choice)
	}
	// A setup error usually affects every probe, so print it in full only once.
	firstWith := map[string]string{}
	for _, report := range run.reports {
		if report.Verdict == result.Pass {
			continue
		}
		env.Stdout.Linef("")
		env.Stdout.Markedf(colourOfVerdict(report.Verdict), strings.ToUpper(string(report.Verdict)), "%s", report.ID())
		first := report.Extra.Failures[0]
		trouble := first.Check + first.Expected + first.Seen + report.Extra.Stderr
		if earlier, seen := firstWith[trouble]; seen && first.Cause == result.SetUp && report.Extra.Waiver == nil {
			env.Stdout.Linef("  set-up trouble: %s, as in %s", first.Check, earlier)
			continue
		}
		firstWith[trouble] = report.ID()
		printProbeFailures(env, report)
		env.Stdout.Linef("  rerun: %s", rerunCommand(env, run, report))
	}
	if run.options.quiet && !run.failed() {
		return
	}
	if run.count(result.Pass) < len(run.reports) {
		env.Stdout.Linef("")
	}
	printProbeSummary(env, run)
}

func printNotRun(env *ui.Env, choice *probes.Choice) {
	for _, suite := range choice.Suites {
		if len(suite.NotRun) > 0 && !suite.Lent {
			env.Notef("%d of the probes of %s are not run: %s", len(suite.NotRun), suite.Slug, suite.NotRun[0].Reason)
		}
	}
	noteLentProbes(env, choice)
}

func printProbeFailures(env *ui.Env, report *result.Report) {
	anchor := ""
	for _, failure := range report.Extra.Failures {
		if next := report.Results[failure.Result].Anchor; failure.Cause == result.BrokenRule && next != anchor {
			anchor = next
			env.Stdout.Linef("  %s: %s", anchor, failure.Criterion)
		}
		env.Stdout.Linef("  %s: %s", map[result.Cause]string{
			result.BrokenRule: "failed check", result.SetUp: "set-up trouble", result.BadScript: "bad probe", result.BadWaiver: "bad waiver",
		}[failure.Cause], failure.Check)
		if failure.Expected != "" {
			env.Stdout.Linef("    expected  %s", failure.Expected)
		}
		env.Stdout.Linef("    seen      %s", failure.Seen)
		place := failure.File
		if failure.Line > 0 {
			place += ":" + strconv.Itoa(failure.Line)
		}
		env.Stdout.Linef("    at        %s", place)
	}
	if report.Extra.Stderr != "" {
		env.Stdout.Linef("  the end of stderr:")
		env.Stdout.Block("    ", report.Extra.Stderr)
	}
	if waiver := report.Extra.Waiver; report.Verdict == result.Warn {
		env.Stdout.Linef("  waived until %s: %s", waiver.Expires, waiver.Reason)
	}
}

func printProbeSummary(env *ui.Env, run *probeRun) {
	counts := fmt.Sprintf("%d passed", run.count(result.Pass))
	if waived := run.count(result.Warn); waived > 0 {
		counts += fmt.Sprintf(", %d waived", waived)
	}
	if run.failed() {
		counts += fmt.Sprintf(", %d failed", run.count(result.Fail))
	}
	where := "reports are in " + project.ReportsPath("")
	if len(run.Folders) > 0 {
		where = "no reports are saved for a blueprint that is named by its folder"
	}
	env.Stdout.Linef("%s in %s; %s", counts, inSeconds(run.took), where)

	switch judged := run.subject(); {
	case judged.Kind == result.ReferenceSubject:
		env.Stdout.Linef("subject: rcf's built-in reference, so your code was not tested; to test your code: %s", env.Command("probe", "init", "STACK"))
	case judged.Name != "":
		env.Stdout.Linef("subject: %s (%s)", judged.Name, shellquote.Join(judged.Command...))
	case judged.Kind == result.ProjectSubject:
		env.Stdout.Linef("subject: %s", shellquote.Join(judged.Command...))
	case slices.ContainsFunc(run.Probes, func(probe *probes.Probe) bool { return probe.UsesSubject }) && run.options.requireSubject:
		env.Stdout.Linef("subject: none; to set one up: %s", env.Command("probe", "init", "STACK"))
	}
}

// rerunCommand formats the command that runs one of a run's probes again, in the same way.
func rerunCommand(env *ui.Env, run *probeRun, report *result.Report) string {
	name := report.ID()
	if folder, named := run.Folders[run.Probes[slices.Index(run.reports, report)].Suite]; named {
		name = strings.TrimSuffix(folder, "/") + "/" + report.Probe
	}
	words := []string{"probe", "run", name}
	if run.options.subject != nil {
		words = append(words, "--subject", shellquote.Join(run.options.subject...))
	} else if run.options.requireSubject {
		words = append(words, "--require-subject")
	}
	if name != report.ID() {
		for _, answer := range run.options.answers {
			words = append(words, "--answer", answer)
		}
	}
	if run.options.timeout != 0 {
		words = append(words, "--timeout", run.options.timeout.String())
	}
	return env.Command(words...)
}
