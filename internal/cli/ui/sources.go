package ui

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// Libraries reads the registry of the project at root, which need not exist.
func (e *Env) Libraries(root string) *library.Registry {
	return library.ReadRegistry(root, confined.Dir(root))
}

// Available lists the blueprints on the shelf, and those of the libraries of the project, if there is one.
func (e *Env) Available() ([]*blueprint.Definition, *library.Registry) {
	ws, _ := e.WorkspaceOrNew()
	registry := e.Libraries(ws.Root)
	return slices.Concat(e.Shelf.Definitions(), registry.Definitions()), registry
}

// CompleteSources offers the available blueprints. The shell offers folders when none of them matches.
func CompleteSources(env *Env) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var names []cobra.Completion
		definitions, _ := env.Available()
		for _, definition := range definitions {
			if !slices.Contains(args, definition.Address()) {
				names = append(names, cobra.CompletionWithDesc(definition.Address(), escape.Line(definition.Description, "")))
			}
		}
		return names, cobra.ShellCompDirectiveDefault
	}
}

// ProviderLines says where the providers of a capability are.
func ProviderLines(providers []string) []string {
	shelved := slices.DeleteFunc(slices.Clone(providers), source.IsAddress)
	lines := []string{"providers on the shelf: " + ListOrNone(shelved)}
	if others := slices.DeleteFunc(slices.Clone(providers), blueprint.IsKebab); len(others) > 0 {
		lines = slices.Insert(lines, 0, "providers in the project's libraries: "+strings.Join(others, ", "))
	}
	return lines
}
