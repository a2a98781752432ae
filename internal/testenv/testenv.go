// Package testenv finds what a test needs beyond Go and git, and skips the test without it.
//
//	corpus := testenv.Corpus(t)
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Skip skips the test for the given reason. It fails the test instead under
// RCF_TEST_NO_SKIP=1, which CI sets because it installs everything.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("RCF_TEST_NO_SKIP") == "1" {
		t.Fatalf("skipping is not allowed here: %s", reason)
	}
	t.Skip(reason)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, "needs "+name+" on PATH")
	}
	return path
}

// startDir is the tested package's folder, whichever one a test moves to.
var startDir, _ = os.Getwd()

// Root returns the checkout's top folder. A source file's own path would not do under -trimpath.
func Root() string {
	dir := startDir
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Corpus returns the folder of real rcf-lite files that is kept beside the checkout.
func Corpus(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Root(), "..", "shared", "corpus")
	if _, err := os.Stat(dir); err != nil {
		Skip(t, "needs rcf-lite's sample files in ../shared/corpus")
	}
	return dir
}

// Slow skips the test under -short, which CI uses for its second pass, with the race detector.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}
