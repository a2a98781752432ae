package rcf_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rcf/rcf/internal/testenv"
)

const module = "github.com/rcf/rcf/"

// mayImport lists what the packages in each folder may import, besides each other.
// Names leave out "internal/" and include the packages below them. The longest match applies.
var mayImport = map[string]string{
	"cmd/rcf":       "cli",
	"cli":           "workspace apply project blueprint probes runner base jobs subject blueprints",
	"workspace":     "apply project blueprint base",
	"apply":         "project blueprint base",
	"project":       "blueprint base",
	"blueprint":     "base",
	"probes":        "project blueprint base",
	"runner":        "jobs base",
	"runner/config": "jobs project blueprint base",
	"base":          "base/diag",
	"jobs":          "",
	"subject":       "jobs base/protocol",
	"blueprints":    "",
	"examples":      "jobs subject",
}

// onlyForCLI are the libraries for flags and terminals.
var onlyForCLI = []string{"github.com/spf13/cobra", "github.com/spf13/pflag", "golang.org/x/term", "github.com/creack/pty"}

func isUnder(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

// isForTests is true of testenv, and of packages such as clitest and probetest.
func isForTests(name string) bool { return isUnder(name, "testenv") || strings.HasSuffix(name, "test") }

func isAllowed(from, importPath string) bool {
	to, isOurs := strings.CutPrefix(importPath, module)
	if !isOurs {
		return isUnder(from, "cli") || !isUnder(importPath, onlyForCLI...)
	}
	to = strings.TrimPrefix(to, "internal/")
	row := from
	for _, found := mayImport[row]; !found; _, found = mayImport[row] {
		if row = path.Dir(row); row == "." {
			return false
		}
	}
	own := row
	if row == "base" {
		own = from // leaves do not import each other
	}
	return !isForTests(to) && isUnder(to, append(strings.Fields(mayImport[row]), own)...)
}

// TestImports parses the files itself, so that it also sees those for other platforms.
func TestImports(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == "." {
			return err
		}
		if name := entry.Name(); entry.IsDir() && (name == "node_modules" || name == "testdata" || name[0] == '.' || name[0] == '_') {
			return fs.SkipDir
		}
		from := strings.TrimPrefix(path.Dir(file), "internal/")
		if path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || isForTests(from) {
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			if to := strings.Trim(spec.Path.Value, `"`); !isAllowed(from, to) {
				t.Errorf("%s may not import %s; see Packages in CONTRIBUTING.md", file, to)
			}
		}
		return nil
	})
	testenv.Must(t, err)
}

func TestImportRulesRefuse(t *testing.T) {
	for from, to := range map[string]string{
		"probes/worker": module + "jobs",
		"runner/ops":    module + "internal/project",
		"base/proc":     module + "internal/base/jsondoc",
		"cli/probe":     module + "examples/go/work",
		"apply":         module + "blueprints",
		"probes":        module + "internal/probes/probetest",
		"unlisted":      module + "internal/base/diag",
		"workspace":     "github.com/spf13/cobra",
	} {
		if isAllowed(from, to) {
			t.Errorf("%s may import %s", from, to)
		}
	}
}

func TestContributingShowsTheSameTable(t *testing.T) {
	page, err := os.ReadFile("CONTRIBUTING.md")
	testenv.Must(t, err)
	_, section, _ := strings.Cut(string(page), "## Packages")
	section, _, _ = strings.Cut(section, "\n## ")
	shown := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(?:internal/)?([^`]+)` \\|.*\\| (.*) \\|\r?$").FindAllStringSubmatch(section, -1) {
		shown[row[1]] = strings.NewReplacer("`", "", ",", "", "nothing", "").Replace(row[2])
	}
	if diff := cmp.Diff(mayImport, shown); diff != "" {
		t.Errorf("CONTRIBUTING.md (+) differs from mayImport (-):\n%s", diff)
	}
}
