// Package define holds rcf init and the verbs of rcf define: their flags and their output.
package define

import (
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/library"
	"github.com/rcf/rcf/internal/cli/repair"
	"github.com/rcf/rcf/internal/cli/show"
	"github.com/rcf/rcf/internal/cli/ui"
)

// NewCommand returns rcf define.
func NewCommand(env *ui.Env) *cobra.Command {
	blueprints := ui.Group(env, "blueprint", "Apply, upgrade, remove and write blueprints",
		newAddCommand(env), newUpdateCommand(env), newRestoreCommand(env), newRemoveCommand(env),
		newListCommand(env), show.NewCommand(env), newStatusCommand(env), newDiffCommand(env),
		newSupersedeCommand(env), newRemoveResolutionCommand(env), newCompanionsCommand(env),
		library.NewCommand(env), repair.NewCommand(env),
		newNewCommand(env), newLintCommand(env), newSchemaCommand(env),
	)
	blueprints.Example = `  rcf define blueprint list --available
  rcf define blueprint add messaging-queue-sql jobs-background`
	define := ui.Group(env, "define", "Work on the project's documents and blueprints", blueprints, newValidateCommand(env), newDecisionsCommand(env))
	define.Example = `  rcf define blueprint list
  rcf define validate`
	define.PersistentPreRun = func(*cobra.Command, []string) { paceCollector() }
	return define
}
