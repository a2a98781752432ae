// Package checkout finds the git checkout that a folder is in, without running git.
package checkout

import (
	"os"
	"path/filepath"
)

// Top returns the top folder of the git checkout that root is in, or root if it is in none.
func Top(root string) string {
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return root
}
