package journal_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/testenv"
)

// content is a project without the files that only the lock needs.
func content(t *testing.T, root string) testenv.Tree {
	tree := testenv.ReadTree(t, root)
	for _, name := range []string{"./", ".rcf/", ".rcf/lock", ".rcf/.gitignore"} {
		delete(tree, name)
	}
	return tree
}

// plan returns the batch of a real change, creating the project if there is none.
func plan(t *testing.T, root string, change func(*apply.Draft) error) journal.Batch {
	shelf, now := blueprint.NewShelf(fstest.MapFS{}), time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	draft, err := apply.BeginNew(root, os.DirFS(root), shelf, "shop", now)
	if p, readErr := project.Read(root, os.DirFS(root), shelf); readErr == nil {
		draft = apply.Begin(p, now)
	}
	testenv.Must(t, err)
	testenv.Must(t, change(draft))
	planned, err := draft.Plan()
	testenv.Must(t, err)
	return planned.Batch
}

func adding(t *testing.T, slug, version string, documents int, sideFiles ...string) func(*apply.Draft) error {
	dir := t.TempDir()
	tree := testenv.Blueprint(slug, version, documents)
	for _, name := range sideFiles {
		tree[name] = version
	}
	tree.Write(t, dir)
	bp, err := blueprint.Load(slug, os.DirFS(dir))
	testenv.Must(t, err)
	source := apply.Source{Blueprint: bp, Origin: project.Origin{Kind: project.FromPath, Location: slug}}
	return func(d *apply.Draft) error { return d.Add(apply.Request{Sources: []apply.Source{source}}) }
}

func commit(t *testing.T, store *journal.Store, batch journal.Batch) error {
	return store.Update(t.Context(), func() (journal.Batch, error) { return batch, nil })
}

func nextCommand(t *testing.T, store *journal.Store) error {
	return store.View(t.Context(), func() error { return nil })
}

func TestEveryWriteStepCanFail(t *testing.T) {
	testenv.Slow(t)
	root := t.TempDir()
	for _, change := range []struct {
		name  string
		draft func(*apply.Draft) error
	}{
		{"init and add", adding(t, "first", "1.0.0", 1)},
		{"add", adding(t, "billing", "1.0.0", 4)},
		{"update", adding(t, "billing", "2.0.0", 3)},
		{"a file", adding(t, "billing", "3.0.0", 1, "examples")},
		{"a file becomes a folder", adding(t, "billing", "4.0.0", 1, "examples/deep/a.md")},
		{"a folder becomes a file", adding(t, "billing", "5.0.0", 1, "examples")},
		{"remove", func(d *apply.Draft) error { return d.Remove(apply.Removal{Slugs: []string{"billing"}, Force: true}) }},
	} {
		if change.name == "remove" {
			// An edit brings a backup into the batch.
			testenv.Must(t, os.WriteFile(filepath.Join(root, "rcf", "requirements", "billing-req-001.json"), []byte("mine"), 0o666))
		}
		old, batch := content(t, root), plan(t, root, change.draft)
		testenv.Must(t, commit(t, journal.New(root), batch))
		whole := content(t, root)
		for _, failure := range []journal.Failure{journal.Once, journal.Kill, journal.PowerCut} {
			t.Run(change.name+"/"+string(failure), func(t *testing.T) {
				t.Parallel()
				dir, steps := t.TempDir(), 0
				for failStep(t, dir, steps, failure, batch, old, whole) {
					steps++
				}
				if steps < len(batch.Changes) {
					t.Fatalf("only %d steps for %d files", steps, len(batch.Changes))
				}
			})
		}
	}
}

// failStep reports whether the change has such a step.
func failStep(t *testing.T, dir string, step int, failure journal.Failure, batch journal.Batch, old, whole testenv.Tree) bool {
	old.Write(t, dir)
	store, reached := journal.FailAt(dir, step, failure)
	err := commit(t, store, batch)
	if failure == journal.Once && err != nil {
		if diff := cmp.Diff(old, content(t, dir)); diff != "" {
			t.Fatalf("step %d: %v, but the old tree is not back:\n%s", step, err, diff)
		}
	}
	// Recovery is interrupted too, once.
	store, _ = journal.FailAt(dir, step/2, failure)
	_ = nextCommand(t, store)

	testenv.Must(t, nextCommand(t, journal.New(dir)))
	if found := content(t, dir); !maps.Equal(found, whole) && (err == nil || !maps.Equal(found, old)) {
		t.Fatalf("step %d (%v) left neither tree:\n%s", step, err, cmp.Diff(whole, found))
	}
	return reached()
}

func TestAnEditIsNeverOverwritten(t *testing.T) {
	root := t.TempDir()
	old := testenv.Tree{"a": "old a", "b": "old b"}
	batch := journal.Batch{Changes: []journal.Change{{Path: "a", Before: []byte("old a"), After: []byte("new a")}, {Path: "b", Before: []byte("old b"), After: []byte("new b")}}}
	editB := func() { testenv.Must(t, os.WriteFile(filepath.Join(root, "b"), []byte("mine"), 0o666)) }

	old.Write(t, root)
	editB()
	if err := commit(t, journal.New(root), batch); err == nil || content(t, root)["a"] != "old a" || content(t, root)["b"] != "mine" {
		t.Errorf("an edit between plan and commit: %v, %v", err, content(t, root))
	}

	old.Write(t, root)
	store, _ := journal.FailAt(root, 4, journal.Kill)
	if err := commit(t, store, batch); !journal.Interrupted(root) {
		t.Fatalf("the change was not interrupted: %v", err)
	}
	editB()
	testenv.Must(t, nextCommand(t, journal.New(root)))
	kept := false
	for name, text := range content(t, root) {
		kept = kept || text == "mine" && strings.HasPrefix(name, journal.BackupsFolder)
	}
	if !kept || content(t, root)["b"] != "new b" {
		t.Errorf("an edit between crash and recovery: %v", content(t, root))
	}
}

func TestADamagedJournalIsLeftAlone(t *testing.T) {
	root := t.TempDir()
	old := testenv.Tree{".rcf/journal": "not a journal", "a": "old"}
	old.Write(t, root)
	if err := nextCommand(t, journal.New(root)); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
	if diff := cmp.Diff(old, content(t, root)); diff != "" {
		t.Error(diff)
	}
}
