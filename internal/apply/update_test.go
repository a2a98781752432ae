package apply_test

import (
	"context"
	"testing"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

func TestUpdateDecisions(t *testing.T) {
	applied := &project.Applied{Basis: project.OwnCopy}
	applied.Slug, applied.Version, applied.Source = "billing", "2.0.0", project.CopyPath("billing")
	applied.Sidecar.Origin.Kind, applied.Sidecar.Origin.Location = project.FromGit, "repository"

	for _, c := range []struct {
		name, slug, version     string
		offline, force          bool
		newer, noted, isSkipped bool
	}{
		{name: "newer", slug: "billing", version: "3.0.0", newer: true},
		{name: "offline", slug: "billing", version: "3.0.0", offline: true, noted: true},
		{name: "older", slug: "billing", version: "1.0.0", isSkipped: true},
		{name: "older with force", slug: "billing", version: "1.0.0", force: true},
		{name: "another blueprint", slug: "audit", version: "3.0.0", noted: true},
	} {
		fetch := func(_ context.Context, origin project.Origin) (*blueprint.Blueprint, project.Origin, error) {
			return &blueprint.Blueprint{Definition: blueprint.Definition{Slug: c.slug, Version: c.version}}, origin, nil
		}
		if newer, note := apply.NewerVersion(t.Context(), fetch, applied, c.offline); (newer != nil) != c.newer || (note != "") != c.noted {
			t.Errorf("%s: newer is %v, with the note %q", c.name, newer, note)
		}
		found, err := apply.Follow(t.Context(), fetch, applied)
		if reason := apply.WhySkipped(applied, found, c.force); (reason != "") != c.isSkipped || (err == nil) != (c.slug == applied.Slug) {
			t.Errorf("%s: skipped for %q, with the error %v", c.name, reason, err)
		}
	}
}
