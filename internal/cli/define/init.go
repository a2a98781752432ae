package define

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/workspace"
)

type initOptions struct {
	changeOptions
	nonInteractive, noAgentSetup bool
}

// NewInitCommand returns rcf init.
func NewInitCommand(env *ui.Env) *cobra.Command {
	options := initOptions{changeOptions: changeOptions{Options: workspace.Options{Create: true}}}
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Start a project in this folder",
		Long:    "Start a project in this folder: an rcf/ tree with one placeholder for each kind of document. Existing files are never overwritten.",
		Example: "  rcf init --project-name shop",
		Args:    ui.Takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runInit(cmd.Context(), env, options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.ProjectName, "project-name", "", "the project's `NAME` (default: the folder's name)")
	flags.BoolVar(&options.nonInteractive, "non-interactive", false, "never ask for the name")
	flags.BoolVar(&options.noAgentSetup, "no-agent-setup", false, "fail if a project already exists, as rcf-lite does; rcf never writes agent setup files")
	flags.Bool("no-playwright-mcp", false, "has no effect; accepted for compatibility with rcf-lite")
	bindChange(env, cmd, &options.changeOptions)
	return cmd
}

func runInit(ctx context.Context, env *ui.Env, options initOptions) error {
	ws, err := env.WorkspaceHere()
	if err != nil {
		return err
	}
	root := ws.Root
	options.ProjectName = strings.TrimSpace(options.ProjectName)
	if options.ProjectName == "" && !options.nonInteractive && !env.JSON && env.CanAsk() && !workspace.HasProject(root) {
		if options.ProjectName, err = env.Ask(ctx, "Project name ["+filepath.Base(root)+"]: "); err != nil {
			return err
		}
	}
	plan, err := change(ctx, env, ws, options.changeOptions, func(*apply.Draft) error { return nil })
	switch {
	case err != nil:
		return err
	case plan.Created:
		showPlan(env, plan, options.changeOptions, "next: "+env.BlueprintCommand("list", "--available"))
	case options.noAgentSetup:
		return diag.Inputf("%s is already a project; leave out --no-agent-setup if that is expected", root)
	default:
		showPlan(env, plan, options.changeOptions, "[init] "+root+" is already a project; nothing was changed.")
	}
	return nil
}
