// Package probe holds the verbs of rcf probe: their flags and their output.
package probe

import (
	"context"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/project"
)

// NewCommand returns rcf probe.
func NewCommand(env *ui.Env, recurse ui.Recursion) *cobra.Command {
	probe := ui.Group(env, "probe", "Check the project's code against its blueprints",
		newInitCommand(env), newRunCommand(env, recurse), newListCommand(env), newReportCommand(env, recurse), newSignOffCommand(env))
	probe.Example = `  rcf probe list
  rcf probe run`
	return probe
}

// chooseProbes finds the probes that the arguments name. See [probes.Chooser.Choose] for its errors.
func chooseProbes(ctx context.Context, env *ui.Env, names []string) (*probes.Choice, error) {
	p, err := env.ReadProject(ctx)
	chooser := newChooser(ctx, env, p)
	if err != nil && (!ui.Is[ui.NoProjectError](err) || chooser.NeedsProject(names)) {
		return nil, err
	}
	return chooser.Choose(names)
}

// newChooser takes a nil project if there is none.
func newChooser(ctx context.Context, env *ui.Env, p *project.Project) probes.Chooser {
	root := env.Folder.Abs()
	if p != nil {
		root = p.Root
	}
	return probes.Chooser{
		Project: p, Root: root, Locate: env.Folder.InputPath,
		Warn: func(message string) { env.Warnf("%s", message) },
		Load: func(folder string) (*blueprint.Blueprint, error) {
			bp, _, err := env.Finder(root).Find(ctx, folder)
			return bp, err
		},
	}
}

// completeProbes offers the applied blueprints that have probes, and each of their probes.
func completeProbes(env *ui.Env) cobra.CompletionFunc {
	return ui.CompleteFrom(env, func(p *project.Project) []string {
		names := probes.IDs(p)
		for _, id := range names {
			names = append(names, path.Dir(id))
		}
		slices.Sort(names)
		return slices.Compact(names)
	})
}
