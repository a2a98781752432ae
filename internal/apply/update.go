package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/project"
)

// Sources reaches the places that blueprints came from.
type Sources interface {
	// Follow loads the blueprint that an origin holds now.
	Follow(context.Context, project.Origin) (*blueprint.Blueprint, project.Origin, error)
	// NewerTag returns the highest release after the one that an origin is pinned to, or "".
	NewerTag(context.Context, project.Origin) (string, error)
}

// Follow loads the current version of an applied blueprint from its origin. With a ref, it loads that tag, branch or commit instead.
func Follow(ctx context.Context, sources Sources, applied *project.Applied, ref string) (Source, error) {
	origin := applied.Origin()
	switch {
	case origin == project.Origin{} && applied.SidecarFaults.Err() != nil:
		return Source{}, applied.SidecarFaults
	case origin == project.Origin{}:
		return Source{}, diag.Inputf("its source is not known; add it again from its current location")
	case ref != "" && origin.Kind != project.FromGit && applied.Library() == "":
		return Source{}, diag.Inputf("--to needs a git source, and %s came from the %s %s; to move it to git, add it as git+URL#%s", applied.Slug, origin.Kind, origin, ref)
	}
	origin.Ref = cmp.Or(ref, origin.Ref)
	bp, origin, err := sources.Follow(ctx, origin)
	if err == nil && applied.LibraryPrefix != "" {
		bp.AppliedAs(applied.Slug)
	}
	if err == nil && bp.Slug != applied.Slug {
		return Source{}, diag.Inputf("%s now contains %q; add %s again from its current location", origin, bp.Slug, applied.Slug)
	}
	return Source{Blueprint: bp, Origin: origin}, err
}

// FetchOriginal fetches the commit that a blueprint was applied from, if its copy has lost files that
// cannot be found locally. It returns nil otherwise, and if the fetch fails.
func FetchOriginal(ctx context.Context, sources Sources, applied *project.Applied) blueprint.Files {
	if applied.Copy() == nil || applied.Origin().Kind == "" || applied.Copy().IsRecoverable() {
		return nil
	}
	origin := applied.Origin()
	origin.Ref = cmp.Or(origin.Commit, origin.Ref)
	if bp, _, err := sources.Follow(ctx, origin); err == nil {
		return bp.Files
	}
	return nil
}

// IsOwnCopy reports whether the source is the project's copy of the blueprint.
func (s Source) IsOwnCopy() bool { return s.Origin.Location == project.CopyPath(s.Slug) }

// WithOriginals prepares a source for a project that may have the blueprint already. If the source is
// the project's own copy, files that are lost or stray there do not make it a different blueprint.
func (s Source) WithOriginals(ctx context.Context, sources Sources, p *project.Project) Source {
	applied := p.Find(s.Slug)
	c := applied.Copy()
	if c == nil {
		return s
	}
	if !s.IsOwnCopy() {
		c.Recover(s.Files)
		s.Previous = FetchOriginal(ctx, sources, applied)
		return s
	}
	isEdit := func(d project.Drift) bool {
		return d.State == project.Edited || d.State == project.Added && d.Part == project.PartProbe
	}
	if c.Inventory != nil && !slices.ContainsFunc(c.Changes(), isEdit) {
		s.Blueprint, s.inventory = p.Pristine(applied), c.Inventory
	}
	return s
}

// WhySkipped says why an update of all blueprints should skip this one, or returns "".
func WhySkipped(applied *project.Applied, source Source, force bool) string {
	switch {
	case applied.SidecarFaults.Err() != nil:
		return "" // the update reports them
	case applied.Origin() == (project.Origin{}):
		return "its source is not known"
	case source.Blueprint == nil && applied.IsWithdrawn():
		return "its library no longer has it"
	case source.Blueprint != nil && source.IsOwnCopy() && !applied.HasCopy():
		return "its source is " + project.CopyPath(applied.Slug) + ", where rcf keeps its copy; move that folder, and add it from its new place"
	case force:
		return ""
	case applied.StandIn() == project.ShelfNamesake:
		return "rcf-lite applied it, and the shelf blueprint with the same name may be a different one"
	case source.Blueprint != nil && blueprint.CompareVersions(source.Version, applied.Version) < 0:
		return "its source has the older version " + source.Version
	}
	return ""
}

// A Tag is a later release in a pinned blueprint's repository.
type Tag struct {
	Name string `json:"name"`
	// Version is the blueprint's at that tag. It is empty if the blueprint cannot be read there.
	Version string `json:"version,omitzero"`
	// Unchanged is set if the blueprint is no newer there, as when the tag is for something else in the repository.
	Unchanged bool `json:"unchanged,omitzero"`
}

// NewerTag returns the release that a pinned blueprint could move to, or nil.
func NewerTag(ctx context.Context, sources Sources, applied *project.Applied) *Tag {
	name, _ := sources.NewerTag(ctx, applied.Origin()) // following the origin fails in the same way, and reports it
	if name == "" {
		return nil
	}
	tag := &Tag{Name: name}
	if source, err := Follow(ctx, sources, applied, name); err == nil {
		if source.Origin.Commit != "" && source.Origin.Commit == applied.Origin().Commit || blueprint.CompareVersions(source.Version, applied.Version) < 0 {
			return nil
		}
		tag.Version, tag.Unchanged = source.Version, !applied.IsUpdate(source.Blueprint)
	}
	return tag
}

// An Upstream is what an applied blueprint's source has now.
type Upstream struct {
	// Newer is the version that an update would apply, or nil.
	Newer *blueprint.Blueprint
	Tag   *Tag
	// Unknown says why the source could not be checked, or is "".
	Unknown string
}

// CheckUpstream looks at an applied blueprint's source.
func CheckUpstream(ctx context.Context, sources Sources, applied *project.Applied) Upstream {
	switch applied.StandIn() {
	case project.NotFound:
		return Upstream{Unknown: "its source is missing, so its edits and capabilities are unknown"}
	case project.ShelfNamesake:
		return Upstream{Unknown: "its source is missing, so its edits are unknown; its capabilities and probes come from the shelf blueprint with the same name"}
	}
	source, err := Follow(ctx, sources, applied, "")
	if err != nil {
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		return Upstream{Unknown: "could not check for a newer version: " + firstLine}
	}
	applied.Copy().Recover(source.Files)
	upstream := Upstream{Tag: NewerTag(ctx, sources, applied)}
	if applied.IsUpdate(source.Blueprint) {
		upstream.Newer = source.Blueprint
	}
	if applied.Library() != "" {
		// The blueprint came from the project's cache of the library, which says nothing about its source.
		_, err := sources.NewerTag(ctx, applied.Origin())
		if _, isMoved := errors.AsType[*library.MovedError](err); isMoved {
			upstream.Unknown = "the tag " + applied.Pin() + " has moved since it was reviewed; run `rcf define blueprint library update " + applied.Library() + "`"
		} else if err != nil {
			upstream.Unknown = "could not check for a newer version: " + err.Error()
		}
	}
	return upstream
}
