package blueprints_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/blueprint"
)

// A project cannot update to other content under the version that it has.
func TestAVersionKeepsItsContent(t *testing.T) {
	released, err := os.ReadFile("released.txt")
	if err != nil {
		t.Fatal(err)
	}
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) {
		version := "\n" + bp.Slug + " " + bp.Version + " "
		switch line := version + bp.Files.Digest() + "\n"; {
		case strings.Contains(string(released), line):
		case strings.Contains(string(released), version):
			t.Errorf("%s has changed since it was released; raise its version", bp.Version)
		default:
			t.Errorf("add this line to released.txt:%s", line)
		}
	})
}
