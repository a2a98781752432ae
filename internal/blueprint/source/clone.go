package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/diag"
)

// A reach is how much of a remote is cloned.
type reach int

const (
	defaultBranch reach = iota
	// everyTip is the last commit of each branch and tag.
	everyTip
	wholeHistory
)

func isCommitID(ref string) bool { return len(ref) >= 4 && strings.Trim(ref, "0123456789abcdef") == "" }

func reachOf(ref string) reach {
	switch {
	case ref == "":
		return defaultBranch
	case isCommitID(ref) || strings.ContainsAny(ref, "~^"):
		return wholeHistory
	}
	return everyTip
}

// otherRef returns the full name of a ref that is neither a branch nor a tag, such as pull/7/head, or "".
func otherRef(ref string) string {
	switch name, isFull := strings.CutPrefix(ref, "refs/"); {
	case strings.HasPrefix(name, "heads/") || strings.HasPrefix(name, "tags/"):
	case isFull, strings.Count(ref, "/") == 2 && (path.Base(ref) == "head" || path.Base(ref) == "merge"):
		return "refs/" + name
	}
	return ""
}

// A clone is a bare clone in a temporary folder.
type clone struct {
	repository
	reach reach
	// checkouts maps a commit to the folder that has its files.
	checkouts map[string]string
}

// clones holds what one command has cloned. Each connection may ask for a password, so it makes as few as it can.
type clones struct {
	dir    string
	made   []*clone
	failed map[string]error
}

func (c *clones) remove() {
	if c.dir != "" {
		if _, err := os.Lstat(c.socket()); err == nil {
			_, _ = repository{dir: c.dir}.git(context.Background(), "credential-cache", "--socket", c.socket(), "exit")
		}
		os.RemoveAll(c.dir)
	}
	*c = clones{}
}

func (c *clones) socket() string { return filepath.Join(c.dir, "s") }

// passwordCache has git keep a password in memory until the command ends, for a second clone
// from the same server. Git for Windows has no such cache, and stores passwords by default.
func (c *clones) passwordCache() []string {
	const longestSocket = 100
	if runtime.GOOS == "windows" || len(c.socket()) > longestSocket {
		return nil
	}
	return []string{"credential.helper=cache --timeout=300 --socket " + shellquote.Join(c.socket())}
}

func (c *clones) newFolder() (dir string, err error) {
	if c.dir == "" {
		if c.dir, err = os.MkdirTemp("", "rcf-git-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(c.dir, "")
}

// find returns a clone that has a ref, and the ref's commit. An empty ref is the default branch.
func (c *clones) find(ctx context.Context, remote repository, ref string) (*clone, string, error) {
	var found *clone
	for _, made := range c.made {
		if made.remote != remote.remote || ref != "" && made.reach == defaultBranch {
			continue
		}
		if commit, err := made.resolve(ctx, ref); err == nil {
			return made, commit, nil
		}
		if made.reach >= reachOf(ref) && otherRef(ref) == "" {
			found = made
		}
	}
	if found == nil {
		var err error
		if found, err = c.clone(ctx, remote, reachOf(ref), otherRef(ref)); err != nil {
			return nil, "", err
		}
	}
	commit, err := found.resolve(ctx, ref)
	if err != nil && isCommitID(ref) && len(ref) >= 40 {
		// No branch or tag leads to the commit, but the server may still give it out.
		if _, fetchErr := found.git(ctx, "--git-dir=.", "fetch", "--quiet", "--", remote.remote, ref); fetchErr == nil {
			commit, err = found.resolve(ctx, ref)
		}
	}
	if err != nil {
		return nil, "", found.noSuchRef(ctx, ref)
	}
	return found, commit, nil
}

// clone uses git clone, since only that learns the remote's object format in the same connection.
func (c *clones) clone(ctx context.Context, remote repository, reach reach, otherRef string) (*clone, error) {
	if err := c.failed[remote.remote]; err != nil {
		return nil, err
	}
	var err error
	if remote.dir, err = c.newFolder(); err != nil {
		return nil, err
	}
	remote.config = append(c.passwordCache(), "clone.defaultRemoteName=origin", "clone.rejectShallow=false")
	args := []string{"clone", "--quiet", "--bare", "--no-local", "--template=", "--no-recurse-submodules"}
	switch reach {
	case defaultBranch:
		args = append(args, "--depth=1", "--no-tags")
	case everyTip:
		args = append(args, "--depth=1", "--no-single-branch")
	}
	if otherRef != "" {
		args = append(args, "--config", "remote.origin.fetch=+"+otherRef+":"+otherRef)
	}
	if _, err = remote.git(ctx, append(args, "--", remote.remote, ".")...); err != nil {
		if reach != wholeHistory && strings.Contains(err.Error(), "does not support shallow") {
			return c.clone(ctx, remote, wholeHistory, otherRef)
		}
		if c.failed == nil {
			c.failed = map[string]error{}
		}
		if otherRef == "" {
			c.failed[remote.remote] = err
		}
		return nil, err
	}
	made := &clone{remote, reach, map[string]string{}}
	c.made = append(c.made, made)
	return made, nil
}

// local runs git on what has been cloned, without the user's configuration.
func (c *clone) local(ctx context.Context, args ...string) (string, error) {
	return c.alone().git(ctx, append([]string{"--git-dir=" + c.dir}, args...)...)
}

func (c *clone) resolve(ctx context.Context, ref string) (string, error) {
	return c.local(ctx, "rev-parse", "--verify", "--quiet", cmp.Or(ref, "HEAD")+"^{commit}")
}

func (c *clone) refs(ctx context.Context, prefixes ...string) []string {
	names, _ := c.local(ctx, append([]string{"for-each-ref", "--format=%(refname:lstrip=2)"}, prefixes...)...)
	return strings.Fields(names)
}

func (c *clone) noSuchRef(ctx context.Context, ref string) error {
	if ref == "" {
		return errors.New("it is empty, or has no default branch; name a branch or tag after #")
	}
	return fmt.Errorf("it has no branch, tag or commit %q; %s", ref, diag.Suggest(ref, c.refs(ctx, "refs/tags", "refs/heads"), "check the name after #"))
}
