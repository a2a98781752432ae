// Package workspace reads and changes one project under its lock. It prints nothing.
//
//	ws := workspace.Workspace{Root: root, Shelf: shelf}
//	plan, err := ws.Change(ctx, workspace.Options{}, func(d *apply.Draft) error { return d.Pin(role, slug) })
//
// Every change takes the same steps: lock, read, plan, check, commit. A dry run skips only the last.
package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/project"
)

// A Workspace is the project in one folder. The project need not exist yet.
type Workspace struct {
	Root  string
	Shelf blueprint.Shelf
	// Notify, if set, is told about a wait for the lock, and about an interrupted change that was finished.
	Notify func(message string)
}

// Options say how to make a change.
type Options struct {
	// DryRun plans and checks the change, but writes nothing.
	DryRun bool
	// Create makes the project if there is none. ProjectName defaults to the folder's name.
	Create      bool
	ProjectName string
}

// FindRoot returns the nearest folder that holds a project, from the absolute path start upward.
// If start is a symlink into a project, it finds that project.
func FindRoot(start string) (root string, found bool) {
	root, found = findUpward(start)
	if realRoot, ok := findUpward(source.RealPath(start)); ok && (!found || source.RealPath(root) != realRoot) {
		return realRoot, true
	}
	return root, found
}

func findUpward(start string) (root string, found bool) {
	for dir := start; ; dir = filepath.Dir(dir) {
		if isProjectRoot(dir) {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// HasProject reports whether dir holds a project. One whose creation was interrupted counts, since opening it finishes the job.
func HasProject(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(project.ManifestPath)))
	return err == nil || journal.Interrupted(dir)
}

// View calls use with the project while no change is in progress. It may call it twice.
func (w Workspace) View(ctx context.Context, use func(*project.Project) error) error {
	return w.store().View(ctx, func() error {
		p, err := w.read()
		if err != nil {
			return err
		}
		return use(p)
	})
}

// Read returns the project, and holds no lock afterwards.
func (w Workspace) Read(ctx context.Context) (p *project.Project, err error) {
	err = w.View(ctx, func(read *project.Project) error {
		p = read
		return nil
	})
	return p, err
}

// Draft starts a change that will not be committed, and holds no lock afterwards.
func (w Workspace) Draft(ctx context.Context, options Options) (draft *apply.Draft, err error) {
	err = w.store().View(ctx, func() (err error) {
		draft, err = w.begin(options)
		return err
	})
	return draft, err
}

// Change lets edit draft a change, checks the resulting tree and commits it. It may call edit twice.
func (w Workspace) Change(ctx context.Context, options Options, edit func(*apply.Draft) error) (plan *apply.Plan, err error) {
	err = w.commit(ctx, options.DryRun, func() (journal.Batch, error) {
		draft, err := w.begin(options)
		if err == nil {
			err = edit(draft)
		}
		if err == nil {
			plan, err = draft.Plan()
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return journal.Batch{}, err
		}
		return plan.Batch, nil
	})
	return plan, err
}

// ChangeFiles is Change for files that are not documents, so the tree is not checked. It may call plan twice.
func (w Workspace) ChangeFiles(ctx context.Context, dryRun bool, plan func(*project.Project) (journal.Batch, error)) error {
	return w.commit(ctx, dryRun, func() (journal.Batch, error) {
		p, err := w.read()
		if err != nil {
			return journal.Batch{}, err
		}
		return plan(p)
	})
}

// PrepareState creates the .rcf folder, for reports and other local state.
func (w Workspace) PrepareState(ctx context.Context) error { return w.store().Prepare(ctx) }

func (w Workspace) commit(ctx context.Context, dryRun bool, plan func() (journal.Batch, error)) error {
	store := w.store()
	if !dryRun {
		return store.Update(ctx, plan)
	}
	return store.View(ctx, func() error {
		batch, err := plan()
		return cmp.Or(err, store.Check(batch))
	})
}

func (w Workspace) begin(options Options) (*apply.Draft, error) {
	if options.Create && !HasProject(w.Root) {
		return apply.BeginNew(w.Root, confined.Dir(w.Root), w.Shelf, cmp.Or(options.ProjectName, filepath.Base(w.Root)), time.Now())
	}
	p, err := w.read()
	if err != nil {
		return nil, err
	}
	return apply.Begin(p, time.Now()), nil
}

func (w Workspace) read() (*project.Project, error) {
	return project.Read(w.Root, confined.Dir(w.Root), w.Shelf)
}

func (w Workspace) store() *journal.Store {
	store := journal.New(w.Root)
	if w.Notify != nil {
		store.Notify = w.Notify
	}
	return store
}
