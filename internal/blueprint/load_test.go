package blueprint

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// flatFolder lists its files without MapFS's search through all of them for each.
type flatFolder struct{ fstest.MapFS }

func (f flatFolder) Stat(name string) (fs.FileInfo, error) {
	return fstest.MapFS{name: f.MapFS[name], ".": {Mode: fs.ModeDir}}.Stat(name)
}

func TestLoadRefusesTooManyFiles(t *testing.T) {
	files := fstest.MapFS{DefinitionFile: {}, ".": {Mode: fs.ModeDir}}
	for i := range MaxFiles {
		files[fmt.Sprint(i)] = &fstest.MapFile{}
	}
	if _, err := Load("big", flatFolder{files}); err == nil || !strings.Contains(err.Error(), "big: holds more than 50000 files") {
		t.Errorf("got %v", err)
	}
}

func TestLoadRefusesTooManyBytes(t *testing.T) {
	dir := t.TempDir()
	for name, size := range map[string]int64{DefinitionFile: 2, "video.bin": MaxBytes} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
		if err := os.Truncate(filepath.Join(dir, name), size); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Load("big", os.DirFS(dir)); err == nil || !strings.Contains(err.Error(), "big: holds more than 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzDefinition(f *testing.F) {
	f.Add([]byte(`{"slug": "a", "version": "v1.0.0", "limits": {"n": {"answer": "b"}},
		"elicits": [{"id": "b", "prompt": "?", "kind": "string", "default": "1", "schema": {"type": "integer"}}],
		"contributions": [{"id": "US-001", "kind": "us", "path": ".\\a.json"}]}`), []byte(`{"usId": "US-001", "acceptanceCriteria": [{"id": "AC-1"}]}`))
	f.Fuzz(func(t *testing.T, definition, document []byte) {
		bp, err := Load("bp", fstest.MapFS{DefinitionFile: {Data: definition}, "contributions/a.json": {Data: document}})
		if err != nil {
			return
		}
		documents, faults := bp.Documents("ns")
		for _, placed := range documents {
			if !fs.ValidPath(placed.Path) || !strings.HasPrefix(placed.Path, placed.Kind.Folder()+"/") {
				t.Fatalf("%q would be written to %q", placed.ID, placed.Path)
			}
		}
		if faults.Err() == nil && (len(documents) != len(bp.Contributions) || !IsKebab(bp.Slug)) {
			t.Fatalf("no fault, yet %d of %d documents under the slug %q", len(documents), len(bp.Contributions), bp.Slug)
		}
	})
}

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"REQ-001", "my-team-US-0101", "ADR-001-auth-model", "adr-001", "TAC-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range FolderKinds {
			id, ok := kind.ParseID(text)
			if !ok {
				continue
			}
			stamped := id.Stamp("ns")
			if fromFile, _ := kind.IDOfFile(kind.Path(stamped.String())); fromFile != stamped || stamped.Stamp("other") != stamped {
				t.Fatalf("%s is read back from its file as %s", stamped, fromFile)
			}
		}
	})
}
