package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

// prefixCommand completes a verb that changes the one library that it is given.
func prefixCommand(env *ui.Env, cmd *cobra.Command, run func(context.Context, *project.Project, library.Entry) (step, error)) *cobra.Command {
	var options changeOptions
	cmd.Args, cmd.ValidArgsFunction = ui.Takes(1, 1), completePrefixes(env)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, entry, err := lookUp(cmd.Context(), env, args[0])
		if err != nil {
			return err
		}
		s, err := run(cmd.Context(), p, entry)
		if err != nil {
			return err
		}
		return commit(cmd.Context(), env, env.WorkspaceAt(p.Root), options, s)
	}
	options.bind(env, cmd)
	return cmd
}

func newRemoveCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{Use: "remove PREFIX", Short: "Unregister a library and delete its cached files", Example: "  rcf define blueprint library remove acme"}
	return prefixCommand(env, cmd, func(_ context.Context, _ *project.Project, entry library.Entry) (step, error) {
		return step{action: removed, plan: func(p *project.Project) (library.Entry, library.Change, error) {
			change, err := p.Libraries().Remove(entry.Prefix)
			return entry, change, cmp.Or(p.CheckRecorded(), refuseInUse(env, p, entry.Prefix), err)
		}}, nil
	})
}

func refuseInUse(env *ui.Env, p *project.Project, prefix string) error {
	slugs := p.AppliedFrom(prefix)
	if slugs == nil {
		return nil
	}
	return &ui.Refusal{
		Tag: "library-in-use", Message: fmt.Sprintf("%d blueprint(s) from the library %s are applied", len(slugs), prefix), Details: slugs, Evidence: slugs,
		Ways: []ui.Way{ui.Try("to remove them first", env.BlueprintCommand(append([]string{"remove"}, slugs...)...))},
	}
}

func newTrustCommand(env *ui.Env) *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust PREFIX",
		Short: "Let add and update run the probes of a library, as it is now",
		Long: `Let add and update run the probes of a library, as it is now. Probes can run any command, so read them first.
The trust is recorded in the project, and ends when the library's content changes.`,
		Example: "  rcf define blueprint library trust acme",
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting them")
	return prefixCommand(env, cmd, func(_ context.Context, p *project.Project, read library.Entry) (step, error) {
		s, digest := step{action: untrusted}, ""
		if !revoke {
			l, err := p.Libraries().Open(read)
			if err != nil {
				return s, err
			}
			s.action, digest = trusted, l.Digest()
		}
		s.plan = func(p *project.Project) (library.Entry, library.Change, error) {
			entry, err := current(p, read)
			entry.TrustedDigest = digest
			return entry, p.Libraries().Amend(entry), err
		}
		return s, nil
	})
}

func newRefreshCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "refresh PREFIX",
		Short:   "Fetch a library's pin again, and restore its cached files",
		Long:    "Fetch a library's pin again, and restore its cached files. It refuses if the tag or the tarball has changed since the review.",
		Example: "  rcf define blueprint library refresh acme",
	}
	return prefixCommand(env, cmd, func(ctx context.Context, p *project.Project, read library.Entry) (step, error) {
		fetched, err := library.Fetch(ctx, env.Finder(p.Root), read.Request(), now())
		switch moved, isMoved := errors.AsType[*library.MovedError](err); {
		case isMoved:
			return step{}, movedRefusal(env, read, moved.Got)
		case err != nil:
			return step{}, err
		case read.Pin() != fetched.Entry.Pin() || read.Kind == library.Local && !describesSame(read, fetched.Entry):
			return step{}, movedRefusal(env, read, fetched.Entry.Pin())
		}
		return step{action: refreshed, plan: func(p *project.Project) (library.Entry, library.Change, error) {
			entry, moved := current(p, read)
			entry.CachePath, entry.Digest = fetched.Entry.CachePath, fetched.Entry.Digest
			change, err := p.Libraries().Put(entry, fetched.Library)
			return entry, change, cmp.Or(moved, err)
		}}, nil
	})
}

func movedRefusal(env *ui.Env, entry library.Entry, pin string) error {
	refusal := &ui.Refusal{Tag: "library-moved", Message: "the library " + entry.Prefix + " has changed at " + entry.Source + " since it was reviewed"}
	words := []string{"library", "update", entry.Prefix}
	if origin, isGit := entry.GitOrigin(); isGit {
		words = append(words, "--to", origin.Ref)
	} else if entry.Kind == library.Tarball {
		words = append(words, "--sha256", pin)
	}
	if pin != "" {
		refusal.Details = []string{"reviewed: " + entry.Pin(), "now:      " + pin}
	}
	refusal.Ways = []ui.Way{ui.Try("to review the change", env.BlueprintCommand(words...))}
	return refusal
}
