package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
)

type initOptions struct {
	changeOptions
	nonInteractive, noAgentSetup bool
}

func newInitCommand(a *app) *cobra.Command {
	options := initOptions{changeOptions: changeOptions{create: true}}
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Start a project in this folder",
		Long:    "Start a project in this folder: an rcf/ tree with one placeholder of each document. No file is overwritten.",
		Example: "  rcf init --project-name shop",
		Args:    takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.initProject(cmd.Context(), options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.projectName, "project-name", "", "call the project `NAME` (default: the folder's name)")
	flags.BoolVar(&options.nonInteractive, "non-interactive", false, "never ask for the name")
	flags.BoolVar(&options.noAgentSetup, "no-agent-setup", false, "as in rcf-lite, fail if there is a project already; rcf never writes agent wiring")
	flags.Bool("no-playwright-mcp", false, "accepted for scripts written for rcf-lite")
	a.bindChange(cmd, &options.changeOptions)
	return cmd
}

func (a *app) initProject(ctx context.Context, options initOptions) error {
	if _, err := a.rootFor(options.changeOptions); err != nil {
		return err
	}
	// Unlike other verbs, this one never looks upward: a project may be started inside another.
	root := a.workDir()
	options.projectName = strings.TrimSpace(options.projectName)
	if options.projectName == "" && !options.nonInteractive && !a.json && a.canAsk() && !isProject(root) {
		var err error
		if options.projectName, err = a.ask(ctx, "Project name ["+filepath.Base(root)+"]: "); err != nil {
			return err
		}
	}
	plan, err := a.change(ctx, root, options.changeOptions, func(*apply.Draft) error { return nil })
	switch {
	case err != nil:
		return err
	case plan.Created:
		a.showPlan(plan, options.changeOptions, "next: "+a.blueprintCommand("list", "--available"))
	case options.noAgentSetup:
		return diag.Inputf("%s is a project already; leave out --no-agent-setup to accept that", root)
	default:
		a.showPlan(plan, options.changeOptions, "[init] "+root+" is a project already; nothing was changed.")
	}
	return nil
}
