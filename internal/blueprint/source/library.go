package source

import (
	"context"
	"strings"

	"github.com/rcf/rcf/internal/blueprint"
)

// Libraries are a project's registered libraries.
type Libraries interface {
	// Follow loads the blueprint at an address. With a ref, it fetches that version of the library instead of using the reviewed one.
	Follow(ctx context.Context, finder Finder, address, ref string) (*blueprint.Blueprint, error)
	// NewerTag returns the highest release after the pin of an address's library, or "".
	NewerTag(ctx context.Context, finder Finder, address string) (string, error)
	// Addresses lists the blueprints that pass a test.
	Addresses(test func(*blueprint.Definition) bool) []string
}

// IsAddress reports whether a source is PREFIX:SLUG, which names a blueprint in a library.
func IsAddress(typed string) bool {
	prefix, slug, _ := strings.Cut(typed, ":")
	return blueprint.IsKebab(prefix) && blueprint.IsKebab(slug)
}

// ParseGit reads git+URL[#ref][:subdir].
func ParseGit(typed string) (origin Origin, isGit bool) {
	address, isGit := strings.CutPrefix(typed, gitPrefix)
	return parseGit(address), isGit
}

func (f Finder) fromLibrary(ctx context.Context, origin Origin) (*blueprint.Blueprint, Origin, error) {
	if f.Libraries == nil {
		return refuse("%s is in a library, and libraries cannot be used here", origin)
	}
	bp, err := f.Libraries().Follow(ctx, f, origin.Location, origin.Ref)
	return bp, Origin{Kind: FromLibrary, Location: origin.Location}, err
}

// inLibraries lists the addresses that a slug without its library may mean.
func (f Finder) inLibraries(slug string) []string {
	if f.Libraries == nil {
		return nil
	}
	return f.Libraries().Addresses(func(d *blueprint.Definition) bool { return d.Slug == slug || d.OwnSlug() == slug })
}
