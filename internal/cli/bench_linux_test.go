package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/testenv"
)

// BenchmarkProcesses times whole runs of a released build, and compares each round with the minimum cost of the same work.
// The figures are medians. scripts/bench-blueprints runs it.
func BenchmarkProcesses(b *testing.B) {
	rcf := buildForRelease(b)
	for _, documents := range []int{64, 640, 6400} {
		b.Run(fmt.Sprintf("documents=%d", documents), func(b *testing.B) {
			dir := b.TempDir()
			testenv.Blueprint("sample", "1.0.0", documents).Write(b, filepath.Join(dir, "sample"))
			verbs := map[string][]string{
				"add":      {rcf, "-C", "project", "define", "blueprint", "add", "../sample", "--no-probes"},
				"validate": {rcf, "-C", "project", "define", "validate"},
				"status":   {rcf, "-C", "project", "define", "blueprint", "status"},
			}
			watch := stopwatch{b, dir, map[string][]time.Duration{}}
			for b.Loop() {
				watch.startAfresh(rcf)
				watch.time("start", []string{rcf, "--version"})
				watch.time("floor", []string{rcf, "--version"}, []string{"cp", "-r", "sample", "floor/a"}, []string{"cp", "-r", "sample", "floor/b"}, []string{"sync", "-f", "floor"})
				for _, verb := range []string{"add", "validate", "status"} {
					watch.time(verb, verbs[verb])
				}
			}
			watch.startAfresh(rcf)
			for _, verb := range []string{"add", "validate", "status"} {
				b.ReportMetric(watch.peakMiB(verbs[verb]), verb+"-MiB")
			}
			watch.report("add/floor", "validate/start", "status/start")
		})
	}
}

// BenchmarkProbeRun times a run of jobs-background's probes, and compares it with its slowest probe, both in that run and alone.
func BenchmarkProbeRun(b *testing.B) {
	rcf := buildForRelease(b)
	watch := stopwatch{b, b.TempDir(), map[string][]time.Duration{}}
	watch.run(rcf, "define", "blueprint", "add", "--init", "messaging-queue-sql", "jobs-background", "--no-probes")
	scripts, _ := filepath.Glob(filepath.Join(watch.dir, "rcf/blueprints/jobs-background/contributions/probes/*.txtar"))
	for b.Loop() {
		watch.time("together", []string{rcf, "probe", "run", "jobs-background"})
		watch.times["slowest"] = append(watch.times["slowest"], slowestReport(b, watch.dir))
		alone := stopwatch{b, watch.dir, map[string][]time.Duration{}}
		for _, script := range scripts {
			alone.time("each", []string{rcf, "probe", "run", "jobs-background/" + strings.TrimSuffix(filepath.Base(script), ".txtar")})
		}
		watch.times["alone"] = append(watch.times["alone"], slices.Max(alone.times["each"]))
	}
	watch.report("together/slowest", "together/alone")
}

func slowestReport(b *testing.B, root string) (slowest time.Duration) {
	for _, text := range testenv.ReadTree(b, filepath.Join(root, project.ReportsPath("jobs-background"))) {
		var report result.Report
		jsondoc.Doc{Text: []byte(text)}.Decode(&report)
		slowest = max(slowest, time.Duration(report.Extra.DurationMs)*time.Millisecond)
	}
	return slowest
}

func buildForRelease(b *testing.B) string {
	rcf := filepath.Join(b.TempDir(), "rcf")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", rcf, "../../cmd/rcf")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	testenv.Must(b, build.Run())
	return rcf
}

// A stopwatch runs commands in a folder, and keeps their times by name.
type stopwatch struct {
	b     *testing.B
	dir   string
	times map[string][]time.Duration
}

func (s stopwatch) run(words ...string) {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = s.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		s.b.Fatalf("%s: %v\n%s", words, err, output)
	}
}

// startAfresh leaves a new project, an empty folder for the floor, and nothing to be synced.
func (s stopwatch) startAfresh(rcf string) {
	s.run("rm", "-rf", "project", "floor")
	s.run("mkdir", "floor")
	s.run(rcf, "-C", "project", "init")
	s.run("sync", "-f", ".")
}

func (s stopwatch) time(name string, commands ...[]string) {
	start := time.Now()
	for _, words := range commands {
		s.run(words...)
	}
	s.times[name] = append(s.times[name], time.Since(start))
}

// peakMiB asks GNU time, since Linux counts our own memory in that of a child that we start.
func (s stopwatch) peakMiB(words []string) float64 {
	s.run(slices.Concat([]string{testenv.Program(s.b, "time"), "-f", "%M", "-o", "peak"}, words)...)
	text, err := os.ReadFile(filepath.Join(s.dir, "peak"))
	testenv.Must(s.b, err)
	kiB, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	testenv.Must(s.b, err)
	return kiB / 1024
}

// report gives each median, and the ratios that are named as "a/b".
func (s stopwatch) report(ratios ...string) {
	medians := map[string]float64{}
	for name, times := range s.times {
		slices.Sort(times)
		medians[name] = times[len(times)/2].Seconds() * 1000
		s.b.ReportMetric(medians[name], name+"-ms")
	}
	for _, ratio := range ratios {
		over, under, _ := strings.Cut(ratio, "/")
		s.b.ReportMetric(medians[over]/medians[under], ratio)
	}
	s.b.ReportMetric(0, "ns/op")
}
