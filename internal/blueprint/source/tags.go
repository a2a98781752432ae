package source

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/semver"

	"github.com/rcf/rcf/internal/blueprint"
)

// Tags lists the tags of a git origin.
func (f Finder) Tags(ctx context.Context, origin Origin) (tags []string, err error) {
	origin.Location = f.storedGitLocation(origin.Location)
	if origin.Ref == "" {
		origin.Ref = "HEAD" // any ref makes the clone include the tags
	}
	err = f.withClone(ctx, origin, func(_ *clones, from *clone, _ Origin) error {
		tags = from.refs(ctx, "refs/tags")
		return nil
	})
	return tags, err
}

// NewerTag returns the highest release after the tag that a git origin is pinned to, or "".
// For a pin to a commit, it returns the highest release of all. An origin that follows a branch has none.
func (f Finder) NewerTag(ctx context.Context, origin Origin) (string, error) {
	if origin.Kind == FromLibrary && f.Libraries != nil {
		return f.Libraries().NewerTag(ctx, f, origin.Location)
	}
	if origin.Kind != FromGit || origin.Ref == "" {
		return "", nil
	}
	tags, err := f.Tags(ctx, origin)
	switch pin := strings.TrimPrefix(origin.Ref, "refs/tags/"); {
	case slices.Contains(tags, pin):
		return newestAfter(pin, tags), nil
	case isCommitID(pin) && strings.HasPrefix(origin.Commit, pin):
		return newestAfter("v0.0.0", tags), nil
	}
	return "", err
}

// A release is a tag that ends in a version, such as v1.2.0 or billing/1.2.0-rc.1.
type release struct{ series, numbers, preRelease string }

var releasePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(|.*?[-_/@])[vV]?(\d+(?:\.\d+){0,2})(-[0-9A-Za-z.-]+)?(?:\+.*)?$`)
})

func parseRelease(tag string) (release, bool) {
	m := releasePattern().FindStringSubmatch(tag)
	if m == nil {
		return release{}, false
	}
	return release{m[1], m[2], m[3]}, true
}

func (r release) compare(other release) int {
	if order := blueprint.CompareVersions(r.numbers, other.numbers); order != 0 {
		return order
	}
	return semver.Compare("v0.0.0"+r.preRelease, "v0.0.0"+other.preRelease)
}

// newestAfter looks only at the pin's series. It offers a pre-release only after another one.
func newestAfter(pin string, tags []string) string {
	pinned, isRelease := parseRelease(pin)
	newest, best := "", pinned
	for _, tag := range tags {
		candidate, ok := parseRelease(tag)
		switch {
		case !isRelease || !ok || candidate.series != pinned.series || candidate.preRelease != "" && pinned.preRelease == "":
		case strings.HasPrefix(candidate.numbers, pinned.numbers+"."): // a tag such as v1 moves along with v1.x
		case !strings.Contains(candidate.numbers, ".") && (strings.Contains(pinned.numbers, ".") || len(candidate.numbers) > len(pinned.numbers)+1): // a date or a build number
		case candidate.compare(best) > 0:
			newest, best = tag, candidate
		}
	}
	return newest
}
