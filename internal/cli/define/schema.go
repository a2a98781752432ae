package define

import (
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/ui"
)

func newSchemaCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of blueprint.json, for editors",
		Example: "  rcf define blueprint schema > blueprint.schema.json",
		Args:    ui.Takes(0, 0),
		Run:     func(*cobra.Command, []string) { env.Stdout.Block("", string(blueprint.DefinitionSchema())) },
	}
	ui.BindJSON(cmd, env)
	return cmd
}
