// Package library holds the verbs of rcf define blueprint library: their flags and their output.
package library

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/workspace"
)

// NewCommand returns rcf define blueprint library.
func NewCommand(env *ui.Env) *cobra.Command {
	group := ui.Group(env, "library", "Register libraries of blueprints, and move them to new versions",
		newAddCommand(env), newListCommand(env), newUpdateCommand(env), newTrustCommand(env), newRefreshCommand(env), newRemoveCommand(env))
	group.Example = `  rcf define blueprint library add git+https://example.com/acme/blueprints.git#v1.0.0
  rcf define blueprint add acme:auth`
	return group
}

// changeOptions are shared by the verbs that write.
type changeOptions struct {
	workspace.Options
	quiet bool
}

func (o *changeOptions) bind(env *ui.Env, cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would change, without writing anything")
	cmd.Flags().BoolVar(&o.quiet, "quiet", false, "print only errors and warnings")
	ui.BindJSON(cmd, env)
}

func completePrefixes(env *ui.Env) cobra.CompletionFunc {
	return ui.CompleteFrom(env, func(p *project.Project) []string { return p.Libraries().Prefixes() })
}

func now() string { return blueprint.Timestamp(time.Now()) }

// An action is what a verb does to a library.
type action struct{ done, planned string }

var (
	added     = action{"added", "add"}
	updated   = action{"updated", "update"}
	refreshed = action{"refreshed", "refresh"}
	removed   = action{"removed", "remove"}
	trusted   = action{"trusted", "trust"}
	untrusted = action{"untrusted", "stop trusting"}
)

// An outcome is a verb's result, as --json prints it.
type outcome struct {
	OK       bool            `json:"ok"`
	Refused  bool            `json:"refused"`
	DryRun   bool            `json:"dryRun"`
	Root     string          `json:"root"`
	Action   string          `json:"action"`
	Library  library.Entry   `json:"library"`
	Review   *review         `json:"review,omitzero"`
	Changes  []ui.FileChange `json:"changes"`
	Notes    []string        `json:"notes"`
	Warnings diag.Faults     `json:"warnings"`
	Backup   string          `json:"backup,omitzero"`
}

// A step is one change to the registry, planned under the project's lock.
type step struct {
	action action
	review *review
	// next are lines that say what to do afterwards.
	next []string
	plan func(*project.Project) (library.Entry, library.Change, error)
}

// commit makes the change and prints it.
func commit(ctx context.Context, env *ui.Env, ws workspace.Workspace, options changeOptions, s step) error {
	var entry library.Entry
	plan, err := ws.Change(ctx, options.Options, func(d *apply.Draft) (err error) {
		var change library.Change
		if entry, change, err = s.plan(d.Before()); err == nil {
			d.ChangeLibraries(change)
		}
		return err
	})
	if err != nil {
		return err
	}
	result := outcome{
		OK: true, DryRun: options.DryRun, Root: ws.Root, Action: s.action.done, Library: entry, Review: s.review,
		Changes: ui.FileChanges(plan.Batch), Notes: plan.Notes, Warnings: plan.Warnings, Backup: plan.Backup,
	}
	if plan.Empty() {
		result.Action = "unchanged"
	}
	if env.PrintFaults(plan.Warnings); env.JSON {
		env.PrintJSON(result)
	} else {
		printOutcome(env, result, options, s)
	}
	return nil
}

func printOutcome(env *ui.Env, result outcome, options changeOptions, s step) {
	verb, entry := s.action.done, result.Library
	if options.DryRun {
		verb = "would " + s.action.planned
	} else if s.action == untrusted {
		verb = "stopped trusting"
	}
	switch {
	case options.quiet:
	case len(result.Changes) == 0:
		env.Stdout.Markedf(ui.Green, "[library]", "'%s' is at %s; nothing to change.", entry.Prefix, entry.Label)
	default:
		env.Stdout.Markedf(ui.Green, "[library]", "%s '%s' at %s (%d blueprint(s)).", verb, entry.Prefix, entry.Label, len(entry.Members))
	}
	for _, note := range result.Notes {
		env.Stdout.Markedf(ui.Yellow, "[note]", "%s", note)
	}
	if options.DryRun {
		env.PrintDryRun(result.Changes)
		return
	}
	if result.Backup != "" {
		env.Stdout.Markedf(ui.Yellow, "[note]", "kept a backup of the library's old files in %s", result.Backup)
	}
	for _, line := range s.next {
		if !options.quiet {
			env.Stdout.Linef("%s", line)
		}
	}
}

// lookUp reads the project, and finds one of its libraries.
func lookUp(ctx context.Context, env *ui.Env, prefix string) (*project.Project, library.Entry, error) {
	p, err := env.ReadProject(ctx)
	if err != nil {
		return nil, library.Entry{}, err
	}
	entry, err := p.Libraries().Lookup(prefix)
	return p, entry, err
}

// current returns a library's entry as it is under the lock. It fails if another command moved the library meanwhile.
func current(p *project.Project, read library.Entry) (library.Entry, error) {
	entry, err := p.Libraries().Lookup(read.Prefix)
	if err == nil && (entry.Source != read.Source || entry.Pin() != read.Pin()) {
		err = errors.New("the library " + read.Prefix + " changed while rcf was working, so nothing was written; run the command again")
	}
	return entry, err
}

// fetch makes a wrong checksum bad input, for a source that the user has just typed.
func fetch(ctx context.Context, env *ui.Env, root string, request library.Request) (library.Fetched, error) {
	fetched, err := library.Fetch(ctx, env.Finder(root), request, now())
	if moved, ok := errors.AsType[*library.MovedError](err); ok {
		err = diag.Inputf("the SHA-256 of %s is %s, not %s; check the file and the checksum with its publisher", moved.Source, moved.Got, moved.Want)
	}
	return fetched, err
}
