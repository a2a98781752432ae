package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/project"
)

func newAddCommand(a *app) *cobra.Command {
	var options applyOptions
	cmd := &cobra.Command{
		Use:   "add SOURCE...",
		Short: "Apply blueprints to the project, and run their probes",
		Long: `Apply blueprints to the project, all or none, and run their probes.

A SOURCE is a slug from the shelf, a folder, or git+URL[#ref][:subdir].
A blueprint with a gate declares a flag that opens it, such as --allow-no-queue-yet.`,
		Example: `  rcf define blueprint add --init messaging-queue-sql jobs-background
  rcf define blueprint add jobs-background --answer operator-surface=httpEndpoint
  rcf define blueprint add ./billing --trust`,
		Args:              takes(1, anyNumber),
		ValidArgsFunction: a.completeSources,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.add(cmd.Context(), args, options) },
	}
	cmd.Flags().BoolVar(&options.create, "init", false, "create the project, and its folder, if there is none")
	cmd.Flags().StringVar(&options.namespace, "namespace", "", "stamp bare ids with `NAME` instead of the slug")
	a.bindApply(cmd, &options)
	return cmd
}

func (a *app) add(ctx context.Context, typed []string, options applyOptions) error {
	a.adding = true
	project.PrepareChecks("blueprint")
	root, err := a.rootFor(options.changeOptions)
	if err != nil {
		return err
	}
	request, err := a.request(options.requestOptions)
	if err != nil {
		return err
	}
	for _, name := range typed {
		bp, origin, err := a.finder(root).Find(ctx, name)
		if err != nil {
			// The value of a misspelt flag would be taken for a source.
			_, unknownFlag := options.gates.check(a.shelf.Definitions())
			return cmp.Or(unknownFlag, err)
		}
		request.Sources, a.sources[bp.Slug] = append(request.Sources, apply.Source{Blueprint: bp, Origin: origin}), name
	}
	return a.apply(ctx, root, options, request)
}

func (a *app) finder(root string) source.Finder {
	return source.Finder{Shelf: a.shelf, Root: root, Locate: a.inputPath}
}
