package ui

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/workspace"
)

// A Folder is the value of -C as the user typed it. The empty one is the current folder.
type Folder string

// Abs returns the folder's absolute path. It need not exist.
func (f Folder) Abs() string {
	dir := cmp.Or(filepath.FromSlash(blueprint.CleanPath(string(f))), ".")
	if here, err := os.Getwd(); err == nil && strings.HasPrefix(dir, "..") {
		return source.Join(here, dir)
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		return absolute
	}
	return dir
}

// OutputPath resolves a path that the user typed against the folder, as git -C does.
func (f Folder) OutputPath(name string) string {
	name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if filepath.IsAbs(name) {
		return name
	}
	return source.Join(f.Abs(), name)
}

// InputPath is like OutputPath, but falls back to the current folder if the file is only there.
func (f Folder) InputPath(name string) string {
	path := f.OutputPath(name)
	if _, err := os.Lstat(path); err != nil {
		here := Folder("").OutputPath(name)
		if _, err := os.Lstat(here); err == nil {
			return here
		}
	}
	return path
}

// projectRoot looks for a project in the folder or above it.
func (f Folder) projectRoot() (string, error) {
	start := f.Abs()
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		return "", NoProjectError("there is no folder " + f)
	}
	root, found := workspace.FindRoot(start)
	if !found {
		return "", NoProjectError("there is no " + project.ManifestPath + " in " + start + " or above it")
	}
	return root, nil
}
