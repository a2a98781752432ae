package blueprint

import (
	"io/fs"
	"slices"
	"sync"
)

// A Shelf is a folder of blueprints, each under its slug.
type Shelf struct {
	fsys fs.FS
	// Definitions lists what is on the shelf, by slug.
	Definitions func() []*Definition
}

// NewShelf reads nothing until it is asked.
func NewShelf(fsys fs.FS) Shelf {
	return Shelf{fsys, sync.OnceValue(func() []*Definition {
		files, _ := fs.Glob(fsys, "*/"+DefinitionFile)
		var definitions []*Definition
		for _, file := range files {
			raw, _ := fs.ReadFile(fsys, file)
			if definition, _, faults := ParseDefinition(raw); faults == nil {
				definitions = append(definitions, &definition)
			}
		}
		return definitions
	})}
}

// Folder returns the files of the blueprint with this slug, if the shelf has one.
func (s Shelf) Folder(slug string) (fs.FS, bool) {
	if _, err := fs.Stat(s.fsys, slug+"/"+DefinitionFile); err != nil || !IsKebab(slug) {
		return nil, false
	}
	folder, err := fs.Sub(s.fsys, slug)
	return folder, err == nil
}

// Holds reports whether the shelf has a blueprint identical to this one.
func (s Shelf) Holds(bp *Blueprint) bool {
	folder, ok := s.Folder(bp.Slug)
	if !ok {
		return false
	}
	shelved, err := Load(bp.Slug, folder)
	return err == nil && shelved.Files.Digest() == bp.Files.Digest()
}

// Slugs lists the blueprints that pass a test.
func (s Shelf) Slugs(test func(*Definition) bool) []string {
	var slugs []string
	for _, definition := range s.Definitions() {
		if test(definition) {
			slugs = append(slugs, definition.Slug)
		}
	}
	return slugs
}

// Providers lists the blueprints that give any of these capabilities.
func (s Shelf) Providers(capabilities ...string) []string {
	return s.Slugs(func(d *Definition) bool { return d.Provides(capabilities...) })
}

// Filling lists the blueprints that fill a companion role.
func (s Shelf) Filling(role string) []string {
	return s.Slugs(func(d *Definition) bool { return slices.Contains(d.Roles, role) })
}
