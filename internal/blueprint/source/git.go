package source

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/blueprint"
)

const gitPrefix = "git+"

// parseGit splits URL[#ref][:subdir]. No ref holds a colon, but a URL does, before its path.
func parseGit(address string) Origin {
	origin := Origin{Kind: FromGit}
	location, rest, hasRef := strings.Cut(address, "#")
	if hasRef {
		origin.Ref, origin.Subdir, _ = strings.Cut(rest, ":")
	} else if start := pathStart(location); strings.Contains(location[start:], ":") {
		colon := start + strings.Index(location[start:], ":")
		location, origin.Subdir = location[:colon], location[colon+1:]
	}
	origin.Location, origin.Subdir = location, strings.Trim(blueprint.CleanPath(origin.Subdir), "/")
	return origin
}

// pathStart skips a URL's scheme and host, the host of host:path, or a drive.
func pathStart(location string) int {
	start := 0
	if scheme, rest, isURL := strings.Cut(location, "://"); isURL {
		host, _, _ := strings.Cut(rest, "/")
		start = len(scheme) + len("://") + len(host)
		if drive := location[start:]; len(drive) > 3 && drive[2] == ':' && drive[3] == '/' {
			start += len("/C:")
		}
	} else if host, _, found := strings.Cut(location, ":"); found && !strings.ContainsAny(host, `/\`) {
		start = len(host) + 1
	}
	return start
}

func isLocalPath(location string) bool { return pathStart(location) == 0 }

func (f Finder) storedGitLocation(location string) string {
	if isLocalPath(location) {
		return f.resolve(location)
	}
	return location
}

// Caching returns a finder that clones each remote once, and a function that deletes the clones.
func (f Finder) Caching() (caching Finder, done func()) {
	if f.clones != nil {
		return f, func() {}
	}
	f.clones = &clones{}
	return f, f.clones.remove
}

func (f Finder) fromGit(ctx context.Context, origin Origin) (bp *blueprint.Blueprint, fetched Origin, err error) {
	if path.Base(origin.Subdir) == blueprint.DefinitionFile {
		origin.Subdir = strings.TrimSuffix(path.Dir(origin.Subdir), ".")
	}
	err = f.WithGit(ctx, origin, func(folder fs.FS, origin Origin) (err error) {
		fetched = origin
		bp, err = blueprint.Load(origin.String(), folder)
		return err
	})
	return bp, fetched, err
}

// WithGit calls use with the folder that a git origin names, and with the origin as it should be recorded.
func (f Finder) WithGit(ctx context.Context, origin Origin, use func(folder fs.FS, fetched Origin) error) error {
	return f.withClone(ctx, origin, func(clones *clones, from *clone, origin Origin) error {
		dir, err := clones.checkOut(ctx, from, origin.Commit, filepath.FromSlash(origin.Subdir))
		if err != nil {
			return fetchError(ctx, origin, err)
		}
		// The folder is opened through the checkout, so that no symlink leads out of that.
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		folder, err := root.OpenRoot(filepath.FromSlash(cmp.Or(origin.Subdir, ".")))
		if err != nil {
			return diag.Inputf("%s: the repository has no such folder; name the one that holds a %s", origin, blueprint.DefinitionFile)
		}
		defer folder.Close()
		return use(folder.FS(), origin)
	})
}

func (f Finder) withClone(ctx context.Context, origin Origin, use func(*clones, *clone, Origin) error) error {
	remote := origin.Location
	origin.Location = redact.URL(remote)
	switch {
	case remote == "" || remote[0] == '-' || strings.HasPrefix(origin.Ref, "-") || strings.HasPrefix(origin.Ref, "+") || strings.ContainsAny(origin.Ref, ": "):
		return diag.Inputf("%s is not a git source; write git+URL[#ref][:subdir]", origin)
	case origin.Subdir != "" && blueprint.Escapes(origin.Subdir):
		return diag.Inputf("%s names a folder outside the repository; give a path inside it", origin)
	case isLocalPath(remote):
		remote = f.Locate(remote)
		origin.Location = f.Portable(remote)
	}
	f, done := f.Caching()
	defer done()
	from, commit, err := f.clones.find(ctx, repository{remote: remote}, origin.Ref)
	if err != nil {
		return fetchError(ctx, origin, err)
	}
	origin.Commit = commit
	return use(f.clones, from, origin)
}

func fetchError(ctx context.Context, origin Origin, cause error) error {
	return cmp.Or(ctx.Err(), diag.Inputf("%s cannot be fetched: %v", origin, cause))
}

// looksLikeSSH recognises user@host:path and host.example:path, which git takes as ssh addresses.
func looksLikeSSH(typed string) bool {
	host, _, found := strings.Cut(typed, ":")
	return found && len(host) > 1 && !isLocalPath(typed) && (strings.ContainsAny(host, "@.") || strings.Contains(typed, ".git"))
}
