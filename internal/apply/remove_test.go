package apply

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/testenv"
)

// A memoryProject takes plans without a disk.
type memoryProject struct {
	*testing.T
	files fstest.MapFS
}

func (m memoryProject) change(change func(*Draft) error) *Plan {
	m.Helper()
	shelf, root := blueprint.NewShelf(fstest.MapFS{}), path.Join(m.Name(), "nowhere")
	draft, err := BeginNew(root, m.files, shelf, "shop", time.Now())
	if p, readErr := project.Read(root, m.files, shelf); readErr == nil {
		draft = Begin(p, time.Now())
	}
	testenv.Must(m, err)
	testenv.Must(m, change(draft))
	plan, err := draft.Plan()
	testenv.Must(m, err)
	for _, change := range plan.Changes {
		if delete(m.files, change.Path); change.After != nil {
			m.files[change.Path] = &fstest.MapFile{Data: change.After}
		}
	}
	return plan
}

func load(t *testing.T, tree testenv.Tree) Source {
	files := fstest.MapFS{}
	for name, text := range tree {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	bp, err := blueprint.Load("source", files)
	testenv.Must(t, err)
	return Source{Blueprint: bp, Origin: project.Origin{Kind: project.FromPath, Location: "source"}}
}

func TestRemoveUndoesAddsAndUpdates(t *testing.T) {
	testenv.Slow(t)
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, p := rand.New(rand.NewPCG(seed, 0)), memoryProject{t, fstest.MapFS{}}
			p.change(func(*Draft) error { return nil })
			before, namespaces := maps.Clone(p.files), map[string]string{}
			for step := range 1 + random.IntN(6) {
				slug := []string{"red", "green", "blue"}[random.IntN(3)]
				if _, isApplied := namespaces[slug]; !isApplied {
					namespaces[slug] = []string{"", slug + "-team"}[random.IntN(2)]
				}
				request := Request{Sources: []Source{load(t, testenv.Blueprint(slug, fmt.Sprintf("1.%d.0", step), random.IntN(10)))}, Namespace: namespaces[slug]}
				add := func(d *Draft) error { return d.Add(request) }
				if issues := p.change(add).Project.Issues(); issues != nil {
					t.Fatalf("after adding %s: %v", slug, issues)
				}
				if again := p.change(add); !again.Empty() {
					t.Fatalf("adding %s again changes %d files", slug, len(again.Changes))
				}
			}
			slugs := slices.Sorted(maps.Keys(namespaces))
			for _, i := range random.Perm(len(slugs)) {
				p.change(func(d *Draft) error { return d.Remove(Removal{Slugs: slugs[i : i+1]}) })
			}
			if !maps.EqualFunc(before, p.files, func(a, b *fstest.MapFile) bool { return slices.Equal(a.Data, b.Data) }) {
				t.Fatalf("the tree is not as it was: %v", slices.Sorted(maps.Keys(p.files)))
			}
		})
	}
}
