package subject_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"

	"github.com/rcf/rcf/blueprints"
	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

var recoveryBlueprints = []string{"jobs-catch-up", "jobs-failure-alerts", "jobs-run-safety", "jobs-recovery"}

func apply(t *testing.T, answers ...string) probetest.Project {
	t.Helper()
	args := slices.Concat([]string{"messaging-queue-sql", "jobs-background"}, recoveryBlueprints)
	for _, answer := range answers {
		args = append(args, "--answer", answer)
	}
	return probetest.Apply(t, args...)
}

func serviceWith(t *testing.T, mistake string) string {
	self, err := os.Executable()
	testenv.Must(t, err)
	return "--subject=" + shellquote.Join(self, serviceArgument, mistake)
}

func TestSoundServicePassesEveryRule(t *testing.T) {
	project := apply(t)
	project.Passes(t, "", serviceWith(t, "none"))
	report, err := project.Command("probe", "report").Output()
	testenv.Must(t, err)
	for i, rules := range []int{5, 6, 6, 11} {
		if want := fmt.Sprintf("%s 1.1.0: probes cover %d of ", recoveryBlueprints[i], rules); !bytes.Contains(report, []byte(want)) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}

func TestReferencePassesOnPostgres(t *testing.T) {
	t.Setenv("RCF_QUEUE_URL", testenv.Postgres(t))
	for _, report := range apply(t).Run(t, "", recoveryBlueprints...) {
		if report.Verdict != result.Pass || !strings.Contains(report.Subject.Name, "PostgreSQL") {
			t.Errorf("%s on %s: %s\n%s", report.ID(), report.Subject.Name, report.Verdict, probetest.Failures(report))
		}
	}
}

func TestReferencePassesUnderOtherAnswers(t *testing.T) {
	for name, answers := range map[string][]string{
		"least": {
			"scheduler-mode=external", "failure-threshold=1", "alert-retry-minutes=[1]", "alert-repeat-minutes=[1]", "daily-spend-ceiling=1",
			"ambiguous-after-minutes=1", "retention-months=1", "dispatcher-silence-minutes=1", "reconcile-silence-days=1",
		},
		"large": {
			"failure-threshold=7", "alert-retry-minutes=[525600,2,7]", "alert-repeat-minutes=[9,525600,3,1,4]", "daily-spend-ceiling=9007199254740991",
			"ambiguous-after-minutes=525600", "retention-months=1200", "dispatcher-silence-minutes=525600", "reconcile-silence-days=365",
		},
	} {
		t.Run(name, func(t *testing.T) {
			apply(t, answers...).Passes(t, "", "jobs-failure-alerts", "jobs-run-safety", "jobs-recovery")
		})
	}
}

func TestProbesCatchFaults(t *testing.T) {
	// Some faults are caught only when a wait runs out, so more run at once than t.Parallel allows.
	var running errgroup.Group
	running.SetLimit(8)
	catchAll := func(project probetest.Project, probe string, faults []fault) {
		if len(faults) == 0 {
			t.Errorf("no broken subject shows that %s can fail", probe)
		}
		for _, fault := range faults {
			running.Go(func() error {
				t.Run(probe+"/"+fault.name, func(t *testing.T) { catches(t, project, probe, fault) })
				return nil
			})
		}
	}
	project, withCeiling := apply(t), apply(t, "daily-spend-ceiling=500")
	files, err := fs.Glob(blueprints.Files, "*/contributions/probes/*.txtar")
	testenv.Must(t, err)
	for _, file := range files {
		if slug, _, _ := strings.Cut(file, "/"); slices.Contains(recoveryBlueprints, slug) {
			probe := slug + "/" + strings.TrimSuffix(path.Base(file), ".txtar")
			catchAll(project, probe, faults[probe])
		}
	}
	catchAll(withCeiling, "jobs-run-safety/spend-ceiling", ceilingFaults)
	testenv.Must(t, running.Wait())
}

func catches(t *testing.T, project probetest.Project, probe string, fault fault) {
	if fault.program != "" {
		project.Catches(t, probe, faultDefinitions+fault.program, fault.check)
		return
	}
	report := project.Run(t, "", probe, serviceWith(t, fault.name))[0]
	if found := report.Extra.Failures; len(found) == 0 || found[0].Cause != result.BrokenRule || found[0].Check != fault.check {
		t.Errorf("the check %q should fail first:\n%s", fault.check, probetest.Failures(report))
	}
}
