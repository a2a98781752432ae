package apply

import (
	"context"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Fetch loads the blueprint that an origin holds now.
type Fetch func(context.Context, project.Origin) (*blueprint.Blueprint, project.Origin, error)

// Follow loads what an applied blueprint's origin holds now.
func Follow(ctx context.Context, fetch Fetch, applied *project.Applied) (Source, error) {
	if applied.Origin() == (project.Origin{}) {
		return Source{}, diag.Inputf("its source is not known; add it again from where it is now")
	}
	bp, origin, err := fetch(ctx, applied.Origin())
	if err == nil && bp.Slug != applied.Slug {
		return Source{}, diag.Inputf("%s now holds %q; add %s again from where it is now", origin, bp.Slug, applied.Slug)
	}
	return Source{Blueprint: bp, Origin: origin}, err
}

// WhySkipped says why a blueprint that was not named has nothing to be updated to, or "".
func WhySkipped(applied *project.Applied, source Source, force bool) string {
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

// NewerVersion returns what an update would bring, or nil, with a note if that could not be found out.
func NewerVersion(ctx context.Context, fetch Fetch, applied *project.Applied, offline bool) (*blueprint.Blueprint, string) {
	switch {
	case applied.Basis == project.NotFound && !applied.HasCopy():
		return nil, "its source is gone, so its edits and capabilities cannot be known"
	case applied.Basis == project.ShelfNamesake && !applied.HasCopy():
		return nil, "its source is gone, so its edits cannot be known; the shelf's namesake lends it capabilities and probes"
	case offline && applied.Origin().Kind == project.FromGit:
		return nil, "its source was not fetched"
	}
	source, err := Follow(ctx, fetch, applied)
	if err != nil {
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		return nil, "a newer version could not be looked for: " + firstLine
	}
	if applied.IsUpdate(source.Blueprint) {
		return source.Blueprint, ""
	}
	return nil, ""
}
