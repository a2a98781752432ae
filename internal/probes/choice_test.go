package probes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/testenv"
)

func TestChooseByFolder(t *testing.T) {
	dir := t.TempDir()
	testenv.Tree{
		"billing/blueprint.json":                    `{"slug": "billing", "version": "1.0.0"}`,
		"billing/contributions/probes/refund.txtar": "",
		"billing/contributions/probes/totals.txtar": "",
	}.Write(t, dir)
	locate := func(name string) string { return filepath.Join(dir, name) }
	chooser := probes.Chooser{Root: dir, Locate: locate, Load: func(folder string) (*blueprint.Blueprint, error) {
		return blueprint.Load(folder, os.DirFS(locate(folder)))
	}}
	for typed, want := range map[string]string{
		"billing":                "billing/refund billing/totals",
		`billing\totals`:         "billing/totals",
		"billing/totals billing": "billing/totals billing/refund",
	} {
		names := strings.Fields(typed)
		choice, err := chooser.Choose(names)
		testenv.Must(t, err)
		var ids []string
		for _, probe := range choice.Probes {
			ids = append(ids, probe.ID())
		}
		if got := strings.Join(ids, " "); got != want || chooser.NeedsProject(names) {
			t.Errorf("%s: got %s, want %s without a project", typed, got, want)
		}
	}
	if _, err := chooser.Choose([]string{"billing/total"}); err == nil || !strings.Contains(err.Error(), "totals") {
		t.Errorf("a misspelt probe: %v", err)
	}
	if !chooser.NeedsProject(nil) || !chooser.NeedsProject([]string{"billing", "audit"}) {
		t.Error("applied blueprints can be chosen without a project")
	}
}
