package blueprints_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/testenv"
)

var update = flag.Bool("update", false, "write the digest of each blueprint's current version to released.txt")

// A project cannot update to different content under the version that it already has.
func TestAVersionKeepsItsContent(t *testing.T) {
	text, err := os.ReadFile("released.txt")
	testenv.Must(t, err)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) {
		version := bp.Slug + " " + bp.Version + " "
		switch line := version + bp.Files.Digest(); {
		case *update:
			lines = append(slices.DeleteFunc(lines, func(old string) bool { return strings.HasPrefix(old, version) }), line)
		case !slices.Contains(lines, line):
			t.Errorf("released.txt does not have this content for %s. If that version has been released, raise it. "+
				"Then run: go test ./blueprints -run Version -update", bp.Version)
		}
	})
	if *update {
		slices.Sort(lines)
		testenv.Must(t, os.WriteFile("released.txt", []byte(strings.Join(lines, "\n")+"\n"), 0o666))
	}
}
