package blueprints_test

import (
	"bytes"
	"flag"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

var thorough = flag.Bool("thorough", false, "run every fault, not only one for each check, and probe under large answers")

// A fault is one bug, and the checks of a probe that must fail because of it.
type fault struct {
	name     string
	checks   []string
	program  string   // for probetest's proxy
	mistake  bool     // name is a key of mistakes
	old, new string   // an edit to blueprint.json
	answers  []string // the project's, if the defaults do not show the bug
}

func proxied(name, program string, checks ...string) fault {
	return fault{name: name, program: program, checks: checks}
}

func misconfigured(name string, checks ...string) fault {
	return fault{name: name, mistake: true, checks: checks}
}

func edited(name, old, replacement string, checks ...string) fault {
	return fault{name: name, old: old, new: replacement, checks: checks}
}

func (f fault) under(answers ...string) fault {
	f.answers = answers
	return f
}

// A part is one part of a probe, with the files at the end of its script.
type part struct {
	probe, script, files string
}

var (
	partLine   = regexp.MustCompile(`(?m)^part '.*\n`)
	anchorLine = regexp.MustCompile(`(?m)^anchor .*\n`)
	checkLine  = regexp.MustCompile(`(?m)^(?:\[\S+\] )*(?:check|await|each) '([^']*)'`)
	// Other kinds of subject have their own tests.
	adapterOrCommand = regexp.MustCompile(`(?m)^(subject start|run rcf)\b`)
)

func partsOf(bp *blueprint.Blueprint) (parts []part) {
	for _, name := range slices.Sorted(maps.Keys(bp.Files)) {
		probe, isProbe := strings.CutSuffix(path.Base(name), ".txtar")
		if !isProbe {
			continue
		}
		script, _, _ := strings.Cut(string(bp.Files[name]), "\n-- ")
		for _, text := range partLine.Split(script, -1) {
			if adapterOrCommand.MatchString(text) {
				parts = append(parts, part{probe, text, string(bp.Files[name][len(script):])})
			}
		}
	}
	return parts
}

func (p part) checks() (names []string) {
	for _, match := range checkLine.FindAllStringSubmatch(p.script, -1) {
		names = append(names, match[1])
	}
	return names
}

// through returns the part as a script that stops once it has made these checks.
func (p part) through(checks []string) string {
	for _, match := range checkLine.FindAllStringSubmatchIndex(p.script, -1) {
		if len(checks) == 0 {
			return p.script[:match[0]] + p.files
		}
		checks = without(checks, []string{p.script[match[2]:match[3]]})
	}
	return p.script + p.files
}

// A trial runs one part of a probe against one fault. The other parts cannot see it, and would only take time.
type trial struct {
	fault
	part
	blueprint *blueprint.Blueprint
}

// faultsOf puts the faults that fail most checks first.
func faultsOf(probe string) []fault {
	faults := slices.Concat(backgroundFaults[probe], queueFaults[probe], recoveryFaults[probe])
	slices.SortStableFunc(faults, func(a, b fault) int { return len(b.checks) - len(a.checks) })
	return faults
}

// trials pairs the part with its faults, and also returns the checks that have none.
func (p part) trials(bp *blueprint.Blueprint) (trials []trial, unproven []string) {
	unproven = p.checks()
	for _, fault := range faultsOf(p.probe) {
		wanted := unproven
		if *thorough {
			wanted = p.checks()
		}
		if fault.checks = without(fault.checks, without(fault.checks, wanted)); len(fault.checks) > 0 {
			trials = append(trials, trial{fault, p, bp})
			unproven = without(unproven, fault.checks)
		}
	}
	return trials, unproven
}

// plan fails the test unless every check has a fault, and every fault a check.
func plan(t *testing.T) (all []trial) {
	planned, known := map[string]bool{}, map[string][]string{}
	for _, slug := range slices.Concat([]string{"jobs-background"}, recoveryBlueprints, queueBlueprints, []string{triggerBlueprint}) {
		bp := load(t, slug)
		for _, part := range partsOf(bp) {
			// The queue providers share most of their parts.
			text := strings.TrimSpace(anchorLine.ReplaceAllString(part.script, ""))
			if planned[text] {
				continue
			}
			planned[text] = true
			known[part.probe] = append(known[part.probe], part.checks()...)
			trials, unproven := part.trials(bp)
			all = append(all, trials...)
			if len(unproven) > 0 {
				t.Errorf("%s/%s: no fault shows that %q can fail", slug, part.probe, unproven)
			}
		}
	}
	for probe, checks := range known {
		for _, fault := range faultsOf(probe) {
			if unknown := without(fault.checks, checks); len(unknown) > 0 {
				t.Errorf("%s has no check %q", probe, unknown)
			}
		}
	}
	return all
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func (tr trial) timesBackoff() bool { return strings.Contains(tr.script, "samples(") }

// mostlyWaits reports whether the trial sits through a timeout or a backoff.
func (tr trial) mostlyWaits() bool {
	awaited := func(check string) bool { return strings.Contains(tr.script, "await '"+check+"'") }
	return slices.ContainsFunc(tr.fault.checks, awaited) || tr.timesBackoff() || strings.Contains(tr.program, "sleepMs")
}

// write makes a copy of the blueprint whose only probe is the trial's, and returns that probe's path.
func (tr trial) write(t *testing.T) string {
	dir, tree := t.TempDir(), testenv.Tree{"contributions/probes/trial.txtar": tr.through(tr.fault.checks)}
	for name, content := range tr.blueprint.Files {
		if name == blueprint.DefinitionFile && tr.old != "" {
			content = bytes.ReplaceAll(content, []byte(tr.old), []byte(tr.new))
		}
		if path.Ext(name) != ".txtar" {
			tree[name] = string(content)
		}
	}
	tree.Write(t, dir)
	return filepath.Join(dir, "trial")
}

func (tr trial) run(t *testing.T, project probetest.Project) {
	if tr.answers != nil {
		project = apply(t, tr.answers...)
	}
	args := []string{tr.write(t)}
	if tr.mistake {
		args = append(args, serviceWith(t, tr.name))
	}
	// The backoff checks allow for the lateness that they measure, so a stall of the machine can hide a fault.
	for try := 1; ; try++ {
		report := project.Run(t, tr.program, args...)[0]
		missed := slices.DeleteFunc(slices.Clone(tr.fault.checks), func(check string) bool {
			return slices.ContainsFunc(report.Extra.Failures, func(f result.Failure) bool { return f.Cause == result.BrokenRule && f.Check == check })
		})
		if len(missed) == 0 {
			return
		}
		if try == 3 || !tr.timesBackoff() {
			t.Fatalf("%q should fail. The verdict is %s:\n%s", missed, report.Verdict, probetest.Failures(report))
		}
	}
}

// runAll runs subtests, this many at a time. t.Parallel allows too few for tests that mostly wait.
func runAll[T any](t *testing.T, limit int, cases []T, name func(T) string, test func(*testing.T, T)) {
	var running errgroup.Group
	running.SetLimit(limit)
	for _, next := range cases {
		running.Go(func() error {
			t.Run(name(next), func(t *testing.T) { test(t, next) })
			return nil
		})
	}
	testenv.Must(t, running.Wait())
}

func TestEveryCheckCatchesABrokenSubject(t *testing.T) {
	trials := plan(t)
	if testing.Short() {
		t.Skip("the rest only runs other programs")
	}
	t.Parallel()
	project := probetest.Apply(t, "messaging-queue-sql", "jobs-background")
	// Hundreds of short processes use much less time like this.
	project.Env = []string{"GOMAXPROCS=1", "GOGC=800"}
	name := func(tr trial) string { return path.Join(tr.blueprint.Slug, tr.probe, tr.name) }
	run := func(t *testing.T, tr trial) { tr.run(t, project) }
	var slow sync.WaitGroup
	slow.Go(func() {
		runAll(t, 20, slices.DeleteFunc(slices.Clone(trials), func(tr trial) bool { return !tr.mostlyWaits() }), name, run)
	})
	runAll(t, 3, slices.DeleteFunc(slices.Clone(trials), trial.mostlyWaits), name, run)
	slow.Wait()
}
