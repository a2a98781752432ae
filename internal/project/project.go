package project

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/library"
)

// A Project is an rcf/ tree as it was read.
type Project struct {
	// Root is the folder that holds rcf/, and Files is its content.
	Root  string
	Files fs.FS
	Shelf blueprint.Shelf

	Manifest *Manifest
	// Applied is in the manifest's order.
	Applied []*Applied
	Pins    Pins

	documents  map[string]*blueprint.Document
	unreadable []Issue
	libraries  *library.Registry
}

// Read reads the project in files. Its error is [diag.Faults] if the manifest cannot be parsed.
func Read(root string, files fs.FS, shelf blueprint.Shelf) (*Project, error) {
	raw, err := jsondoc.ReadFile(files, ManifestPath)
	if err != nil {
		return nil, diag.Faults{unreadable(ManifestPath, err).Fault}
	}
	return ReadWithManifest(root, files, shelf, raw)
}

// ReadWithManifest is Read for a project whose manifest is not written yet.
func ReadWithManifest(root string, files fs.FS, shelf blueprint.Shelf, rawManifest []byte) (*Project, error) {
	manifest, err := parseManifest(rawManifest)
	if err != nil {
		return nil, err
	}
	p := &Project{Root: root, Files: files, Shelf: shelf, Manifest: manifest}
	for _, record := range manifest.Blueprints {
		p.Applied = append(p.Applied, p.readApplied(record))
	}
	p.Pins = p.readPins()
	return p, nil
}

func (p *Project) noteUnreadable(file string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.unreadable = append(p.unreadable, unreadable(file, err))
	}
}

// Clone returns a project that can be changed without changing this one.
func (p *Project) Clone() *Project {
	documents := maps.Clone(p.Documents())
	clone := *p
	manifest := *p.Manifest
	manifest.Blueprints, manifest.Resolutions = slices.Clone(manifest.Blueprints), slices.Clone(manifest.Resolutions)
	clone.Manifest = &manifest
	clone.documents = documents
	clone.Applied = slices.Clone(p.Applied)
	clone.Pins.Roles = maps.Clone(p.Pins.Roles)
	return &clone
}

// Find returns the applied blueprint with this slug, or nil.
func (p *Project) Find(slug string) *Applied {
	for _, applied := range p.Applied {
		if applied.Slug == slug {
			return applied
		}
	}
	return nil
}

// Lookup is Find for a slug, or a library's PREFIX:SLUG, that a user typed.
func (p *Project) Lookup(slug string) (*Applied, error) {
	if applied := p.Find(appliedSlug(slug)); applied != nil {
		return applied, nil
	}
	if err := p.CheckRecorded(slug); err != nil {
		return nil, err
	}
	fix := "no blueprint is applied here"
	if len(p.Applied) > 0 {
		fix = "the applied blueprints are " + strings.Join(p.Slugs(), ", ")
	}
	return nil, diag.Inputf("%q is not applied; %s", slug, diag.Suggest(slug, p.Slugs(), fix))
}

// Choose looks up the slugs that a user typed. None means all.
func (p *Project) Choose(slugs []string) ([]*Applied, error) {
	if len(slugs) == 0 {
		return p.Applied, nil
	}
	var chosen []*Applied
	for _, slug := range slugs {
		applied, err := p.Lookup(slug)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, applied) {
			chosen = append(chosen, applied)
		}
	}
	return chosen, nil
}

// Slugs lists the applied blueprints.
func (p *Project) Slugs() []string {
	slugs := make([]string, len(p.Applied))
	for i, applied := range p.Applied {
		slugs[i] = applied.Slug
	}
	return slugs
}

// Definitions lists what the applied blueprints declare.
func (p *Project) Definitions() []*blueprint.Definition {
	definitions := make([]*blueprint.Definition, len(p.Applied))
	for i, applied := range p.Applied {
		definitions[i] = applied.Definition
	}
	return definitions
}

// Owners maps the path of each applied document to its blueprint's slug.
func (p *Project) Owners() map[string]string {
	owners := map[string]string{}
	for _, applied := range p.Applied {
		for _, contribution := range applied.Contributions {
			owners[contribution.Path] = applied.Slug
		}
	}
	return owners
}

// ADR returns the decision with this id, or nil.
func (p *Project) ADR(id string) *blueprint.Document { return p.Documents()[blueprint.ADR.Path(id)] }
