package apply

import (
	"cmp"
	"context"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Fetch loads the blueprint that an origin holds now.
type Fetch func(context.Context, project.Origin) (*blueprint.Blueprint, project.Origin, error)

// Follow loads the current version of an applied blueprint from its origin.
func Follow(ctx context.Context, fetch Fetch, applied *project.Applied) (Source, error) {
	if applied.Origin() == (project.Origin{}) {
		return Source{}, diag.Inputf("its source is not known; add it again from its current location")
	}
	bp, origin, err := fetch(ctx, applied.Origin())
	if err == nil && bp.Slug != applied.Slug {
		return Source{}, diag.Inputf("%s now contains %q; add %s again from its current location", origin, bp.Slug, applied.Slug)
	}
	return Source{Blueprint: bp, Origin: origin}, err
}

// FetchOriginal fetches the commit that a blueprint was applied from, if its copy has lost files that
// cannot be found nearer by. It returns nil otherwise, and if the fetch fails.
func FetchOriginal(ctx context.Context, fetch Fetch, applied *project.Applied) blueprint.Files {
	if applied.Copy() == nil || applied.Origin().Kind == "" || applied.Copy().IsRecoverable() {
		return nil
	}
	origin := applied.Origin()
	origin.Ref = cmp.Or(origin.Commit, origin.Ref)
	if bp, _, err := fetch(ctx, origin); err == nil {
		return bp.Files
	}
	return nil
}

// WhySkipped says why an update of all blueprints should skip this one, or returns "".
func WhySkipped(applied *project.Applied, source Source, force bool) string {
	switch {
	case applied.Origin() == (project.Origin{}):
		return "its source is not known"
	case force:
		return ""
	case applied.StandIn() == project.ShelfNamesake:
		return "rcf-lite applied it, and the shelf blueprint with the same name may be a different one"
	case source.Blueprint != nil && blueprint.CompareVersions(source.Version, applied.Version) < 0:
		return "its source has the older version " + source.Version
	}
	return ""
}

// NewerVersion returns the version that an update would apply, or nil. The note says why it could not check.
func NewerVersion(ctx context.Context, fetch Fetch, applied *project.Applied, offline bool) (*blueprint.Blueprint, string) {
	switch {
	case applied.StandIn() == project.ShelfNamesake:
		return nil, "its source is missing, so its edits are unknown; its capabilities and probes come from the shelf blueprint with the same name"
	case applied.StandIn() == project.NotFound:
		return nil, "its source is missing, so its edits and capabilities are unknown"
	case offline && applied.Origin().Kind == project.FromGit:
		return nil, "its source was not fetched"
	}
	source, err := Follow(ctx, fetch, applied)
	if err != nil {
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		return nil, "could not check for a newer version: " + firstLine
	}
	if applied.IsUpdate(source.Blueprint) {
		return source.Blueprint, ""
	}
	return nil, ""
}
