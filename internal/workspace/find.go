package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rcf/rcf/internal/project"
)

// notSearched are folders of installed packages and test fixtures, whose projects are not the user's.
var notSearched = []string{"node_modules", "vendor", "testdata"}

// FindProjects lists the projects in dir and below it, as slash-separated paths from dir, parents first.
// It skips hidden folders, symlinks and notSearched, and tells unreadable about each folder that it cannot list.
func FindProjects(dir string, unreadable func(error)) []string {
	var found []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			unreadable(err)
		case !entry.IsDir():
		case name != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case name != "." && slices.Contains(notSearched, entry.Name()) && (entry.Name() != "vendor" || !HasProject(filepath.Join(dir, name))):
			return fs.SkipDir // a service may be called vendor
		case IsTree(filepath.Join(dir, name)) && name != ".":
			return fs.SkipDir
		case isProjectRoot(filepath.Join(dir, name)):
			found = append(found, name)
		}
		return nil
	})
	return found
}

// isProjectRoot also finds a project whose manifest was deleted or never committed, so that it fails and is not left out.
func isProjectRoot(dir string) bool {
	if HasProject(dir) {
		return true
	}
	found, _ := fs.Glob(os.DirFS(dir), project.SidecarPath("*"))
	return found != nil
}

// IsTree reports whether dir is the rcf/ folder of a project.
func IsTree(dir string) bool { return filepath.Base(dir) == "rcf" && HasProject(filepath.Dir(dir)) }
