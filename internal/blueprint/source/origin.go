package source

import (
	"path/filepath"

	"github.com/rcf/rcf/internal/blueprint"
)

// A Kind is a way to reach a blueprint.
type Kind string

// The kinds of origin.
const (
	FromShelf Kind = "shelf"
	FromPath  Kind = "path"
	FromGit   Kind = "git"
	// FromLibrary has PREFIX:SLUG as its location. The pin is the library's.
	FromLibrary Kind = "library"
)

// An Origin is where a blueprint came from, and where to look for its updates.
type Origin struct {
	Kind Kind `json:"kind"`
	// Location is a slug, a folder (absolute, or from the project's root) or a URL without credentials.
	Location string `json:"location"`
	Ref      string `json:"ref,omitzero"`
	Subdir   string `json:"subdir,omitzero"`
	Commit   string `json:"commit,omitzero"`
}

// String returns the origin as a user would type it.
func (o Origin) String() string {
	if o.Kind != FromGit {
		return o.Location
	}
	source := gitPrefix + o.Location
	if o.Ref != "" {
		source += "#" + o.Ref
	}
	if o.Subdir != "" {
		source += ":" + o.Subdir
	}
	return source
}

// CopiesFolder holds a project's copy of each applied blueprint, under its slug.
const CopiesFolder = "rcf/blueprints"

// Resolve turns a stored path, absolute or from a project's root, into one that can be opened.
func Resolve(root, stored string) string {
	native := filepath.FromSlash(blueprint.CleanPath(stored))
	if filepath.IsAbs(native) {
		return native
	}
	return Join(root, native)
}

// Join is [filepath.Join] for a folder that may have been entered through a symlink: ".." starts from the real folder.
func Join(folder, relative string) string {
	if !filepath.IsLocal(relative) {
		folder = RealPath(folder)
	}
	return filepath.Join(folder, relative)
}

// RealPath follows the symlinks in the part of a path that exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
