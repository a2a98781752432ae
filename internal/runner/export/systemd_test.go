package export_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

func analyze(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "systemd-analyze"), args...)
	cmd.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("systemd-analyze %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestSystemdKeepsTheSlots(t *testing.T) {
	elapse := regexp.MustCompile(`(?:Next elapse|Iter\S* #\d+): \w+ (\S+ \S+) UTC`)
	// Few have a zone, since systemd forks for each slot of those.
	definitions := []jobs.Job{{Cron: "0 9 1,15 * 5", Zone: "Europe/Paris"}, {Cron: "0 0 */2 * 5-7"}, {Cron: "* * * * *"}}
	for _, expression := range schedules(60) {
		definitions = append(definitions, jobs.Job{Cron: expression})
	}
	for _, job := range definitions {
		var calendars []string
		for line := range strings.Lines(mustExport(t, "systemd", options, job).Files[1].Content) {
			if calendar, ok := strings.CutPrefix(strings.TrimSpace(line), "OnCalendar="); ok {
				calendars = append(calendars, calendar)
			}
		}
		args := []string{"calendar", fmt.Sprint("--iterations=", comparedSlots), fmt.Sprint("--base-time=@", start.Unix())}
		var got []time.Time
		for _, found := range elapse.FindAllStringSubmatch(analyze(t, append(args, calendars...)...), -1) {
			slot, err := time.Parse(time.DateTime, found[1])
			testenv.Must(t, err)
			got = append(got, slot)
		}
		slices.SortFunc(got, time.Time.Compare)
		got = slices.Compact(got)
		requireSlots(t, job, strings.Join(calendars, " or "), got[:min(len(got), comparedSlots)])
	}
}

func TestSystemdTakesTheUnits(t *testing.T) {
	here := options
	here.Program, here.Dir = testenv.Program(t, "true"), `/srv/it's "$HOME" 100%`
	verifyUnits(t, here)
	here.Root, here.Program, here.Dir = filepath.Dir(here.Program), "./true", "."
	verifyUnits(t, here)
}

func verifyUnits(t *testing.T, here export.Options) {
	dir, args := t.TempDir(), []string{"verify"}
	for _, file := range mustExport(t, "systemd", here, jobs.Job{Name: "a:b", Cron: "0 0 1,15 * 5", Zone: "Europe/Paris"}).Files {
		args = append(args, filepath.Join(dir, file.Name))
		testenv.Must(t, os.WriteFile(args[len(args)-1], []byte(file.Content), 0o644))
	}
	if complaints := analyze(t, args...); strings.Contains(complaints, "shop-") {
		t.Error(complaints)
	}
}
