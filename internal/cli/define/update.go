package define

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

type updateOptions struct {
	applyOptions
	to string
}

func newUpdateCommand(env *ui.Env) *cobra.Command {
	var options updateOptions
	cmd := &cobra.Command{
		Use:   "update [SLUG...]",
		Short: "Update blueprints from their sources, keeping your edits",
		Example: `  rcf define blueprint update --dry-run
  rcf define blueprint update billing --to v2.0.0
  rcf define blueprint update billing --theirs=billing-REQ-001:title --ours`,
		Args:              ui.Takes(0, ui.AnyNumber),
		ValidArgsFunction: ui.CompleteFrom(env, (*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return runUpdate(cmd.Context(), env, args, options) },
	}
	cmd.Flags().StringVar(&options.to, "to", "", "move the named blueprints' git sources to the tag, branch or commit `REF`")
	bindApply(env, cmd, &options.applyOptions)
	return cmd
}

func runUpdate(ctx context.Context, env *ui.Env, slugs []string, options updateOptions) error {
	if options.to != "" && len(slugs) == 0 {
		return ui.Usagef("--to needs the slug of the blueprint to move")
	}
	request, err := readRequest(ctx, env, options.requestOptions)
	if err != nil {
		return err
	}
	p, err := env.ReadProject(ctx)
	if err != nil {
		return err
	}
	chosen, err := p.Choose(slugs)
	if err != nil {
		if _, unknownFlag := options.gates.check(p.Definitions()); unknownFlag != nil {
			return unknownFlag
		}
		return err
	}
	var notes []string
	if request.Sources, notes, err = findUpdates(ctx, env, p, chosen, len(slugs) == 0, options); err != nil {
		return err
	}
	if len(chosen) == 0 && !env.JSON && !options.quiet {
		env.Stdout.Linef("no blueprint is applied; nothing to update.")
	}
	request.OnlyApplied = true
	err = applyRequest(ctx, env, env.WorkspaceAt(p.Root), options.applyOptions, request)
	if !ui.Is[*ui.Refusal](err) { // a refusal's tag must be the first thing on stderr
		for _, note := range notes {
			env.Stderr.Markedf(ui.Yellow, "[note]", "%s", note)
		}
	}
	return err
}

// findUpdates loads what each blueprint's source has now. With maySkip, it leaves out those that should not be updated unasked.
func findUpdates(ctx context.Context, env *ui.Env, p *project.Project, chosen []*project.Applied, maySkip bool, options updateOptions) (sources []apply.Source, notes []string, err error) {
	finder, done := env.Finder(p.Root).Caching()
	defer done()
	for _, applied := range chosen {
		if prefix := applied.Library(); prefix != "" && options.to != "" {
			return nil, nil, diag.Inputf("%s follows the library %s; move that first, and then update: %s", applied.Slug, prefix, env.BlueprintCommand("library", "update", prefix, "--to", options.to))
		}
		source, err := apply.Follow(ctx, finder, applied, strings.TrimPrefix(options.to, "#"))
		if reason := apply.WhySkipped(applied, source, options.force); reason != "" && maySkip {
			notes = append(notes, applied.Slug+" was skipped: "+reason)
			continue
		}
		if err != nil {
			return nil, nil, fmt.Errorf("update %s: %w", applied.Slug, err)
		}
		source = source.WithOriginals(ctx, finder, p)
		if ref := source.Origin.Ref; ref != "" && options.to == "" && !options.quiet {
			if tag := apply.NewerTag(ctx, finder, applied); tag != nil && !tag.Unchanged {
				notes = append(notes, fmt.Sprintf("%s follows #%s, and the tag %s is newer; to move to it: %s", applied.Slug, ref, tag.Name, env.BlueprintCommand("update", applied.Slug, "--to", tag.Name)))
			} else if !applied.IsUpdate(source.Blueprint) {
				notes = append(notes, fmt.Sprintf("%s follows #%s; to move it to another tag or branch: %s", applied.Slug, ref, env.BlueprintCommand("update", applied.Slug, "--to", "REF")))
			}
		}
		if prefix := applied.Library(); prefix != "" && !applied.IsUpdate(source.Blueprint) && !options.quiet {
			notes = append(notes, fmt.Sprintf("%s follows the library %s at %s; to move that: %s", applied.Slug, prefix, applied.Pin(), env.BlueprintCommand("library", "update", prefix)))
		}
		sources = append(sources, source)
	}
	return sources, notes, nil
}
