package define

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

func newRemoveResolutionCommand(env *ui.Env) *cobra.Command {
	var options changeOptions
	cmd := &cobra.Command{
		Use:     "remove-resolution ADR-ID",
		Short:   "Stop using a decision to resolve conflicts, without deleting it",
		Example: "  rcf define blueprint remove-resolution ADR-002-auth-model",
		Args:    ui.Takes(1, 1),
		ValidArgsFunction: ui.CompleteFrom(env, func(p *project.Project) (ids []string) {
			for _, resolution := range p.Manifest.Resolutions {
				ids = append(ids, resolution.ResolvedBy)
			}
			return ids
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runRemoveResolution(cmd.Context(), env, args[0], options)
		},
	}
	bindChange(env, cmd, &options)
	return cmd
}

func runRemoveResolution(ctx context.Context, env *ui.Env, id string, options changeOptions) error {
	var topics []string
	plan, err := changeProject(ctx, env, options, func(d *apply.Draft) (err error) {
		topics, err = d.RemoveResolution(id)
		return err
	})
	if err != nil {
		return err
	}
	line := fmt.Sprintf("[blueprint] %s the resolution of %s; %s is kept.", options.tense("removed", "remove"), ui.ListOrNone(topics), id)
	if len(topics) == 0 {
		line = fmt.Sprintf("[blueprint] %s resolves no topic; nothing to change.", id)
	}
	printPlan(env, plan, options, line)
	if env.JSON {
		env.PrintJSON(struct {
			Topics []string `json:"topics"`
			planJSON
		}{topics, describePlan(plan, options)})
	}
	return nil
}
