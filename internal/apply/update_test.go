package apply_test

import (
	"context"
	"testing"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// oneBlueprint is a source that always has the same blueprint.
type oneBlueprint blueprint.Definition

func (b oneBlueprint) Follow(_ context.Context, origin project.Origin) (*blueprint.Blueprint, project.Origin, error) {
	return &blueprint.Blueprint{Definition: blueprint.Definition(b)}, origin, nil
}

func (oneBlueprint) NewerTag(context.Context, project.Origin) (string, error) { return "", nil }

func TestUpdateDecisions(t *testing.T) {
	applied := &project.Applied{Basis: project.OwnCopy}
	applied.Slug, applied.Version, applied.Source = "billing", "2.0.0", project.CopyPath("billing")
	applied.Sidecar.Origin.Kind, applied.Sidecar.Origin.Location = project.FromGit, "repository"

	for _, c := range []struct {
		name, slug, version            string
		force, newer, unknown, skipped bool
	}{
		{name: "newer", slug: "billing", version: "3.0.0", newer: true},
		{name: "older", slug: "billing", version: "1.0.0", skipped: true},
		{name: "older with force", slug: "billing", version: "1.0.0", force: true},
		{name: "another blueprint", slug: "audit", version: "3.0.0", unknown: true},
	} {
		sources := oneBlueprint{Slug: c.slug, Version: c.version}
		if upstream := apply.CheckUpstream(t.Context(), sources, applied); (upstream.Newer != nil) != c.newer || (upstream.Unknown != "") != c.unknown {
			t.Errorf("%s: got %+v", c.name, upstream)
		}
		found, err := apply.Follow(t.Context(), sources, applied, "")
		if reason := apply.WhySkipped(applied, found, c.force); (reason != "") != c.skipped || (err == nil) != (c.slug == applied.Slug) {
			t.Errorf("%s: skipped for %q, with the error %v", c.name, reason, err)
		}
	}
}
