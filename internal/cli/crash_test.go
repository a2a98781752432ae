package cli

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/testenv"
)

// scripts/soak-changes raises these.
var (
	kills = flag.Int("kills", 18, "how many changes TestKilledChanges kills")
	pairs = flag.Int("pairs", 6, "how many pairs of adds TestConcurrentAdds runs")
)

func mustRun(t *testing.T, dir string, args ...string) {
	t.Helper()
	if output, err := exec.Command("rcf", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("rcf %v: %v\n%s", args, err, output)
	}
}

// timeless reads a project without its appliedAt times.
func timeless(t *testing.T, root string) testenv.Tree {
	tree, appliedAt := testenv.ReadTree(t, root), regexp.MustCompile(`"appliedAt": ".*"`)
	for name, text := range tree {
		tree[name] = appliedAt.ReplaceAllString(text, "")
	}
	return tree
}

func TestKilledChanges(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	root, v1, v2 := filepath.Join(dir, "shop"), filepath.Join(dir, "v1"), filepath.Join(dir, "v2")
	testenv.Blueprint("billing", "1.0.0", 64).Write(t, v1)
	testenv.Blueprint("billing", "2.0.0", 48).Write(t, v2)
	mustRun(t, root, "init")

	changes, midway := [][]string{{"add", v1}, {"add", v2}, {"remove", "billing"}}, 0
	for _, change := range changes {
		args := append([]string{"define", "blueprint"}, change...)
		start, old := testenv.ReadTree(t, root), timeless(t, root)
		began := time.Now()
		mustRun(t, root, args...)
		took, end, whole := time.Since(began), testenv.ReadTree(t, root), timeless(t, root)

		for n := range (*kills + len(changes) - 1) / len(changes) {
			start.Write(t, root)
			// Half of the kills happen at any time. The others wait for the journal, so they happen during the writes.
			delay, isDue := time.Duration(random.Int64N(int64(took))), func() bool { return true }
			if n%2 == 0 {
				delay, isDue = delay/20, func() bool { return journal.Interrupted(root) }
			}
			killWhen(t, exec.Command("rcf", append([]string{"-C", root}, args...)...), isDue, delay)
			if journal.Interrupted(root) {
				midway++
			}
			mustRun(t, root, "define", "validate")
			if found := timeless(t, root); !maps.Equal(found, old) && !maps.Equal(found, whole) {
				t.Fatalf("%v left neither tree:\n%s", change, cmp.Diff(whole, found))
			}
		}
		end.Write(t, root)
	}
	t.Logf("%d kills happened between the journal and its last write", midway)
}

func killWhen(t *testing.T, cmd *exec.Cmd, isDue func() bool, delay time.Duration) {
	testenv.Must(t, cmd.Start())
	ended := make(chan bool, 1)
	go func() { ended <- cmd.Wait() == nil }()
	for len(ended) == 0 && !isDue() {
		time.Sleep(50 * time.Microsecond)
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill() // it may have ended
	<-ended
}

func TestConcurrentAdds(t *testing.T) {
	t.Parallel()
	dir, slugs := t.TempDir(), []string{"left", "right"}
	for _, slug := range slugs {
		testenv.Blueprint(slug, "1.0.0", 32).Write(t, filepath.Join(dir, slug))
	}
	for n := range *pairs {
		// Half of the pairs race to create the project too.
		root := filepath.Join(t.TempDir(), "shop")
		if n%2 == 0 {
			mustRun(t, root, "init")
		}
		var adds errgroup.Group
		for _, slug := range slugs {
			adds.Go(exec.Command("rcf", "-C", root, "define", "blueprint", "add", "--init", filepath.Join(dir, slug)).Run)
		}
		testenv.Must(t, adds.Wait())
		mustRun(t, root, "define", "validate", "--strict")
		mustRun(t, root, append([]string{"define", "blueprint", "status", "--check"}, slugs...)...)
	}
}
