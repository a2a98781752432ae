package workspace_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/rcf/rcf/blueprints"
	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/internal/workspace"
)

func TestOnlyASuccessfulChangeWrites(t *testing.T) {
	ws := workspace.Workspace{Root: t.TempDir(), Shelf: blueprint.NewShelf(blueprints.Files)}
	create := func(dryRun bool, editErr error) error {
		_, err := ws.Change(t.Context(), workspace.Options{Create: true, ProjectName: "Shop", DryRun: dryRun}, func(*apply.Draft) error { return editErr })
		return err
	}
	if err := create(true, nil); err != nil || workspace.HasProject(ws.Root) {
		t.Fatalf("a dry run failed or wrote: %v", err)
	}
	refused := errors.New("refused")
	if err := create(false, refused); !errors.Is(err, refused) || workspace.HasProject(ws.Root) {
		t.Fatalf("a refused change succeeded or wrote: %v", err)
	}
	testenv.Must(t, create(false, nil))
	p, err := ws.Read(t.Context())
	testenv.Must(t, err)
	if root, _ := workspace.FindRoot(filepath.Join(ws.Root, "rcf")); root != ws.Root || p.Manifest.ProjectName != "Shop" {
		t.Errorf("found %q in %s", p.Manifest.ProjectName, root)
	}
}
