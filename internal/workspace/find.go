package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
		case name != "." && (entry.Name()[0] == '.' || slices.Contains(notSearched, entry.Name())):
			return fs.SkipDir
		case IsTree(filepath.Join(dir, name)) && name != ".":
			return fs.SkipDir
		case HasProject(filepath.Join(dir, name)):
			found = append(found, name)
		}
		return nil
	})
	return found
}

// IsTree reports whether dir is the rcf/ folder of a project.
func IsTree(dir string) bool { return filepath.Base(dir) == "rcf" && HasProject(filepath.Dir(dir)) }
