package source

import (
	"context"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/blueprint"
)

// patience limits a look at the project's own repository, which rcf can do without.
const patience = 20 * time.Second

// Committed yields what a folder of a project held in the project's own git repository: in the
// index, then in each of the last commits that changed it. It yields nothing outside a repository.
func Committed(root, folder string) iter.Seq[blueprint.Files] {
	const mostCommits = 20
	return func(yield func(blueprint.Files) bool) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		repo := repository{dir: root, env: []string{"GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0"}}
		staged, err := repo.git(ctx, "ls-files", "--stage", "-z", "--", folder)
		if err != nil || !yield(repo.readBlobs(ctx, staged, 1, folder)) {
			return
		}
		commits, _ := repo.git(ctx, "rev-list", "--max-count="+strconv.Itoa(mostCommits), "HEAD", "--", folder)
		for commit := range strings.FieldsSeq(commits) {
			listing, _ := repo.git(ctx, "ls-tree", "-r", "-z", commit, "--", folder)
			if !yield(repo.readBlobs(ctx, listing, 2, folder)) {
				return
			}
		}
	}
}

// readBlobs reads the files of a listing from ls-files or ls-tree, whose object ids are in the given column.
func (r repository) readBlobs(ctx context.Context, listing string, column int, folder string) blueprint.Files {
	var names []string
	var ids strings.Builder
	for entry := range strings.SplitSeq(listing, "\x00") {
		details, file, _ := strings.Cut(entry, "\t")
		name, isInside := strings.CutPrefix(file, folder+"/")
		if fields := strings.Fields(details); isInside && len(fields) == 3 && strings.HasPrefix(fields[0], "100") && !strings.Contains("/"+name, "/.") {
			names = append(names, name)
			ids.WriteString(fields[column] + "\n")
		}
	}
	files := blueprint.Files{}
	output, err := r.run(ctx, strings.NewReader(ids.String()), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return files
	}
	for _, name := range names {
		header, _ := output.ReadString('\n')
		if size, err := strconv.Atoi(strings.TrimSpace(header)); err == nil {
			files[name], _ = io.ReadAll(io.LimitReader(output, int64(size)))
			output.Next(len("\n"))
		}
	}
	return files
}

// Ignored returns those of a project's files that its git repository ignores. They need not exist yet.
func Ignored(root string, files []string) []string {
	if len(files) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	repo := repository{dir: root, env: []string{"GIT_LITERAL_PATHSPECS=0"}}
	output, _ := repo.run(ctx, strings.NewReader(strings.Join(files, "\x00")), "check-ignore", "--stdin", "-z") // it fails if there are none
	return strings.FieldsFunc(output.String(), func(r rune) bool { return r == 0 })
}
