//go:build unix

package atomicfile_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/rcf/rcf/internal/base/atomicfile"
	"github.com/rcf/rcf/internal/testenv"
)

func TestWriteKeepsPermissionsAndLeavesNoOtherFile(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "new", "report.xml")
	testenv.Must(t, atomicfile.Write(file, []byte("old")))
	testenv.Must(t, os.Chmod(file, 0o600))
	testenv.Must(t, atomicfile.Write(file, []byte("new")))
	info, err := os.Stat(file)
	testenv.Must(t, err)
	if tree := testenv.ReadTree(t, filepath.Dir(file)); info.Mode().Perm() != 0o600 || !maps.Equal(tree, testenv.Tree{"./": "", "report.xml": "new"}) {
		t.Errorf("mode %v in %v", info.Mode(), tree)
	}
}

func TestOnlyWriteFollowsLinks(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	testenv.Must(t, os.Symlink(outside, filepath.Join(dir, "folder")))
	testenv.Must(t, os.Symlink(filepath.Join(outside, "target"), filepath.Join(dir, "link")))
	testenv.Must(t, atomicfile.Write(filepath.Join(dir, "link"), []byte("through")))
	testenv.Must(t, atomicfile.WriteIn(dir, "link", []byte("instead")))
	if err := atomicfile.WriteIn(dir, "folder/file", nil); err == nil {
		t.Error("WriteIn wrote through a link to another folder")
	}
	if tree := testenv.ReadTree(t, outside); !maps.Equal(tree, testenv.Tree{"./": "", "target": "through"}) {
		t.Errorf("outside: %v", tree)
	}
}
