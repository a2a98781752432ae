package define

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

func newUpdateCommand(env *ui.Env) *cobra.Command {
	var options applyOptions
	cmd := &cobra.Command{
		Use:   "update [SLUG...]",
		Short: "Update blueprints from their sources, keeping your edits",
		Example: `  rcf define blueprint update --dry-run
  rcf define blueprint update billing --theirs=billing-REQ-001:title --ours`,
		Args:              ui.Takes(0, ui.AnyNumber),
		ValidArgsFunction: ui.CompleteFrom(env, (*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return runUpdate(cmd.Context(), env, args, options) },
	}
	bindApply(env, cmd, &options)
	return cmd
}

func runUpdate(ctx context.Context, env *ui.Env, slugs []string, options applyOptions) error {
	request, err := readRequest(env, options.requestOptions)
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
	for _, applied := range chosen {
		source, err := apply.Follow(ctx, env.Finder(p.Root).Follow, applied)
		if reason := apply.WhySkipped(applied, source, options.force); reason != "" && len(slugs) == 0 {
			notes = append(notes, applied.Slug+" was skipped: "+reason)
			continue
		}
		if err != nil {
			return fmt.Errorf("update %s: %w", applied.Slug, err)
		}
		if origin := source.Origin; origin.Ref != "" && !applied.IsUpdate(source.Blueprint) && !options.quiet {
			origin.Ref = "REF"
			notes = append(notes, fmt.Sprintf("%s follows #%s; to move it to another tag or branch: %s", applied.Slug, source.Origin.Ref, env.BlueprintCommand("add", origin.String())))
		}
		request.Sources = append(request.Sources, source)
	}
	if len(chosen) == 0 && !env.JSON && !options.quiet {
		env.Stdout.Linef("no blueprint is applied; nothing to update.")
	}
	request.OnlyApplied = true
	err = applyRequest(ctx, env, env.WorkspaceAt(p.Root), options, request)
	if !ui.Is[*ui.Refusal](err) { // a refusal's tag must be the first thing on stderr
		for _, note := range notes {
			env.Stderr.Markedf(ui.Yellow, "[note]", "%s", note)
		}
	}
	return err
}
