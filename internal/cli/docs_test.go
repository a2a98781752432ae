package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/clitest"
	"github.com/rcf/rcf/internal/testenv"
)

var (
	expectedExit = regexp.MustCompile(`(?m)^(.*)  # exits (\d)$`)
	shownCommand = regexp.MustCompile("(?m)(?:^\\s*(?:\\$ |- |run: |- run: )?|`)(rcf [-a-z][^`\n|>#&]*)")
	link         = regexp.MustCompile(`\]\(([^):#]*)(?:#([^):]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// TestGuidesWork follows each page in an empty folder: it saves the files that the page shows, and runs its sh blocks.
func TestGuidesWork(t *testing.T) {
	testenv.Slow(t)
	for _, page := range []string{"README.md", "docs/blueprints.md", "docs/upgrading.md", "docs/authoring.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			followGuide(t, readPage(t, page))
		})
	}
}

// followGuide returns all that a page's commands print.
func followGuide(t *testing.T, page string) string {
	t.Helper()
	if strings.Contains(page, "Save this as `server.cjs`") {
		testenv.Program(t, "node")
	}
	var script strings.Builder
	script.WriteString("mkdir work && cd work\n")
	for _, block := range clitest.Fenced.FindAllStringSubmatch(page, -1) {
		switch file, language, text := block[1], block[2], block[3]; {
		case file != "":
			fmt.Fprintf(&script, "cat >%s <<'END'\n%sEND\n", file, text)
		case language == "sh":
			text = strings.ReplaceAll(text, "go run ./cmd/rcf", "rcf")
			script.WriteString(expectedExit.ReplaceAllString(text, `code=0; $1 || code=$$?; [ $$code = $2 ]`))
		}
	}
	follow := exec.Command(testenv.Program(t, "bash"), "-exc", script.String())
	follow.Dir = t.TempDir()
	output, err := follow.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "+ rcf ") {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func TestPagesShowRealCommandsAndLinks(t *testing.T) {
	err := fs.WalkDir(os.DirFS(testenv.Root()), ".", func(page string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(page) != ".md" {
			return err
		}
		text := readPage(t, page)
		code := strings.Join(regexp.MustCompile("(?s)```.*?```|`[^`]+`").FindAllString(text, -1), "\n")
		checkCommands(t, page, code)
		for _, target := range link.FindAllStringSubmatch(clitest.Fenced.ReplaceAllString(text, ""), -1) {
			checkLink(t, page, target[1], target[2])
		}
		return nil
	})
	testenv.Must(t, err)
}

func checkLink(t *testing.T, page, file, anchor string) {
	t.Helper()
	target := filepath.Join(filepath.Dir(page), cmp.Or(file, filepath.Base(page)))
	if info, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil {
		t.Errorf("%s links to %s, which does not exist", page, file)
		return
	} else if info.IsDir() {
		target = filepath.Join(target, "README.md")
	}
	if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(readPage(t, target), -1), func(title []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
	}) {
		t.Errorf("%s links to #%s, which is not a heading of %s", page, anchor, target)
	}
}

func TestEveryVerbHasARealExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !cmd.Hidden && !strings.Contains(cmd.Example, "rcf ") {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		checkCommands(t, cmd.CommandPath(), cmd.Example)
		for _, verb := range cmd.Commands() {
			visit(verb)
		}
	}
	visit(newRootCommand(newEnv(nil)))
}

// checkCommands looks up the verb and the flags of each command in a text.
func checkCommands(t *testing.T, where, text string) {
	t.Helper()
	for _, match := range shownCommand.FindAllStringSubmatch(text, -1) {
		words, _ := shellquote.Split(match[1])
		if len(words) < 2 {
			continue
		}
		root := newRootCommand(newEnv(words[1:]))
		verb, rest, _ := root.Find(words[1:])
		verb.InitDefaultHelpFlag()
		verb.InitDefaultVersionFlag()
		_ = verb.ParseFlags(rest) // placeholders may not parse, and flags are looked up below
		if !verb.HasParent() || verb.HasSubCommands() && verb.Use == verb.Name() {
			if args := verb.Flags().Args(); len(args) > 0 && args[0] == strings.ToLower(args[0]) {
				t.Errorf("%s: %s: unknown verb %s", where, match[1], args[0])
			}
		}
		for _, word := range rest {
			name, isFlag := strings.CutPrefix(word, "--")
			name, _, _ = strings.Cut(name, "=")
			if flag := verb.Flag(name); isFlag && name != "" && (flag == nil || flag.Hidden && !strings.HasPrefix(name, "allow-")) {
				t.Errorf("%s: %s: unknown flag --%s", where, match[1], name)
			}
		}
	}
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), page))
	testenv.Must(t, err)
	return string(text)
}
