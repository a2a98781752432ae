package define

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/ui"
)

type supersedeOptions struct {
	changeOptions
	incoming, namespace, reason string
}

func newSupersedeCommand(env *ui.Env) *cobra.Command {
	var options supersedeOptions
	cmd := &cobra.Command{
		Use:               "supersede TOPIC",
		Short:             "Replace the blueprints' decisions on a topic with your own",
		Example:           `  rcf define blueprint supersede deliverySemantics --incoming messaging-queue-external --reason "SQL until the move"`,
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: ui.CompleteFrom(env, topicNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runSupersede(cmd.Context(), env, args[0], options)
		},
	}
	cmd.Flags().StringVar(&options.incoming, "incoming", "", "also replace the decision of `SOURCE`, a blueprint that you have not added yet")
	cmd.Flags().StringVar(&options.namespace, "namespace", "", "the namespace `NAME` that the --incoming blueprint will be added with")
	cmd.Flags().StringVar(&options.reason, "reason", "", "the decision, as `TEXT`")
	bindChange(env, cmd, &options.changeOptions)
	return cmd
}

func runSupersede(ctx context.Context, env *ui.Env, topic string, options supersedeOptions) error {
	ws, err := env.Workspace()
	if err != nil {
		return err
	}
	var incoming *blueprint.Blueprint
	if options.incoming != "" {
		if incoming, _, err = env.Finder(ws.Root).Find(ctx, options.incoming); err != nil {
			return err
		}
	}
	var adr *blueprint.Document
	plan, err := change(ctx, env, ws, options.changeOptions, func(d *apply.Draft) (err error) {
		adr, err = d.Supersede(topic, incoming, options.namespace, options.reason)
		return err
	})
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("[blueprint] %s the topic %s with %s; its text is in %s.", options.tense("superseded", "supersede"), topic, adr.ID, adr.Path)}
	if incoming != nil && plan.Project.Find(incoming.Slug) == nil {
		words := []string{"add", options.incoming}
		if options.namespace != "" {
			words = append(words, "--namespace", options.namespace)
		}
		lines = append(lines, "next: "+env.BlueprintCommand(words...))
	}
	printPlan(env, plan, options.changeOptions, lines...)
	if env.JSON {
		env.PrintJSON(struct {
			Topic string `json:"topic"`
			ID    string `json:"adrId"`
			Path  string `json:"path"`
			planJSON
		}{topic, adr.ID, adr.Path, describePlan(plan, options.changeOptions)})
	}
	return nil
}
