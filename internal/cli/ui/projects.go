package ui

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/workspace"
)

// WorkspaceHere returns the workspace in the folder itself, where a project may be started inside another.
func (e *Env) WorkspaceHere() (workspace.Workspace, error) {
	root := e.Folder.Abs()
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return workspace.Workspace{}, diag.Inputf("%s is a file; name a folder", e.Folder)
	}
	for dir := root; dir != filepath.Dir(dir) && !workspace.HasProject(dir); dir = filepath.Dir(dir) {
		if workspace.IsTree(dir) {
			return workspace.Workspace{}, diag.Inputf("%s is inside a project's rcf/ folder; run this in %s", root, filepath.Dir(dir))
		}
	}
	return e.WorkspaceAt(root), nil
}

// Projects lists the projects in the folder and below it, for --recursive. Finding none is a [NoProjectError].
func (e *Env) Projects() ([]string, error) {
	start := e.Folder.Abs()
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		return nil, NoProjectError("there is no folder " + e.Folder)
	}
	names := workspace.FindProjects(start, func(err error) { e.Warnf("a folder was not searched for projects: %v", err) })
	if names == nil {
		return nil, NoProjectError("there is no " + project.ManifestPath + " in " + start + " or below it")
	}
	return names, nil
}

// ShareClones makes the command fetch each git source once, however many projects use it. Call done to delete the clones.
func (e *Env) ShareClones() (done func()) {
	e.finder, done = e.finder.Caching()
	return done
}

// BindRecursive gives a verb --recursive.
func BindRecursive(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("recursive", "r", false, "run in every project in this folder and below it")
}

// PerProject is a verb's side of --recursive.
type PerProject struct {
	// Run gets each project's folder, and those of the arguments that name something in it.
	Run func(folder string, args []string) error
	// Finish, if set, is called after the last project, before the summary is printed.
	Finish func() error
}

// A Recursion runs a verb in each of [Env.Projects], and prints one summary.
type Recursion func(env *Env, cmd *cobra.Command, args []string, verb PerProject) error

// InProject returns the environment for one of [Env.Projects]. The commands that it suggests have that
// project's -C, its errors and warnings name the project, and with --json its stdout goes to captured.
func (e *Env) InProject(name string, captured io.Writer) *Env {
	inner := *e
	inner.Folder = Folder(path.Join(filepath.ToSlash(string(e.Folder)), name))
	inner.Streams = &Streams{
		Stdin: e.Stdin, Stdout: e.Stdout, JSON: e.JSON,
		Stderr: &Printer{file: labeller{e.Stderr, escape.Line(name, "") + ": "}, IsTerminal: e.Stderr.IsTerminal},
	}
	if e.JSON {
		inner.Stdout = &Printer{file: captured}
	}
	return &inner
}

// A labeller puts a label after the [mark] that starts a line.
type labeller struct {
	out   io.Writer
	label string
}

func (l labeller) Write(line []byte) (int, error) {
	labelled := line
	if mark, rest, found := bytes.Cut(line, []byte(" ")); found && bytes.ContainsRune(mark, ']') {
		labelled = []byte(string(mark) + " " + l.label + string(rest))
	}
	_, err := l.out.Write(labelled)
	return len(line), err
}
