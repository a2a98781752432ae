package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/project"
)

// A probeProgress prints a line for each probe. On a terminal it does so as they
// finish, above a line that counts them. Elsewhere it keeps to their order.
type probeProgress struct {
	a       *app
	run     *probeRun
	live    bool
	began   time.Time
	stopped chan struct{}

	mu      sync.Mutex
	done    []*result.Report
	printed int
}

const clearLine = "\r\x1b[K"

func (a *app) showProgress(run *probeRun) *probeProgress {
	p := &probeProgress{
		a: a, run: run, live: a.stdout.isTerminal && !a.json && !run.options.quiet, began: time.Now(),
		stopped: make(chan struct{}), done: make([]*result.Report, len(run.probes)),
	}
	if p.live {
		go p.tick()
	}
	return p
}

func (p *probeProgress) tick() {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-p.stopped:
			return
		case <-ticks:
			p.drawCount()
		}
	}
}

func (p *probeProgress) drawCount() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		fmt.Fprintf(p.a.stdout, "%sprobing: %d of %d done, %s", clearLine, p.printed, len(p.done), inSeconds(time.Since(p.began)))
	}
}

func (p *probeProgress) finished(index int, report *result.Report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		fmt.Fprint(p.a.stdout, clearLine)
		p.print(report)
		return
	}
	for p.done[index] = report; p.printed < len(p.done) && p.done[p.printed] != nil; {
		p.print(p.done[p.printed])
	}
}

func (p *probeProgress) print(report *result.Report) {
	if p.printed++; p.a.json || p.run.options.quiet {
		return
	}
	took := inSeconds(time.Duration(report.Extra.DurationMs) * time.Millisecond)
	p.a.stdout.markedf(colourOfVerdict(report.Verdict), string(report.Verdict), "%s (%s)", report.ID(), took)
}

func (p *probeProgress) stop() {
	close(p.stopped)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		p.live = false
		fmt.Fprint(p.a.stdout, clearLine)
	}
}

func inSeconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func colourOfVerdict(verdict result.Verdict) colour {
	return map[result.Verdict]colour{result.Pass: green, result.Warn: yellow, result.Fail: red}[verdict]
}

// printProbeRun prints what follows the line for each probe.
func (a *app) printProbeRun(run *probeRun) {
	if !run.options.quiet {
		a.printNotRun(run.probeChoice)
	}
	// Set-up trouble tends to strike every probe alike, and is worth reading once.
	firstWith := map[string]string{}
	for _, report := range run.reports {
		if report.Verdict == result.Pass {
			continue
		}
		a.stdout.linef("")
		a.stdout.markedf(colourOfVerdict(report.Verdict), strings.ToUpper(string(report.Verdict)), "%s", report.ID())
		first := report.Extra.Failures[0]
		trouble := first.Check + first.Expected + first.Seen + report.Extra.Stderr
		if earlier, seen := firstWith[trouble]; seen && first.Cause == result.SetUp && report.Extra.Waiver == nil {
			a.stdout.linef("  set-up trouble: %s, as in %s", first.Check, earlier)
			continue
		}
		firstWith[trouble] = report.ID()
		a.printProbeFailures(report)
		a.stdout.linef("  rerun: %s", a.rerunCommand(run, report))
	}
	if run.options.quiet && !run.failed() {
		return
	}
	if run.count(result.Pass) < len(run.reports) {
		a.stdout.linef("")
	}
	a.printProbeSummary(run)
}

func (a *app) printNotRun(choice *probeChoice) {
	for _, suite := range choice.suites {
		if len(suite.NotRun) > 0 && !suite.Lent {
			a.stderr.linef("[note] %d of the probes of %s are not run: %s", len(suite.NotRun), suite.Slug, suite.NotRun[0].Reason)
		}
	}
	a.noteLentProbes(choice)
}

func (a *app) printProbeFailures(report *result.Report) {
	anchor := ""
	for _, failure := range report.Extra.Failures {
		if next := report.Results[failure.Result].Anchor; failure.Cause == result.BrokenRule && next != anchor {
			anchor = next
			a.stdout.linef("  %s: %s", anchor, failure.Criterion)
		}
		a.stdout.linef("  %s: %s", map[result.Cause]string{
			result.BrokenRule: "failed check", result.SetUp: "set-up trouble", result.BadScript: "bad probe", result.BadWaiver: "bad waiver",
		}[failure.Cause], failure.Check)
		if failure.Expected != "" {
			a.stdout.linef("    expected  %s", failure.Expected)
		}
		a.stdout.linef("    seen      %s", failure.Seen)
		place := failure.File
		if failure.Line > 0 {
			place += ":" + strconv.Itoa(failure.Line)
		}
		a.stdout.linef("    at        %s", place)
	}
	if report.Extra.Stderr != "" {
		a.stdout.linef("  the end of stderr:")
		a.stdout.block("    ", report.Extra.Stderr)
	}
	if waiver := report.Extra.Waiver; report.Verdict == result.Warn {
		a.stdout.linef("  waived until %s: %s", waiver.Expires, waiver.Reason)
	}
}

func (a *app) printProbeSummary(run *probeRun) {
	counts := fmt.Sprintf("%d passed", run.count(result.Pass))
	if waived := run.count(result.Warn); waived > 0 {
		counts += fmt.Sprintf(", %d waived", waived)
	}
	if run.failed() {
		counts += fmt.Sprintf(", %d failed", run.count(result.Fail))
	}
	where := "reports are in " + project.ReportsPath("")
	if len(run.folders) > 0 {
		where = "no reports are saved for a blueprint that is named by its folder"
	}
	a.stdout.linef("%s in %s; %s", counts, inSeconds(run.took), where)

	switch judged := run.subject(); {
	case judged.Kind == result.ReferenceSubject:
		a.stdout.linef("subject: rcf's own reference, which says nothing about your code; to judge that: %s", a.command("probe", "init", "STACK"))
	case judged.Name != "":
		a.stdout.linef("subject: %s (%s)", judged.Name, shellquote.Join(judged.Command...))
	case judged.Kind == result.ProjectSubject:
		a.stdout.linef("subject: %s", shellquote.Join(judged.Command...))
	case slices.ContainsFunc(run.probes, func(probe *probes.Probe) bool { return probe.UsesSubject }) && run.options.requireSubject:
		a.stdout.linef("subject: none; to set one up: %s", a.command("probe", "init", "STACK"))
	}
}

// rerunCommand spells the command that runs one of a run's probes again, in the same way.
func (a *app) rerunCommand(run *probeRun, report *result.Report) string {
	name := report.ID()
	if folder, named := run.folders[run.probes[slices.Index(run.reports, report)].Suite]; named {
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
	return a.command(words...)
}
