package main

import "github.com/spf13/cobra"

func newDefineCommand(a *app) *cobra.Command {
	blueprints := a.group("blueprint", "Apply, upgrade, remove and write blueprints",
		newAddCommand(a), newUpdateCommand(a), newRemoveCommand(a),
		newListCommand(a), newShowCommand(a), newStatusCommand(a), newDiffCommand(a),
		newSupersedeCommand(a), newRemoveResolutionCommand(a), newCompanionsCommand(a),
		newNewCommand(a), newLintCommand(a), newSchemaCommand(a),
	)
	blueprints.Example = `  rcf define blueprint list --available
  rcf define blueprint add messaging-queue-sql jobs-background`
	define := a.group("define", "Work on the project's documents and blueprints", blueprints, newValidateCommand(a), newDecisionsCommand(a))
	define.Example = `  rcf define blueprint list
  rcf define validate`
	define.PersistentPreRun = func(*cobra.Command, []string) { paceCollector() }
	return define
}
