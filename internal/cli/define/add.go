package define

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/cli/library"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

func newAddCommand(env *ui.Env) *cobra.Command {
	var options applyOptions
	cmd := &cobra.Command{
		Use:   "add SOURCE...",
		Short: "Apply blueprints to the project, and run their probes",
		Long: `Apply blueprints to the project, and run their probes. If one cannot be applied, none is.

A SOURCE is a slug from the shelf, a folder, git+URL[#ref][:subdir], or PREFIX:SLUG from a library.
A blueprint that requires a capability has a flag to skip that check, such as --allow-no-queue-yet.`,
		Example: `  rcf define blueprint add --init messaging-queue-sql jobs-background
  rcf define blueprint add jobs-background --answer operator-surface=httpEndpoint
  rcf define blueprint add ./billing --trust`,
		Args:              ui.Takes(1, ui.AnyNumber),
		ValidArgsFunction: ui.CompleteSources(env),
		RunE:              func(cmd *cobra.Command, args []string) error { return runAdd(cmd.Context(), env, args, options) },
	}
	cmd.Flags().BoolVar(&options.Create, "init", false, "create a project in this folder if it has none, even inside another project")
	cmd.Flags().StringVar(&options.namespace, "namespace", "", "prefix the blueprint's document ids with `NAME` instead of its slug")
	bindApply(env, cmd, &options)
	return cmd
}

func runAdd(ctx context.Context, env *ui.Env, typed []string, options applyOptions) error {
	options.added = map[string]string{}
	project.PrepareChecks("blueprint")
	ws, err := env.WorkspaceOrNew()
	if options.Create {
		ws, err = env.WorkspaceHere()
	}
	if err != nil {
		return err
	}
	request, err := readRequest(ctx, env, options.requestOptions)
	if err != nil {
		return err
	}
	finder, done := env.Finder(ws.Root).Caching()
	defer done()
	for _, name := range typed {
		bp, origin, err := finder.Find(ctx, name)
		if err != nil {
			// The value of a misspelt flag looks like a source, so report the flag first.
			_, unknownFlag := options.gates.check(env.Shelf.Definitions())
			return cmp.Or(unknownFlag, err)
		}
		source := apply.Source{Blueprint: bp, Origin: origin}
		warnings, err := library.Identify(ctx, env, ws, source)
		if options.warnings = append(options.warnings, warnings...); err != nil {
			return err
		}
		if origin.Kind == project.FromGit || source.IsOwnCopy() {
			if p, err := ws.Read(ctx); err == nil {
				source = source.WithOriginals(ctx, finder, p)
			}
		}
		request.Sources, options.added[bp.Slug] = append(request.Sources, source), name
	}
	done()
	return applyRequest(ctx, env, ws, options, request)
}
