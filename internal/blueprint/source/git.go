package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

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

func (f Finder) fromGit(ctx context.Context, origin Origin) (*blueprint.Blueprint, Origin, error) {
	remote := origin.Location
	origin.Location = redact.URL(remote)
	switch {
	case remote == "" || remote[0] == '-' || strings.HasPrefix(origin.Ref, "-") || strings.HasPrefix(origin.Ref, "+"):
		return refuse("%s is not a git source; write git+URL[#ref][:subdir]", origin)
	case origin.Subdir != "" && blueprint.Escapes(origin.Subdir):
		return refuse("%s names a folder outside the repository; give a path inside it", origin)
	case isLocalPath(remote):
		remote = f.Locate(remote)
		origin.Location = f.portable(remote)
	}
	dir, err := os.MkdirTemp("", "rcf-git-")
	if err != nil {
		return nil, origin, err
	}
	defer os.RemoveAll(dir)
	if origin.Commit, err = (checkout{repository{dir: dir, remote: remote}}).fetch(ctx, cmp.Or(origin.Ref, "HEAD")); err != nil {
		if ctx.Err() != nil {
			return nil, origin, ctx.Err()
		}
		return refuse("%s cannot be fetched: %v", origin, err)
	}
	if path.Base(origin.Subdir) == blueprint.DefinitionFile {
		origin.Subdir = strings.TrimSuffix(path.Dir(origin.Subdir), ".")
	}
	// The folder is opened through the checkout, so that no symlink leads out of that.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, origin, err
	}
	defer root.Close()
	folder, err := root.OpenRoot(filepath.FromSlash(cmp.Or(origin.Subdir, ".")))
	if err != nil {
		return refuse("%s: the repository has no such folder; name the one that holds a %s", origin, blueprint.DefinitionFile)
	}
	defer folder.Close()
	bp, err := blueprint.Load(origin.String(), folder.FS())
	return bp, origin, err
}

// A checkout is an empty folder to fetch one commit of a remote into.
type checkout struct{ repository }

// fetch checks out a ref, and returns its commit.
func (c checkout) fetch(ctx context.Context, ref string) (string, error) {
	if _, err := c.git(ctx, "init", "--quiet", "--template="); err != nil {
		return "", err
	}
	commit := "FETCH_HEAD"
	if _, shallowErr := c.git(ctx, "fetch", "--quiet", "--depth=1", "--", c.remote, ref); shallowErr != nil {
		// A short commit id, or a plain file server, needs the whole history.
		if _, err := c.git(ctx, "fetch", "--quiet", "--tags", "--", c.remote, "+refs/heads/*:refs/remotes/origin/*", "+HEAD:refs/remotes/origin/HEAD"); err != nil {
			return "", shallowErr
		}
		commit = ref
		if _, err := c.git(ctx, "rev-parse", "--verify", "origin/"+ref); err == nil {
			commit = "origin/" + ref
		}
	}
	commit, err := c.git(ctx, "rev-parse", "--verify", commit+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("it has no branch, tag or commit %q", ref)
	}
	_, err = c.git(ctx, "-c", "core.autocrlf=false", "checkout", "--quiet", "--detach", commit)
	return commit, err
}
