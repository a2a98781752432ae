package define

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/project"
)

type removeOptions struct {
	changeOptions
	gates *gateFlags
	force bool
}

func newRemoveCommand(env *ui.Env) *cobra.Command {
	var options removeOptions
	cmd := &cobra.Command{
		Use:   "remove SLUG...",
		Short: "Remove blueprints, with their documents and reports",
		Long: `Remove blueprints, with their documents and reports.

It refuses if you edited their files, if the project refers to them, or if another blueprint needs them.
To remove one that another blueprint needs, pass that other blueprint's override flag.`,
		Example: `  rcf define blueprint remove jobs-background
  rcf define blueprint remove messaging-queue-sql --allow-no-queue-yet`,
		Args:              ui.Takes(1, ui.AnyNumber),
		ValidArgsFunction: ui.CompleteFrom(env, (*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return runRemove(cmd.Context(), env, args, options) },
	}
	cmd.Flags().BoolVar(&options.force, "force", false, "remove edited files too, keeping a backup")
	bindChange(env, cmd, &options.changeOptions)
	options.gates = bindGateFlags(env, cmd)
	return cmd
}

func runRemove(ctx context.Context, env *ui.Env, slugs []string, options removeOptions) error {
	plan, err := changeProject(ctx, env, options.changeOptions, func(d *apply.Draft) error {
		if err := options.gates.checkAgainst(d, nil); err != nil {
			return err
		}
		return d.Remove(apply.Removal{Slugs: slugs, Force: options.force, Flags: options.gates.given()})
	})
	if err != nil {
		return err
	}
	// Warn about waivers whose probes were removed, since they would fail the next run.
	_, err = probes.LoadConfig(plan.Project)
	faults, _ := errors.AsType[diag.Faults](err)
	plan.Warnings = append(plan.Warnings, faults.AsWarnings()...)
	showPlan(env, plan, options.changeOptions)
	return nil
}
