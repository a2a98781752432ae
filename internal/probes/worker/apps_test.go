package worker_test

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected findings in testdata")

func TestMain(m *testing.M) { probetest.Main(m) }

// needs skips a test unless Redis and the stack are installed.
func needs(t *testing.T, stack string) {
	t.Helper()
	if testing.Short() {
		t.Skip("the workers are other programs, which the race detector does not see")
	}
	testenv.Program(t, "redis-server")
	if stack != "bullmq" {
		testenv.Program(t, stack)
		return
	}
	testenv.Program(t, "node")
	if _, err := os.Stat(nodeModules()); err != nil {
		testenv.Skip(t, "needs npm ci --prefix examples/bullmq-worker")
	}
}

func nodeModules() string {
	return filepath.Join(testenv.Root(), "examples", "bullmq-worker", "node_modules")
}

// newProject writes an app into a project that has the blueprints.
func newProject(t *testing.T, stack string, files testenv.Tree) probetest.Project {
	t.Helper()
	needs(t, stack)
	p := probetest.Apply(t, "messaging-queue-external", "jobs-background")
	whole := testenv.ReadTree(t, p.Dir)
	maps.Copy(whole, files)
	whole.Write(t, p.Dir)
	if stack == "bullmq" {
		testenv.Must(t, os.Symlink(nodeModules(), filepath.Join(p.Dir, "node_modules")))
	}
	return p
}

// reportsOf runs probe run --json.
func reportsOf(t *testing.T, cmd *exec.Cmd) []*result.Report {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, exit := cmd.Output()
	var run struct {
		Reports []*result.Report `json:"reports"`
	}
	if err := json.Unmarshal(output, &run); err != nil || len(run.Reports) == 0 {
		t.Fatalf("probe run: %v, %v\n%s%s", exit, err, output, &stderr)
	}
	return run.Reports
}

// findings lists the results about a worker that are no pass, by target, and counts the passes.
// It leaves out the one that every job without a sample has.
func findings(reports []*result.Report) string {
	var lines []string
	passes := map[string]int{}
	for _, report := range reports {
		if report.Probe == "dead-letters" {
			continue // it repeats a check of retry-and-fail
		}
		for _, failure := range report.Extra.Failures {
			r := report.Results[failure.Result]
			lines = append(lines, fmt.Sprintf("%s: FAIL %s (%s): %s\n", r.Target, r.Name(), r.Basis, failure.Seen))
			if failure.Cause != result.BrokenRule {
				lines = append(lines, report.Extra.Stderr)
			} else if r.Fix == "" {
				lines = append(lines, r.Target+": there is no advice\n")
			}
		}
		for _, r := range report.Results {
			if r.Target != "" && r.Verdict == result.Pass {
				passes[r.Name()+" ("+r.Basis+")"]++
			} else if r.Target != "" && r.Verdict == result.Unjudged && !strings.HasPrefix(r.Reason, "rcf replaced its body") {
				lines = append(lines, fmt.Sprintf("%s: unjudged %s: %s\n", r.Target, r.Name(), r.Reason))
			}
		}
	}
	slices.Sort(lines)
	for _, check := range slices.Sorted(maps.Keys(passes)) {
		lines = append(lines, fmt.Sprintf("%d pass %s\n", passes[check], check))
	}
	return strings.Join(lines, "")
}

// judge runs every probe, and checks that the app's files are as they were.
func judge(t *testing.T, p probetest.Project) []*result.Report {
	t.Helper()
	list := func() (names []string) {
		testenv.Must(t, fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, _ fs.DirEntry, err error) error {
			if !strings.HasPrefix(name, ".rcf") {
				names = append(names, name)
			}
			return err
		}))
		return names
	}
	before := list()
	reports := reportsOf(t, p.Command("probe", "run", "--json"))
	if diff := cmp.Diff(before, list()); diff != "" {
		t.Errorf("the app's files changed, or a real body ran:\n%s", diff)
	}
	return reports
}

// TestApps compares the findings on each app with its file "want". A job's name says what is wrong with it.
func TestApps(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/apps/*.txtar")
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			testenv.Must(t, err)
			files, want := testenv.Tree{}, &archive.Files[len(archive.Files)-1]
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
			}
			stack, _, _ := strings.Cut(name, "-")
			got := findings(judge(t, newProject(t, stack, files)))
			for line := range strings.Lines(got) {
				if target, _, _ := strings.Cut(line, ": FAIL"); target != line && isMeantToPass(target) {
					t.Errorf("a false alarm: %s", line)
				}
			}
			if *update {
				want.Data = []byte(got)
				testenv.Must(t, os.WriteFile(path, txtar.Format(archive), 0o666))
			} else if diff := cmp.Diff(string(want.Data), got); diff != "" {
				t.Errorf("the findings differ (-want +got):\n%s", diff)
			}
		})
	}
}

func isMeantToPass(target string) bool {
	name := target[strings.LastIndex(target, ".")+1:]
	return !strings.Contains(name, "/") && (strings.HasPrefix(name, "ok") || strings.HasPrefix(name, "hidden"))
}

// example reads one of the examples, without what running it leaves.
func example(t *testing.T, name string) testenv.Tree {
	t.Helper()
	files := testenv.Tree{}
	dir := os.DirFS(filepath.Join(testenv.Root(), "examples", name))
	for _, pattern := range []string{"*.json", "*.mjs", "*/*.py", "rcf/probes.json"} {
		names, _ := fs.Glob(dir, pattern)
		for _, name := range names {
			text, err := fs.ReadFile(dir, name)
			testenv.Must(t, err)
			files[name] = string(text)
		}
	}
	return files
}

func TestExamplesPass(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"celery", "celery-django", "bullmq-worker", "rq"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack, _, _ := strings.Cut(name, "-")
			got := findings(judge(t, newProject(t, stack, example(t, name))))
			if strings.Contains(got, "FAIL") {
				t.Errorf("it does not pass:\n%s", got)
			}
			for _, check := range []string{"a failure is retried", "the delay between attempts grows", "a final failure is kept",
				"a hung attempt is ended", "a job runs again after its worker is killed", "SIGTERM lets a running job finish"} {
				if !strings.Contains(got, " pass "+check+" (observed)") {
					t.Errorf("it was not seen that %s:\n%s", check, got)
				}
			}
		})
	}
}

// A kit in the project needs no rebuild of rcf. This one is a copy of the kit for RQ.
func TestKitInTheProjectAndWaiver(t *testing.T) {
	t.Parallel()
	files := example(t, "rq")
	for name, text := range testenv.ReadTree(t, "kits/rq") {
		files["rcf/kit/"+name] = text
	}
	files["shop/jobs.py"] = strings.Replace(files["shop/jobs.py"], ", retry=Retry(max=2, interval=[600, 3600])", "", 1)
	files["rcf/probes.json"] = `{"worker": {"stack": "./rcf/kit", "commands": ["rq worker mail default --with-scheduler"]},
		"waivers": [{"probe": "jobs-background/retry-and-fail", "target": "shop.jobs.build_report", "reason": "It runs again tomorrow."}]}`
	report := reportsOf(t, newProject(t, "rq", files).Command("probe", "run", "--json", "jobs-background/retry-and-fail"))[0]
	if report.Verdict != result.Warn {
		t.Errorf("the verdict is %s:\n%s", report.Verdict, probetest.Failures(report))
	}
}

func TestAWorkerWithNoJobsDoesNotPass(t *testing.T) {
	t.Parallel()
	p := newProject(t, "celery", testenv.Tree{
		"app.py":          "from celery import Celery\napp = Celery()",
		"rcf/probes.json": `{"worker": {"stack": "celery", "commands": ["celery -A app worker"]}}`,
	})
	if output, err := p.Command("probe", "run").CombinedOutput(); err == nil || !strings.Contains(string(output), "[probe-nothing-judged]") {
		t.Errorf("got %v:\n%s", err, output)
	}
}
