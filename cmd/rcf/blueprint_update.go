package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

func newUpdateCommand(a *app) *cobra.Command {
	var options applyOptions
	cmd := &cobra.Command{
		Use:   "update [SLUG...]",
		Short: "Bring blueprints up to what their sources hold now, keeping your edits",
		Example: `  rcf define blueprint update --dry-run
  rcf define blueprint update billing --theirs=billing-REQ-001:title --ours`,
		Args:              takes(0, anyNumber),
		ValidArgsFunction: a.completeFrom((*project.Project).Slugs),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.update(cmd.Context(), args, options) },
	}
	a.bindApply(cmd, &options)
	return cmd
}

func (a *app) update(ctx context.Context, slugs []string, options applyOptions) error {
	request, err := a.request(options.requestOptions)
	if err != nil {
		return err
	}
	p, err := a.openProject(ctx)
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
		source, err := a.follow(ctx, p, applied)
		if reason := whyLeftAlone(applied, source, options.force); reason != "" && len(slugs) == 0 {
			notes = append(notes, applied.Slug+" is left as it is: "+reason)
			continue
		}
		if err != nil {
			return fmt.Errorf("update %s: %w", applied.Slug, err)
		}
		if origin := source.Origin; origin.Ref != "" && !applied.IsUpdate(source.Blueprint) && !options.quiet {
			origin.Ref = "REF"
			notes = append(notes, fmt.Sprintf("%s follows #%s; to move it to another tag or branch: %s", applied.Slug, source.Origin.Ref, a.blueprintCommand("add", origin.String())))
		}
		request.Sources = append(request.Sources, source)
	}
	if len(chosen) == 0 && !a.json && !options.quiet {
		a.stdout.linef("no blueprint is applied; nothing to update.")
	}
	request.OnlyApplied = true
	err = a.apply(ctx, p.Root, options, request)
	if !is[*refusalError](err) { // its tag must come first
		for _, note := range notes {
			a.stderr.markedf(yellow, "[note]", "%s", note)
		}
	}
	return err
}

// follow loads what an applied blueprint's origin holds now.
func (a *app) follow(ctx context.Context, p *project.Project, applied *project.Applied) (apply.Source, error) {
	if applied.Origin() == (project.Origin{}) {
		return apply.Source{}, diag.Inputf("its source is not known; add it again from where it is now")
	}
	bp, origin, err := a.finder(p.Root).Follow(ctx, applied.Origin())
	if err == nil && bp.Slug != applied.Slug {
		return apply.Source{}, diag.Inputf("%s now holds %q; add %s again from where it is now", origin, bp.Slug, applied.Slug)
	}
	return apply.Source{Blueprint: bp, Origin: origin}, err
}

// whyLeftAlone says why a blueprint that was not named has nothing to be updated to, or "".
func whyLeftAlone(applied *project.Applied, source apply.Source, force bool) string {
	switch {
	case applied.Origin() == (project.Origin{}):
		return "its source is not known"
	case force:
		return ""
	case applied.Basis == project.ShelfNamesake && !applied.HasCopy():
		return "rcf-lite applied it, and the shelf has only a namesake"
	case source.Blueprint != nil && blueprint.CompareVersions(source.Version, applied.Version) < 0:
		return "its source has the older " + source.Version
	}
	return ""
}
