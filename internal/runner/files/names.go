package files

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// GuessNames lists the names that are written literally in a folder's files. It is for shell
// completion, which must not run a project's code, so it misses a name that a module computes.
func GuessNames(dir string) []string {
	const literal = `\s*['"` + "`" + `]([\w.:-]+)['"` + "`]"
	// A plain "name" may also be a part of the input's schema or the handler, so an export comes first.
	patterns := []*regexp.Regexp{regexp.MustCompile(`\bexport\s+const\s+name\s*=` + literal), regexp.MustCompile(`\bname['"]?\s*[:=]` + literal)}
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has no names
	var names []string
	for _, entry := range entries {
		if !isJobFile(entry.Name()) {
			continue
		}
		raw, _ := jsondoc.ReadPath(filepath.Join(dir, entry.Name()))
		for _, pattern := range patterns {
			if found := pattern.FindSubmatch(jsondoc.Text(raw)); found != nil {
				names = append(names, string(found[1]))
				break
			}
		}
	}
	return names
}
