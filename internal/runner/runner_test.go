package runner_test

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcf/rcf/blueprints"
	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/internal/workspace"
	"github.com/rcf/rcf/jobs"
)

// testConsole logs what the runner says, and keeps its warnings.
type testConsole struct {
	*testing.T
	warnings *[]string
}

func (c testConsole) Notef(format string, args ...any) { c.Logf(format, args...) }
func (c testConsole) Warnf(format string, args ...any) {
	*c.warnings = append(*c.warnings, fmt.Sprintf(format, args...))
}
func (c testConsole) PrintFaults(faults diag.Faults)    { c.Log(faults) }
func (c testConsole) HandlerOutput(source, line string) { c.Log(source, line) }
func (testConsole) Command(...string) string            { return "" }
func (testConsole) ProviderCommand(string) string       { return "" }

// newRunner makes a project with one job, hello, on SQLite.
func newRunner(t *testing.T) (r runner.Runner, warnings *[]string) {
	t.Setenv(config.URLVariable, "")
	ws := workspace.Workspace{Root: t.TempDir(), Shelf: blueprint.NewShelf(blueprints.Files)}
	var request apply.Request
	for _, slug := range []string{"messaging-queue-sql", "jobs-background"} {
		bp, origin, err := source.Finder{Shelf: ws.Shelf, Root: ws.Root, Locate: filepath.Clean}.Find(t.Context(), slug)
		testenv.Must(t, err)
		request.Sources = append(request.Sources, apply.Source{Blueprint: bp, Origin: origin})
	}
	_, err := ws.Change(t.Context(), workspace.Options{Create: true}, func(d *apply.Draft) error { return d.Add(request) })
	testenv.Must(t, err)
	p, err := ws.Read(t.Context())
	testenv.Must(t, err)
	cfg, err := config.Read(p)
	testenv.Must(t, err)
	testenv.Tree{"hello.json": `{"name": "hello", "command": ["git", "--version"]}`}.Write(t, cfg.JobsPath())
	warnings = new([]string)
	return runner.Runner{Config: cfg, Logger: slog.New(slog.DiscardHandler), Console: testConsole{t, warnings}}, warnings
}

func TestWorkRunsWhatIsQueued(t *testing.T) {
	r, _ := newRunner(t)
	operator, err := r.Connect(t.Context(), runner.WithFiles)
	testenv.Must(t, err)
	defer operator.Client.Close()
	receipt, err := operator.Enqueue(t.Context(), "hello", ops.Order{})
	testenv.Must(t, err)

	testenv.Must(t, r.Work(t.Context(), runner.WorkOptions{Concurrency: 1, UntilIdle: true, RunLog: io.Discard}))
	if run, err := operator.Run(t.Context(), receipt.JobID); err != nil || run.State != jobs.Completed {
		t.Errorf("the run is %s (%v)", run.State, err)
	}
}

func TestABrokenJobFileStopsOnlyWhatNeedsIt(t *testing.T) {
	r, warnings := newRunner(t)
	testenv.Tree{"hello.json": "{"}.Write(t, r.Config.JobsPath())
	if _, err := r.Connect(t.Context(), runner.WithFiles); err == nil {
		t.Error("WithFiles accepted the file")
	}
	operator, err := r.Connect(t.Context(), runner.WithFilesIfValid)
	testenv.Must(t, err)
	defer operator.Client.Close()
	if len(*warnings) != 1 || !strings.Contains((*warnings)[0], "hello.json") {
		t.Errorf("warnings: %q", *warnings)
	}
}
