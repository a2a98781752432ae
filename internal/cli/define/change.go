package define

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/workspace"
)

// changeOptions are shared by the verbs that write to a project.
type changeOptions struct {
	workspace.Options
	quiet bool
	// added maps each slug to the source that the user typed. Only add sets it.
	added map[string]string
}

func bindChange(env *ui.Env, cmd *cobra.Command, options *changeOptions) {
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would change, without writing anything")
	cmd.Flags().BoolVar(&options.quiet, "quiet", false, "print only errors and warnings")
	ui.BindJSON(cmd, env)
}

// change commits a change to the workspace, and explains it if it is refused.
func change(ctx context.Context, env *ui.Env, ws workspace.Workspace, options changeOptions, edit func(*apply.Draft) error) (*apply.Plan, error) {
	plan, err := ws.Change(ctx, options.Options, edit)
	return plan, asRefusal(env, options.added, err)
}

// changeProject is change for a project that exists.
func changeProject(ctx context.Context, env *ui.Env, options changeOptions, draft func(*apply.Draft) error) (*apply.Plan, error) {
	ws, err := env.Workspace()
	if err != nil {
		return nil, err
	}
	return change(ctx, env, ws, options, draft)
}

// viewProject finds the project, and calls use while no change is in progress. It may call it twice.
func viewProject(ctx context.Context, env *ui.Env, use func(*project.Project) error) error {
	ws, err := env.Workspace()
	if err != nil {
		return err
	}
	return ws.View(ctx, use)
}
