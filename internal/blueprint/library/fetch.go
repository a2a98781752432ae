package library

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// A Request names a library to fetch.
type Request struct {
	// Source is a folder, git+URL#TAG[:subdir], or the path or URL of a tarball with the checksum SHA256.
	Source, SHA256 string
	// Prefix, if set, replaces the library's own.
	Prefix string
	// Recorded is set if Source comes from the registry, where paths start at the project's root.
	Recorded bool
}

// Request returns the request that fetches a registered library again.
func (e Entry) Request() Request {
	return Request{Source: e.Source, SHA256: e.Provenance.SHA256, Prefix: e.Prefix, Recorded: true}
}

// A Fetched library comes with the entry that would register it.
type Fetched struct {
	*Library
	Entry Entry
}

// Fetch reads a library from its source. Now is the timestamp for its entry.
func Fetch(ctx context.Context, finder source.Finder, request Request, now string) (Fetched, error) {
	if request.Recorded {
		finder.Locate = func(stored string) string { return source.Resolve(finder.Root, stored) }
	}
	finder, done := finder.Caching()
	defer done()
	var fetched Fetched
	var err error
	switch origin, isGit := source.ParseGit(request.Source); {
	case request.Prefix != "" && !blueprint.IsKebab(request.Prefix):
		err = diag.Inputf("%q cannot be a prefix; use lower-case words joined by hyphens", request.Prefix)
	case !isGit && isTarball(request.Source):
		fetched, err = fetchTarball(ctx, finder, request)
	case request.SHA256 != "":
		err = diag.Inputf("--sha256 is only for a .tar, .tar.gz or .tgz source; leave it out")
	case isGit:
		fetched, err = fetchGit(ctx, finder, origin, request.Prefix)
	default:
		fetched, err = fetchFolder(finder, request)
	}
	if err != nil {
		return Fetched{}, err
	}
	fetched.completeEntry(now)
	return fetched, nil
}

func (f *Fetched) completeEntry(now string) {
	entry := &f.Entry
	entry.Prefix, entry.DisplayName, entry.Publisher, entry.Label, entry.Bands, entry.Members = f.Prefix, f.DisplayName, f.Publisher, f.Label, f.Bands, f.Members
	entry.IssuesRepo, entry.IssuesVisibility = f.Issues.Repo, f.Issues.Visibility
	entry.AddedAt, entry.ReviewedBy, entry.Provenance.Tier = now, "operator", entry.Kind
	if entry.Kind != Local {
		entry.Provenance.VerifiedAt = now
	}
	// A folder in the project's own repository travels with it. Any other is cached, so that a clone has it too.
	if entry.CachePath = entry.Source; entry.Kind != Local || filepath.IsAbs(filepath.FromSlash(entry.Source)) {
		entry.CachePath, entry.Digest = path.Join(CacheFolder, f.Prefix, folderName(f.Label)), f.Digest()
	}
}

// folderName makes a version label safe as the name of a folder.
func folderName(label string) string {
	name := strings.Trim(strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-", r) {
			return r
		}
		return '-'
	}, label), ".")
	if name == "" {
		return "current"
	}
	return name
}

func fetchFolder(finder source.Finder, request Request) (Fetched, error) {
	if strings.Contains(request.Source, "://") || strings.HasSuffix(strings.Split(request.Source, "#")[0], ".git") {
		return Fetched{}, diag.Inputf("%s is not a library's source; write git+URL#TAG, or name a folder or a .tar, .tar.gz or .tgz file", redact.URL(request.Source))
	}
	name, folder := path.Clean(blueprint.CleanPath(request.Source)), finder.Locate(request.Source)
	if path.Base(name) == HeaderFile {
		name, folder = path.Dir(name), filepath.Dir(folder)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return Fetched{}, diag.Inputf("there is no folder %s; name the one that holds a %s, or write git+URL#TAG", name, HeaderFile)
	}
	l, err := Load(name, confined.Dir(folder), request.Prefix)
	return Fetched{l, Entry{Kind: Local, Source: finder.Portable(folder)}}, err
}

func fetchGit(ctx context.Context, finder source.Finder, origin source.Origin, prefix string) (fetched Fetched, err error) {
	err = finder.WithGit(ctx, origin, func(folder fs.FS, recorded source.Origin) (err error) {
		fetched.Entry = Entry{Kind: Git, Source: recorded.String(), Commit: recorded.Commit}
		if recorded.Ref == "" || !strings.HasPrefix(recorded.Commit, strings.ToLower(recorded.Ref)) {
			asTyped := recorded
			if strings.Contains(origin.Location, "://") {
				asTyped.Location = origin.Location // it may have the credentials
			}
			err = requireTag(ctx, finder, asTyped, recorded)
		}
		if err == nil {
			fetched.Library, err = Load(recorded.String(), folder, prefix)
		}
		return err
	})
	return fetched, err
}

// requireTag refuses a branch, since what was reviewed must not move.
func requireTag(ctx context.Context, finder source.Finder, origin, shown source.Origin) error {
	tags, err := finder.Tags(ctx, origin)
	if err != nil || slices.Contains(tags, strings.TrimPrefix(origin.Ref, "refs/tags/")) {
		return err
	}
	pinned := shown
	pinned.Ref, origin.Ref = shown.Commit, shown.Commit
	if newest, _ := finder.NewerTag(ctx, origin); newest != "" {
		pinned.Ref = newest
	}
	return diag.InputError(fmt.Sprintf("%s follows a branch, and a library needs a tag or a commit; write %s", shown, pinned))
}

// GitOrigin returns the pin of a library from git.
func (e Entry) GitOrigin() (source.Origin, bool) {
	origin, isGit := source.ParseGit(e.Source)
	origin.Commit = e.Commit
	return origin, isGit
}

// Tag is the tag or commit that a library from git is pinned to, as it was typed. For any other library it is its label.
func (e Entry) Tag() string {
	if origin, isGit := e.GitOrigin(); isGit {
		return origin.Ref
	}
	return e.Label
}

// NewerTag returns the highest release after the pin of a library, or "". The address may be only its prefix.
// It fails if the library's repository or folder cannot be reached, and with a [MovedError] if its last tag has moved.
func (r *Registry) NewerTag(ctx context.Context, finder source.Finder, address string) (string, error) {
	finder, done := finder.Caching()
	defer done()
	prefix, _, _ := strings.Cut(address, ":")
	entry, err := r.Lookup(prefix)
	origin, isGit := entry.GitOrigin()
	switch {
	case isGit:
		if tag, err := finder.NewerTag(ctx, origin); tag != "" || err != nil {
			return tag, err
		}
		if now, err := finder.Commit(ctx, origin); err == nil && entry.Commit != "" && now != entry.Commit {
			return "", &MovedError{entry.Source, entry.Commit, now}
		}
	case entry.Kind == Local && !r.HasSource(entry):
		return "", diag.Inputf("the library %s is not at %s", prefix, entry.Source)
	}
	return "", err
}

// Follow loads the blueprint at PREFIX:SLUG. With a ref it fetches that version, which nobody has reviewed, so it is only for a look.
func (r *Registry) Follow(ctx context.Context, finder source.Finder, address, ref string) (*blueprint.Blueprint, error) {
	if ref == "" {
		return r.Blueprint(address)
	}
	prefix, slug, _ := strings.Cut(address, ":")
	entry, err := r.Lookup(prefix)
	origin, isGit := entry.GitOrigin()
	if err != nil || !isGit {
		return nil, cmp.Or(err, diag.Inputf("the library %s is not from git, so it has no tag %s", prefix, ref))
	}
	origin.Ref = ref
	finder.Locate = func(stored string) string { return source.Resolve(finder.Root, stored) }
	var l *Library
	err = finder.WithGit(ctx, origin, func(folder fs.FS, fetched source.Origin) (err error) {
		l, err = Load(fetched.String(), folder, prefix)
		return err
	})
	if err == nil && l.Find(slug) == nil {
		err = diag.Inputf("the library %s has no blueprint %q at %s", prefix, slug, ref)
	}
	return l.Find(slug), err
}
