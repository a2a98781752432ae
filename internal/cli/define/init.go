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
		Long:    "Start a project in this folder: an rcf/ tree with one placeholder of each document. No file is overwritten.",
		Example: "  rcf init --project-name shop",
		Args:    ui.Takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runInit(cmd.Context(), env, options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.ProjectName, "project-name", "", "call the project `NAME` (default: the folder's name)")
	flags.BoolVar(&options.nonInteractive, "non-interactive", false, "never ask for the name")
	flags.BoolVar(&options.noAgentSetup, "no-agent-setup", false, "as in rcf-lite, fail if there is a project already; rcf never writes agent wiring")
	flags.Bool("no-playwright-mcp", false, "accepted for scripts written for rcf-lite")
	bindChange(env, cmd, &options.changeOptions)
	return cmd
}

func runInit(ctx context.Context, env *ui.Env, options initOptions) error {
	if _, err := env.WorkspaceOrNew(); err != nil {
		return err
	}
	// Unlike other verbs, this one never looks upward: a project may be started inside another.
	root := env.Folder.Abs()
	options.ProjectName = strings.TrimSpace(options.ProjectName)
	if options.ProjectName == "" && !options.nonInteractive && !env.JSON && env.CanAsk() && !workspace.HasProject(root) {
		var err error
		if options.ProjectName, err = env.Ask(ctx, "Project name ["+filepath.Base(root)+"]: "); err != nil {
			return err
		}
	}
	plan, err := change(ctx, env, env.WorkspaceAt(root), options.changeOptions, func(*apply.Draft) error { return nil })
	switch {
	case err != nil:
		return err
	case plan.Created:
		showPlan(env, plan, options.changeOptions, "next: "+env.BlueprintCommand("list", "--available"))
	case options.noAgentSetup:
		return diag.Inputf("%s is a project already; leave out --no-agent-setup to accept that", root)
	default:
		showPlan(env, plan, options.changeOptions, "[init] "+root+" is a project already; nothing was changed.")
	}
	return nil
}
