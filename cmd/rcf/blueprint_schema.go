package main

import (
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/blueprint"
)

func newSchemaCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of blueprint.json, for editors",
		Example: "  rcf define blueprint schema > blueprint.schema.json",
		Args:    takes(0, 0),
		Run:     func(*cobra.Command, []string) { a.stdout.block("", string(blueprint.DefinitionSchema())) },
	}
	a.bindJSON(cmd)
	return cmd
}
