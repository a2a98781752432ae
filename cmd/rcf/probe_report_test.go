package main

import (
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rcf/rcf/internal/testenv"
)

func init() { scriptCommands["oneliner"] = oneLiner }

// oneLiner runs the shell command that follows a comment in docs/ci.md: oneliner 'Every verdict'
func oneLiner(ts *testscript.TestScript, negated bool, args []string) {
	_, rest, found := strings.Cut(ts.ReadFile(filepath.Join(testenv.Root(), "docs", "ci.md")), "\n# "+args[0]+"\n")
	if !found {
		ts.Fatalf("docs/ci.md has no comment %q", args[0])
	}
	line, _, _ := strings.Cut(rest, "\n")
	if err := ts.Exec("sh", "-c", line); (err != nil) != negated {
		ts.Fatalf("%s: %v", line, err)
	}
}
