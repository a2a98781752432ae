package source

import (
	"bytes"
	"context"
	"iter"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// Stages are the versions that git keeps of a file while it has a merge conflict. One that is nil has no such file.
type Stages struct{ Base, Ours, Theirs []byte }

// Unmerged returns those of the named files, below dir, that git has not finished merging.
// It returns none outside a repository, or without git.
func Unmerged(ctx context.Context, dir string, names ...string) map[string]Stages {
	return repository{dir: dir}.stages(ctx, "--unmerged", names)
}

// PastMerges yields the two sides of a file's recent merges, latest first. It starts with the last conflict that
// was marked as resolved, which git remembers until the next merge or checkout, and goes on with merge commits.
func PastMerges(ctx context.Context, dir, name string) iter.Seq[Stages] {
	r := repository{dir: dir}
	at := func(commit string) []byte {
		content, _ := r.run(ctx, nil, "cat-file", "blob", commit+":./"+name)
		return content.Bytes()
	}
	return func(yield func(Stages) bool) {
		if stages, found := r.stages(ctx, "--resolve-undo", []string{name})[name]; found && !yield(stages) {
			return
		}
		merges, _ := r.git(ctx, "rev-list", "--merges", "--max-parents=2", "--full-history", "--max-count=20", "HEAD", "--", name)
		for merge := range strings.FieldsSeq(merges) {
			base, err := r.git(ctx, "merge-base", merge+"^1", merge+"^2")
			if err == nil && !yield(Stages{at(base), at(merge + "^1"), at(merge + "^2")}) {
				return
			}
		}
	}
}

func (r repository) stages(ctx context.Context, which string, names []string) map[string]Stages {
	listing, _ := r.git(ctx, append([]string{"ls-files", which, "-z", "--"}, names...)...)
	unmerged := map[string]Stages{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		info, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(info) // mode, object, stage
		if len(fields) != 3 {
			continue
		}
		content, err := r.run(ctx, nil, "cat-file", "blob", fields[1])
		if err != nil {
			return nil
		}
		stages := unmerged[name]
		switch fields[2] {
		case "1":
			stages.Base = content.Bytes()
		case "2":
			stages.Ours = content.Bytes()
		case "3":
			stages.Theirs = content.Bytes()
		}
		unmerged[name] = stages
	}
	return unmerged
}

// RepairAdvice is the fix for what a git merge did to a project's records.
const RepairAdvice = "run `rcf define blueprint repair`"

// HasConflictMarkers reports whether git left a conflict in a JSON file, where no other line can start like one.
func HasConflictMarkers(raw []byte) bool {
	text := jsondoc.Text(raw)
	return bytes.HasPrefix(text, []byte("<<<<<<<")) || bytes.Contains(text, []byte("\n<<<<<<<"))
}

// AdviseRepair rewords the syntax error of a file with conflict markers.
func AdviseRepair(raw []byte, faults diag.Faults) diag.Faults {
	if len(faults) == 1 && faults[0].Rule == diag.RuleSyntax && HasConflictMarkers(raw) {
		faults[0].Message, faults[0].Fix = "an unfinished git merge", RepairAdvice
	}
	return faults
}
