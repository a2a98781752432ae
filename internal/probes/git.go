package probes

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/probes/result"
)

// ReadGit returns the state of the repository that holds a folder, or the zero value if there is none.
// rcf's own state, and the report files in outputs, do not make it dirty.
func ReadGit(ctx context.Context, dir string, outputs []string) result.Git {
	head, err := git(ctx, dir, "rev-parse", "--show-cdup", "HEAD")
	toTop, commit, _ := strings.Cut(strings.TrimSuffix(head, "\n"), "\n")
	if err != nil {
		return result.Git{}
	}
	status, err := git(ctx, dir, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
	state := result.Git{Commit: commit, Dirty: err != nil}
	for entry := range strings.SplitSeq(status, "\x00") {
		name := entry[min(len(entry), len("XY ")):]
		isOutput := slices.Contains(outputs, filepath.Join(dir, toTop, name))
		state.Dirty = state.Dirty || name != "" && !isOutput && !strings.Contains("/"+name, "/"+journal.StateFolder+"/")
	}
	return state
}

// GitUser returns the name that git would put on a commit in a folder, or "".
func GitUser(ctx context.Context, dir string) string {
	name, _ := git(ctx, dir, "config", "user.name")
	return strings.TrimSpace(name)
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "--no-optional-locks"}, args...)...).Output()
	return string(output), err
}
