package define

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

func newRestoreCommand(env *ui.Env) *cobra.Command {
	var options changeOptions
	cmd := &cobra.Command{
		Use:   "restore [SLUG...]",
		Short: "Undo changes to the copies in rcf/blueprints, such as an edited probe",
		Long: `Undo changes to the copies in rcf/blueprints, such as an edited probe.

It keeps a backup of what it replaces, and does not touch your documents or change a version.`,
		Example:           "  rcf define blueprint restore jobs-background",
		Args:              ui.Takes(0, ui.AnyNumber),
		ValidArgsFunction: ui.CompleteFrom(env, (*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return runRestore(cmd.Context(), env, args, options) },
	}
	bindChange(env, cmd, &options)
	return cmd
}

func runRestore(ctx context.Context, env *ui.Env, slugs []string, options changeOptions) error {
	p, err := env.ReadProject(ctx)
	if err != nil {
		return err
	}
	chosen, err := p.Choose(slugs)
	if err != nil {
		return err
	}
	finder, done := env.Finder(p.Root).Caching()
	defer done()
	spare := map[string]blueprint.Files{}
	for _, applied := range chosen {
		spare[applied.Slug] = apply.FetchOriginal(ctx, finder, applied)
	}
	plan, err := changeProject(ctx, env, options, func(d *apply.Draft) error { return d.Restore(slugs, spare) })
	if err == nil {
		showPlan(env, plan, options)
	}
	return err
}
