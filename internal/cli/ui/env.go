// Package ui holds what the verbs share: streams, prompts, refusals and a few cobra helpers.
//
//	p, err := env.ReadProject(ctx)
//	env.Stdout.Linef("to see the shelf: %s", env.BlueprintCommand("list", "--available"))
package ui

import (
	"context"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/workspace"
)

// An Env is where and how rcf was started. Every verb gets one.
type Env struct {
	*Streams
	Folder Folder
	Shelf  blueprint.Shelf
	// Args is the command line, without the program's name.
	Args []string

	// finder holds the clones that the projects of one --recursive run share.
	finder source.Finder
}

// Workspace returns the project in the folder or above it, or a [NoProjectError].
func (e *Env) Workspace() (workspace.Workspace, error) {
	root, err := e.Folder.projectRoot()
	return e.WorkspaceAt(root), err
}

// WorkspaceOrNew is like Workspace, but uses the folder itself if there is no project yet.
func (e *Env) WorkspaceOrNew() (workspace.Workspace, error) {
	if ws, err := e.Workspace(); err == nil {
		return ws, nil
	}
	if info, err := os.Stat(e.Folder.Abs()); err == nil && !info.IsDir() {
		return workspace.Workspace{}, diag.Inputf("%s is a file; name a folder", e.Folder)
	}
	return e.WorkspaceAt(e.Folder.Abs()), nil
}

// WorkspaceAt returns the workspace at root, with its notes printed on stderr.
func (e *Env) WorkspaceAt(root string) workspace.Workspace {
	return workspace.Workspace{Root: root, Shelf: e.Shelf, Notify: func(message string) { e.Notef("%s", message) }}
}

// ReadProject finds and reads the project, and holds no lock afterwards.
func (e *Env) ReadProject(ctx context.Context) (*project.Project, error) {
	ws, err := e.Workspace()
	if err != nil {
		return nil, err
	}
	return ws.Read(ctx)
}

// Finder looks up the blueprints that the user names, for the project at root.
func (e *Env) Finder(root string) source.Finder {
	libraries := sync.OnceValue(func() source.Libraries { return e.Libraries(root) })
	finder := e.finder
	finder.Shelf, finder.Root, finder.Locate, finder.Libraries = e.Shelf, root, e.Folder.InputPath, libraries
	return finder
}

// Command formats an rcf command for the user to run, with the same -C as this one.
func (e *Env) Command(words ...string) string {
	if e.Folder != "" {
		words = slices.Concat([]string{"-C", string(e.Folder)}, words)
	}
	return formatCommand(words)
}

// BlueprintCommand is Command for a verb of rcf define blueprint.
func (e *Env) BlueprintCommand(words ...string) string {
	return e.Command(slices.Concat([]string{"define", "blueprint"}, words)...)
}

// Again formats this command with more flags.
func (e *Env) Again(flags ...string) string {
	end := slices.Index(e.Args, "--")
	if end < 0 {
		end = len(e.Args)
	}
	return formatCommand(slices.Concat(e.Args[:end], flags, e.Args[end:]))
}

func formatCommand(words []string) string {
	safe := []string{"rcf"}
	for _, word := range words {
		safe = append(safe, redact.URL(word))
	}
	return shellquote.Join(safe...)
}

// Version is what Go recorded about the checkout: its tag or commit, and whether it had edits.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}
