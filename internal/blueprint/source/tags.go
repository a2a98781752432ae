package source

import (
	"context"
	"path"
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

// Commit returns the one that a git origin's ref names now.
func (f Finder) Commit(ctx context.Context, origin Origin) (commit string, err error) {
	origin.Location = f.storedGitLocation(origin.Location)
	err = f.withClone(ctx, origin, func(_ *clones, _ *clone, fetched Origin) error {
		commit = fetched.Commit
		return nil
	})
	return commit, err
}

// NewerTag returns the highest release after the tag that a git origin is pinned to, or "".
// For a pin to a commit, it returns the highest release of its series. An origin that follows a branch has none.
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
		return newestAfter(seriesFor(origin.Subdir, tags)+"v0.0.0", tags), nil
	}
	return "", err
}

// seriesFor picks the tags that a commit is compared with: those that are named after its folder, or else the only ones, or the plain ones.
func seriesFor(subdir string, tags []string) string {
	var all []string
	for _, tag := range tags {
		r, ok := parseRelease(tag)
		if ok && subdir != "" && path.Base(strings.TrimRight(r.series, "-_/@")) == path.Base(subdir) {
			return r.series
		}
		if ok && !slices.Contains(all, r.series) {
			all = append(all, r.series)
		}
	}
	if len(all) == 1 {
		return all[0]
	}
	return ""
}

// A release is a tag that ends in a version, such as v1.2.0 or billing/1.2.0-rc.1.
type release struct{ series, numbers, preRelease string }

var releasePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(|.*?[-_/@]|[A-Za-z]+?)[vV]?(\d+(?:\.\d+){0,3})(?:-([0-9A-Za-z.-]+)|\.?((?:a|b|rc|alpha|beta|dev)\d*))?(?:\+.*)?$`)
})

func parseRelease(tag string) (release, bool) {
	m := releasePattern().FindStringSubmatch(tag)
	if m == nil {
		return release{}, false
	}
	return release{m[1], m[2], strings.TrimSuffix("-"+m[3]+m[4], "-")}, true
}

func (r release) compare(other release) int {
	parts := func(numbers string) []string { return strings.Split(numbers+".0.0.0", ".")[:4] }
	if order := slices.CompareFunc(parts(r.numbers), parts(other.numbers), blueprint.CompareVersions); order != 0 {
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
