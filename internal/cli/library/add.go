package library

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

func newAddCommand(env *ui.Env) *cobra.Command {
	var options reviewOptions
	var prefix string
	cmd := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Review a library and register it",
		Long: `Review a library and register it, so that its blueprints can be added as PREFIX:SLUG.

A SOURCE is git+URL#TAG[:subdir] (or #COMMIT), a folder, or a .tar, .tar.gz or .tgz file or URL with --sha256.
The library's files are kept in ` + library.CacheFolder + `/. Commit them, and a clone needs no access to the source.`,
		Example: `  rcf define blueprint library add git+https://example.com/acme/blueprints.git#v1.0.0 --i-have-reviewed
  rcf define blueprint library add ../blueprints --prefix team`,
		Args: ui.Takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runAdd(cmd.Context(), env, library.Request{Source: args[0], SHA256: options.sha256, Prefix: prefix}, options)
		},
	}
	cmd.Flags().StringVar(&prefix, "prefix", "", "register the library as `PREFIX` instead of the one in its library.json")
	cmd.Flags().BoolVar(&options.Create, "init", false, "create a project in this folder if it has none")
	options.bind(env, cmd)
	return cmd
}

func runAdd(ctx context.Context, env *ui.Env, request library.Request, options reviewOptions) error {
	ws, err := env.Workspace()
	if options.Create {
		ws, err = env.WorkspaceHere()
	}
	if err = cmp.Or(options.check(), err); err != nil {
		return err
	}
	fetched, err := fetch(ctx, env, ws.Root, request)
	if err != nil {
		return err
	}
	admit := func(p *project.Project) ([]string, error) {
		if old, err := p.Libraries().Lookup(fetched.Prefix); err == nil {
			return nil, diag.Inputf("the prefix %q is registered already, from %s; to move that library, run `%s`, or choose another prefix with --prefix",
				old.Prefix, old.Source, env.BlueprintCommand("library", "update", old.Prefix, "--to", fetched.Entry.Source))
		}
		return p.Libraries().Admit(fetched.Library, env.Shelf)
	}
	draft, err := ws.Draft(ctx, options.Options)
	if err != nil {
		return err
	}
	warnings, err := admit(draft.Before())
	if err = cmp.Or(draft.Before().Libraries().Faults.Err(), err); err != nil {
		return err
	}
	shown := newReview(fetched, warnings)
	if accepted, err := options.confirm(ctx, env, shown, &fetched); !accepted {
		return err
	}
	return commit(ctx, env, ws, options.changeOptions, step{
		action: added, review: shown, next: []string{"next: " + env.BlueprintCommand("add", fetched.Blueprints[0].Address())},
		plan: func(p *project.Project) (library.Entry, library.Change, error) {
			_, refused := admit(p)
			change, err := p.Libraries().Put(fetched.Entry, fetched.Library)
			return fetched.Entry, change, cmp.Or(refused, err)
		},
	})
}
