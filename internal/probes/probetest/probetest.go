// Package probetest shows that probes catch broken subjects. A broken subject is the
// reference behind a proxy, whose jq program rewrites the messages to give it one fault.
//
//	func TestMain(m *testing.M) { probetest.Main(m) }
//
//	project := probetest.Apply(t, slugs...)
//	reports := project.Run(t, `event(.host = "web-1")`, "SLUG/PROBE")
//
// proxy.jq describes the programs.
package probetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

const proxyArgument = "-faulty-subject"

var binDir string

// Main runs a package's tests, or the proxy if rcf has started the test binary as a subject.
func Main(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == proxyArgument {
		err := proxy(os.Args[2])
		if err != nil {
			fmt.Fprintln(os.Stderr, "faulty subject:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	code := m.Run()
	if binDir != "" {
		os.RemoveAll(binDir)
	}
	os.Exit(code)
}

var build = sync.OnceValue(func() (err error) {
	if binDir, err = os.MkdirTemp("", "probetest-"); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binDir, "./cmd/rcf")
	cmd.Dir = testenv.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build rcf: %w\n%s", err, output)
	}
	return nil
})

// A Project is a scratch project with blueprints applied. Parallel tests may share one.
type Project struct {
	Dir string
	Env []string // added to the environment of rcf
}

// Apply makes a project with these arguments to add: blueprints, and any flags.
func Apply(t testing.TB, args ...string) Project {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	p := Project{Dir: t.TempDir()}
	if output, err := p.Command(slices.Concat([]string{"define", "blueprint", "add", "--init", "--no-probes"}, args)...).CombinedOutput(); err != nil {
		t.Fatalf("add: %v\n%s", err, output)
	}
	return p
}

// Command prepares rcf to run in the project.
func (p Project) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binDir, "rcf"), args...)
	cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), p.Env...)
	cmd.SysProcAttr = ownSession()
	return cmd
}

// Run runs probes against the reference with a fault, or against the reference itself if fault is "".
// The arguments are those of probe run.
func (p Project) Run(t testing.TB, fault string, args ...string) []*result.Report {
	t.Helper()
	if fault != "" {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		args = append(slices.Clip(args), "--subject", shellquote.Join(self, proxyArgument, fault))
	} else if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--subject") }) {
		args = append(slices.Clip(args), "--reference")
	}
	cmd := p.Command(slices.Concat([]string{"probe", "run", "--json"}, args)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, exit := cmd.Output()
	var run struct {
		OK      bool             `json:"ok"`
		Reports []*result.Report `json:"reports"`
	}
	if err := json.Unmarshal(output, &run); err != nil || len(run.Reports) == 0 || run.OK != (exit == nil) {
		t.Fatalf("probe run: %v\n%s%s", errors.Join(exit, err), output, &stderr)
	}
	return run.Reports
}

// Passes checks that the probes pass, with a harmless quirk or with none.
func (p Project) Passes(t testing.TB, quirk string, args ...string) {
	t.Helper()
	for _, report := range p.Run(t, quirk, args...) {
		if report.Verdict != result.Pass {
			t.Errorf("%s does not pass:\n%s", report.ID(), Failures(report))
		}
	}
}

// Failures says why a report did not pass.
func Failures(report *result.Report) string {
	var text strings.Builder
	for _, failure := range report.Extra.Failures {
		fmt.Fprintf(&text, "%s, line %d: %s\n", failure.Cause, failure.Line, report.Results[failure.Result].Detail)
	}
	return text.String() + report.Extra.Stderr
}
