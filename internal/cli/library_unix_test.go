//go:build unix

package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/testenv"
)

func TestLibraryReviewPrompts(t *testing.T) {
	dir := t.TempDir()
	add := []string{"-C", dir, "define", "blueprint", "library", "add", "--init", filepath.Join(testenv.Root(), "testdata", "libraries", "acme")}

	code, screen := converse(t, add, "at 1.0.0? [y/N] ", "\r")
	if code != 0 || !strings.Contains(screen, "nothing was changed") || len(testenv.ReadTree(t, dir)) > 1 {
		t.Errorf("declined: exit %d\n%s", code, screen)
	}
	code, screen = converse(t, add, "at 1.0.0? [y/N] ", "y\r", "any command. [y/N] ", "yes\r")
	if registry := testenv.ReadTree(t, dir)["rcf/blueprint-libraries.json"]; code != 0 || !strings.Contains(registry, "trustedDigest") {
		t.Errorf("accepted: exit %d\n%s", code, screen)
	}
}
