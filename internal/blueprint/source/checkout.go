package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkOut returns a folder with a commit's files. It includes the submodules and large files that subdir needs.
func (c *clones) checkOut(ctx context.Context, from *clone, commit, subdir string) (dir string, err error) {
	if dir = from.checkouts[commit]; dir == "" {
		if dir, err = c.newFolder(); err != nil {
			return "", err
		}
		if err := from.writeTree(ctx, commit, dir); err != nil {
			return "", err
		}
		from.checkouts[commit] = dir
	}
	return dir, c.complete(ctx, from, commit, RealPath(dir), RealPath(filepath.Join(dir, subdir)), 0)
}

func (c *clone) writeTree(ctx context.Context, commit, dir string) error {
	defer os.Remove(filepath.Join(c.dir, "index"))
	_, err := c.local(ctx, "--work-tree="+dir, "read-tree", "--reset", "-u", commit)
	return err
}

// isWithin reports whether a path is a folder or is below it.
func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// complete fetches what a commit in dir only points to, as far as the wanted folder needs it.
func (c *clones) complete(ctx context.Context, from *clone, commit, dir, wanted string, depth int) error {
	listing, err := from.local(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(listing, "\x00") {
		details, name, _ := strings.Cut(entry, "\t")
		fields, path := strings.Fields(details), filepath.Join(dir, filepath.FromSlash(name))
		inside, _ := filepath.Rel(wanted, path)
		isNeeded := isWithin(wanted, path) && !strings.Contains("/"+filepath.ToSlash(inside), "/.")
		switch {
		case len(fields) != 3:
		case fields[1] == "commit" && (isNeeded || isWithin(path, wanted)):
			if err := c.addSubmodule(ctx, from, commit, submodule{name, fields[2], path}, wanted, depth); err != nil {
				return fmt.Errorf("its submodule %s: %w", name, err)
			}
		case strings.HasPrefix(fields[0], "100") && isNeeded:
			if err := from.fetchLargeFile(ctx, name, path); err != nil {
				return fmt.Errorf("%s is stored in Git LFS: %w", name, err)
			}
		}
	}
	return nil
}

type submodule struct{ name, commit, dir string }

func (c *clones) addSubmodule(ctx context.Context, parent *clone, commit string, sub submodule, wanted string, depth int) error {
	const deepest = 10
	if depth == deepest {
		return fmt.Errorf("submodules are nested more than %d deep", deepest)
	}
	if RealPath(sub.dir) != sub.dir {
		return errors.New("a symlink is in its place")
	}
	url := parent.submoduleURL(ctx, commit, sub.name)
	if url == "" {
		return errors.New(".gitmodules has no URL for it")
	}
	// As in git clone, a URL that the user did not type may use only the protocols that git trusts.
	from, pinned, err := c.find(ctx, repository{remote: url, env: []string{"GIT_PROTOCOL_FROM_USER=0"}}, sub.commit)
	if err == nil {
		err = from.writeTree(ctx, pinned, sub.dir)
	}
	if err != nil {
		return errors.New(parent.hideCredentials(err.Error()))
	}
	return c.complete(ctx, from, pinned, sub.dir, wanted, depth+1)
}

func (c *clone) submoduleURL(ctx context.Context, commit, path string) string {
	listing, _ := c.local(ctx, "config", "--blob", commit+":.gitmodules", "--null", "--list")
	settings, section := map[string]string{}, ""
	for setting := range strings.SplitSeq(listing, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		if settings[key] = value; strings.HasSuffix(key, ".path") && strings.TrimSuffix(value, "/") == path {
			section = strings.TrimSuffix(key, ".path")
		}
	}
	return relativeTo(c.remote, settings[section+".url"])
}

// relativeTo resolves a submodule's URL that starts with ./ or ../ against its parent's.
func relativeTo(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	start := pathStart(parent)
	return parent[:start] + filepath.ToSlash(filepath.Join(parent[start:], url))
}

// fetchLargeFile replaces a Git LFS pointer with the file that it stands for. It leaves any other file alone.
func (c *clone) fetchLargeFile(ctx context.Context, name, path string) error {
	const largestPointer = 1024
	if info, err := os.Lstat(path); err != nil || info.Size() > largestPointer || info.Mode()&fs.ModeType != 0 {
		return nil
	}
	pointer, err := os.ReadFile(path)
	if err != nil || !bytes.HasPrefix(pointer, []byte("version https://git-lfs.github.com/spec/v1\n")) {
		return err
	}
	repo := c.repository
	repo.config = slices.Concat(repo.config, []string{"lfs.fetchinclude=", "lfs.fetchexclude=", "lfs.skipdownloaderrors=false"})
	repo.env = slices.Concat(repo.env, []string{"GIT_LFS_SKIP_SMUDGE=0"})
	content, err := repo.run(ctx, bytes.NewReader(pointer), "--git-dir=.", "lfs", "smudge", "--", name)
	if err != nil && strings.Contains(err.Error(), "is not a git command") {
		return errors.New("git-lfs is not installed; install it, then try again")
	} else if err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}
