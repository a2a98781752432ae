package define

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

// completeSources offers the shelf's slugs. The shell offers folders when none of them matches.
func completeSources(env *ui.Env) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var slugs []cobra.Completion
		for _, definition := range env.Shelf.Definitions() {
			if !slices.Contains(args, definition.Slug) {
				slugs = append(slugs, cobra.CompletionWithDesc(definition.Slug, definition.Description))
			}
		}
		return slugs, cobra.ShellCompDirectiveDefault
	}
}

func topicNames(p *project.Project) []string {
	var names []string
	for _, topic := range p.Topics() {
		names = append(names, topic.Name)
	}
	return names
}
