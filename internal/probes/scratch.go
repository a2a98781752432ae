package probes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/probes/result"
)

// InProbeVariable is set to 1 for every program that a probe starts.
const InProbeVariable = "RCF_IN_PROBE"

const ownName = "rcf"

// A scratch is the folder that one probe may write in.
type scratch struct {
	dir string
	// self is the running program, under the name rcf, and env is what children get.
	self string
	env  []string
}

func (s scratch) work() string      { return filepath.Join(s.dir, "work") }
func (s scratch) storage() string   { return filepath.Join(s.dir, "subject") }
func (s scratch) blueprint() string { return filepath.Join(s.dir, "blueprint") }

// create makes the folder and fills it. Whatever its error, remove must follow.
func (s *scratch) create(probe *Probe, root string) (err error) {
	if s.dir, err = os.MkdirTemp("", "rcf-probe-"); err != nil {
		return err
	}
	// Children spell the folder in full, and it must be known to be kept out of reports.
	if absolute, err := filepath.Abs(s.dir); err == nil {
		s.dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(s.dir); err == nil {
		s.dir = resolved
	}
	bin := filepath.Join(s.dir, "bin")
	if err := errors.Join(os.Mkdir(s.work(), 0o777), os.Mkdir(s.storage(), 0o777), os.Mkdir(bin, 0o777)); err != nil {
		return err
	}
	if s.self, err = os.Executable(); err != nil {
		return err
	}
	if link := filepath.Join(bin, ownName); runtime.GOOS != "windows" && os.Symlink(s.self, link) == nil {
		s.self = link
	}
	s.env = append(os.Environ(), InProbeVariable+"=1", "PROJECT="+root, "BLUEPRINT="+s.blueprint(),
		"PATH="+filepath.Dir(s.self)+string(os.PathListSeparator)+os.Getenv("PATH"))

	for _, file := range probe.script.files {
		err = errors.Join(err, writeFile(s.work(), file.Name, file.Data))
	}
	if probe.script.runsPrograms() {
		for name, data := range probe.Suite.files {
			err = errors.Join(err, writeFile(s.blueprint(), name, data))
		}
	}
	return err
}

func writeFile(dir, name string, data []byte) error {
	path := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o777) // a blueprint keeps no modes, and may bring programs
}

func (s scratch) remove() error {
	if os.RemoveAll(s.dir) == nil {
		return nil
	}
	// A probe may leave folders that cannot be written, as Go's module cache does.
	_ = filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(s.dir)
}

// command prepares a program to run in dir, from which a relative path to it is taken.
func (s scratch) command(dir string, words []string) *exec.Cmd {
	program := words[0]
	if program == ownName {
		program = s.self
	}
	cmd := exec.Command(program, words[1:]...)
	cmd.Dir, cmd.Env = dir, slices.Concat(s.env, []string{"PWD=" + dir})
	return cmd
}

// runProgram is the command run.
func (t *trial) runProgram(ctx context.Context, s step) error {
	expand := strings.NewReplacer("$BLUEPRINT", t.scratch.blueprint(), "$PROJECT", t.options.Root)
	words := make([]string, len(s.args))
	for i, arg := range s.args {
		if words[i] = arg.text; !arg.quoted {
			words[i] = expand.Replace(arg.text)
		}
	}
	var stdout, stderr tail
	program, err := proc.Start(t.scratch.command(t.scratch.work(), words), proc.Streams{Stdout: proc.CopyTo(&stdout), Stderr: proc.CopyTo(&stderr)})
	if err != nil {
		return &stopError{Cause: result.SetUp, Check: "a program did not start", Expected: "a running " + shellquote.Join(words...), Seen: err.Error()}
	}

	// The subjects are served meanwhile.
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-program.Exited()
		stop()
	}()
	for running.Err() == nil && err == nil {
		select {
		case <-running.Done():
		case next := <-t.inbox:
			err = t.receive(ctx, next)
		}
	}
	exit := program.End(pipeGrace)
	t.lastRun = object{"exitCode": exit.Code, "stdout": stdout.String(), "stderr": stderr.String()}
	t.record(time.Now(), result.Ran, s.arg(0), nil, t.lastRun)
	if ctx.Err() != nil {
		return &stopError{Cause: result.SetUp, Check: "a program hung", Expected: "the end of " + shellquote.Join(words...), Seen: t.outOfTime()}
	}
	return err
}
