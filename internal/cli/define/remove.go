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
		Short: "Take blueprints out, with their documents and reports",
		Long: `Take blueprints out, with their documents and reports.

It refuses while their files are edited, the project cites them, or another blueprint needs them.
That blueprint's own override flag keeps it without what it needs.`,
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
	// A waiver that is left with no probe would stop the next run.
	_, err = probes.LoadConfig(plan.Project)
	faults, _ := errors.AsType[diag.Faults](err)
	plan.Warnings = append(plan.Warnings, faults.AsWarnings()...)
	showPlan(env, plan, options.changeOptions)
	return nil
}
