package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rcf/rcf/blueprints"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// An app is what every verb shares: the command line, the streams and the shelf.
type app struct {
	args []string
	// dir is the value of -C, and json that of the verb's --json.
	dir  string
	json bool

	stdin          *os.File
	stdout, stderr *printer
	shelf          blueprint.Shelf
	printedJSON    bool
	editor         *term.Terminal

	// adding is set while the verb is add, and sources holds what was typed for each slug. Refusals spell commands with them.
	adding  bool
	sources map[string]string
}

func newApp(args []string) *app {
	return &app{
		args: args, stdin: os.Stdin, stdout: newPrinter(os.Stdout), stderr: newPrinter(os.Stderr),
		shelf: blueprint.NewShelf(blueprints.Files), sources: map[string]string{},
	}
}

// bindJSON gives a verb --json. The verb prints its result with printJSON; a failure is printed for it.
func (a *app) bindJSON(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON value on stdout, on failure too")
}

// printJSON prints the command's one JSON value.
func (a *app) printJSON(value any) {
	a.printedJSON = true
	a.stdout.json(value)
}

// workDir is the absolute folder that the command works in. It need not exist.
func (a *app) workDir() string {
	dir := cmp.Or(filepath.FromSlash(blueprint.CleanPath(a.dir)), ".")
	if absolute, err := filepath.Abs(dir); err == nil {
		return absolute
	}
	return dir
}

// outputPath places a file that the user named under -C, as git does.
func (a *app) outputPath(name string) string {
	name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.workDir(), name)
}

// inputPath is outputPath, except that a file found only in the current folder is taken from there.
func (a *app) inputPath(name string) string {
	path := a.outputPath(name)
	if _, err := os.Lstat(path); err != nil {
		here := (&app{}).outputPath(name)
		if _, err := os.Lstat(here); err == nil {
			return here
		}
	}
	return path
}

// findRoot returns the nearest folder, from the working one upward, that holds a project.
func (a *app) findRoot() (string, error) {
	start := a.workDir()
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		return "", noProjectError("there is no folder " + a.dir)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if isProject(dir) {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", noProjectError("there is no " + project.ManifestPath + " in " + start + " or above it")
		}
	}
}

// isProject counts a project whose creation was interrupted: opening it finishes that.
func isProject(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(project.ManifestPath)))
	return err == nil || journal.Interrupted(dir)
}

// store returns the lock and journal of the project at root.
func (a *app) store(root string) *journal.Store {
	store := journal.New(root)
	store.Notify = func(message string) { a.stderr.linef("[note] %s", message) }
	return store
}

// view calls read with the project, while no change is under way. It may call it twice.
func (a *app) view(ctx context.Context, read func(*project.Project) error) error {
	root, err := a.findRoot()
	if err != nil {
		return err
	}
	return a.store(root).View(ctx, func() error {
		p, err := project.Read(root, project.Confined(root), a.shelf)
		if err != nil {
			return err
		}
		return read(p)
	})
}

// openProject reads the project, and holds no lock afterwards.
func (a *app) openProject(ctx context.Context) (p *project.Project, err error) {
	err = a.view(ctx, func(read *project.Project) error {
		p = read
		return nil
	})
	return p, err
}

// command spells another rcf command for the user to run, in the same folder as this one.
func (a *app) command(words ...string) string {
	if a.dir != "" {
		words = slices.Concat([]string{"-C", a.dir}, words)
	}
	return spell(words)
}

// again spells this command with more flags.
func (a *app) again(flags ...string) string {
	end := slices.Index(a.args, "--")
	if end < 0 {
		end = len(a.args)
	}
	return spell(slices.Concat(a.args[:end], flags, a.args[end:]))
}

func spell(words []string) string {
	safe := []string{"rcf"}
	for _, word := range words {
		safe = append(safe, redact.URL(word))
	}
	return shellquote.Join(safe...)
}
