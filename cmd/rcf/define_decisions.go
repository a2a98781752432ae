package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/project/decisions"
)

func newDecisionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "decisions",
		Short:   "Print the project's decision log as Markdown",
		Example: "  rcf define decisions > DECISIONS.md",
		Args:    takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.decisions(cmd.Context()) },
	}
	a.bindJSON(cmd)
	return cmd
}

func (a *app) decisions(ctx context.Context) error {
	var log decisions.Log
	err := a.view(ctx, func(p *project.Project) error {
		log = decisions.Read(p)
		return nil
	})
	if err != nil {
		return err
	}
	a.printFaults(log.Unreadable)
	if a.json {
		a.printJSON(log)
	} else {
		a.stdout.block("", log.Markdown())
	}
	return nil
}
