package define

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/project/decisions"
)

func newDecisionsCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "decisions",
		Short:   "Print the project's decision log as Markdown",
		Example: "  rcf define decisions > DECISIONS.md",
		Args:    ui.Takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDecisions(cmd.Context(), env) },
	}
	ui.BindJSON(cmd, env)
	return cmd
}

func runDecisions(ctx context.Context, env *ui.Env) error {
	var log decisions.Log
	err := viewProject(ctx, env, func(p *project.Project) error {
		log = decisions.Read(p)
		return nil
	})
	if err != nil {
		return err
	}
	env.PrintFaults(log.Unreadable)
	if env.JSON {
		env.PrintJSON(log)
	} else {
		env.Stdout.Block("", log.Markdown())
	}
	return nil
}
