package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/project"
)

func newRemoveResolutionCommand(a *app) *cobra.Command {
	var options changeOptions
	cmd := &cobra.Command{
		Use:     "remove-resolution ADR-ID",
		Short:   "Withdraw the rulings that a decision makes, and keep the decision",
		Example: "  rcf define blueprint remove-resolution ADR-002-auth-model",
		Args:    takes(1, 1),
		ValidArgsFunction: a.completeFrom(func(p *project.Project) (ids []string) {
			for _, resolution := range p.Manifest.Resolutions {
				ids = append(ids, resolution.ResolvedBy)
			}
			return ids
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.removeResolution(cmd.Context(), args[0], options)
		},
	}
	a.bindChange(cmd, &options)
	return cmd
}

func (a *app) removeResolution(ctx context.Context, id string, options changeOptions) error {
	var topics []string
	plan, err := a.changeProject(ctx, options, func(d *apply.Draft) (err error) {
		topics, err = d.RemoveResolution(id)
		return err
	})
	if err != nil {
		return err
	}
	line := fmt.Sprintf("[blueprint] %s the resolution of %s; %s stays.", options.tense("removed", "remove"), listOrNone(topics), id)
	if len(topics) == 0 {
		line = fmt.Sprintf("[blueprint] %s settles no topic; nothing to change.", id)
	}
	a.printPlan(plan, options, line)
	if a.json {
		a.printJSON(struct {
			Topics []string `json:"topics"`
			planJSON
		}{topics, describePlan(plan, options)})
	}
	return nil
}
