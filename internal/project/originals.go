package project

import (
	"bytes"
	"cmp"
	_ "embed"
	"maps"
	"slices"

	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// firstShelf has the inventories of the shelf blueprints whose sidecars have only a digest.
//
//go:embed first-shelf.json
var firstShelf []byte

// deduceInventory works out the inventory for a sidecar that has only a digest.
func (c *Copy) deduceInventory() {
	if c.applied.Sidecar.Digest == "" {
		return
	}
	asApplied := maps.Clone(c.Present)
	// rcf writes blueprint.json with LF, so CRLF there means that git converted the copy.
	if bytes.Contains(c.Present[blueprint.DefinitionFile], []byte("\r\n")) {
		for name, data := range asApplied {
			asApplied[name] = new(blueprint.Inventory).WithLineEndings(name, data)
		}
	}
	if c.take(asApplied); c.Inventory != nil {
		return
	}
	var known []*blueprint.Inventory
	jsondoc.Doc{Text: firstShelf}.Decode(&known)
	if i := slices.IndexFunc(known, func(v *blueprint.Inventory) bool { return v.Digest == c.applied.Sidecar.Digest }); i >= 0 {
		c.compareWith(known[i])
		return
	}
	c.search()
}

// Recover takes the originals of edited and missing files from the blueprint's source, at any version.
func (c *Copy) Recover(upstream blueprint.Files) {
	if c == nil || len(upstream) == 0 {
		return
	}
	// A formatter may have been through both, so that neither has the digest any more.
	if c.take(upstream); c.Inventory == nil {
		if inventory := upstream.Inventory(); inventory.Likeness(c.Present.Inventory()) == blueprint.Same {
			inventory.Digest = cmp.Or(c.applied.Sidecar.Digest, inventory.Digest)
			c.compareWith(inventory)
		}
	}
}

// take keeps those of another copy's files that match the sidecar.
func (c *Copy) take(other blueprint.Files) {
	if c.Inventory == nil && c.applied.Sidecar.Digest != "" {
		tidy := maps.Clone(other)
		maps.DeleteFunc(tidy, func(name string, _ []byte) bool { return blueprint.IsLitter(name) })
		for _, files := range []blueprint.Files{other, tidy} {
			if c.Inventory == nil && files.Digest() == c.applied.Sidecar.Digest {
				c.compareWith(files.Inventory())
			}
		}
	}
	for _, name := range c.lacking() {
		if countsAsSame(name, c.Inventory.Compare(name, other[name])) {
			c.original[name] = c.Inventory.WithLineEndings(name, other[name])
		}
	}
}

func (c *Copy) lacking() []string {
	var names []string
	if c.Inventory != nil {
		for name := range c.Inventory.Files {
			if c.original[name] == nil && !blueprint.IsLitter(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func (c *Copy) isWhole() bool { return c.Inventory != nil && c.lacking() == nil }

// Original returns the files as they were applied, as far as they can be found without the network, and the names of the others.
func (c *Copy) Original() (files blueprint.Files, lost []string) {
	c.search()
	return c.original, c.lacking()
}

// IsRecoverable reports whether [Copy.Original] has every file.
func (c *Copy) IsRecoverable() bool {
	c.search()
	return c.isWhole()
}

// search looks for lost originals on the shelf, in a source folder, in the project's documents and in its git history.
func (c *Copy) search() {
	if c.searched || c.isWhole() || c.applied.Sidecar.Digest == "" {
		return
	}
	c.searched = true
	p, slug, origin := c.project, c.applied.Slug, c.applied.Sidecar.Origin
	if folder, shelved := p.Shelf.Folder(slug); shelved {
		c.Recover(filesOf(blueprint.Load(slug, folder)))
	}
	if !c.isWhole() && origin.Kind == FromPath {
		c.Recover(filesOf(blueprint.Load(slug, confined.Dir(p.Resolve(origin.Location)))))
	}
	c.take(c.projectDocuments(true))
	c.take(c.projectDocuments(false))
	if c.isWhole() {
		return
	}
	for files := range source.Committed(p.Root, CopyPath(slug)) {
		if c.take(files); c.isWhole() {
			return
		}
	}
}

func filesOf(bp *blueprint.Blueprint, err error) blueprint.Files {
	if err != nil {
		return nil
	}
	return bp.Files
}

// projectDocuments returns the project's documents under their names in the blueprint. One that is unedited is an original.
func (c *Copy) projectDocuments(unstamp bool) blueprint.Files {
	bare, paths := map[string]string{}, map[string]string{}
	for _, entry := range c.applied.Definition.Contributions {
		if id, ok := entry.Kind.ParseID(entry.ID); ok {
			stamped := id.Stamp(c.applied.Stamp()).String()
			bare[stamped], paths[entry.File()] = entry.ID, entry.Kind.Path(stamped)
		}
	}
	files := blueprint.Files{}
	for _, name := range c.lacking() {
		if files[name] = c.project.text(paths[name]); unstamp && files[name] != nil {
			files[name] = jsondoc.ReplaceStrings(files[name], func(_ func() string, value []byte) string { return bare[string(value)] })
		}
	}
	return files
}

// Pristine returns the blueprint as it was applied, which is what edits are measured from. It leaves out
// files whose originals are lost, and is nil if all are. A copy that cannot be verified is used as it is.
func (p *Project) Pristine(a *Applied) *blueprint.Blueprint {
	c := a.Copy()
	if c == nil {
		if bp, err := a.Load(); err == nil && a.Basis == OriginalSource && bp.Version == a.Version {
			return bp
		}
		return nil
	}
	files, _ := c.Original()
	if c.Inventory == nil {
		files = c.Present
	}
	if len(files) == 0 {
		return nil
	}
	if bp, err := a.named(blueprint.FromFiles(CopyPath(a.Slug), maps.Clone(files))); err == nil {
		return bp
	}
	return &blueprint.Blueprint{Definition: a.guessDefinition(files), Name: CopyPath(a.Slug), Files: files}
}

// guessDefinition stands in for a lost blueprint.json, using the id inside each document.
func (a *Applied) guessDefinition(files blueprint.Files) blueprint.Definition {
	definition := blueprint.Definition{Slug: a.Slug, Version: a.Version}
	for name, text := range files {
		object, _ := jsondoc.AsObject(jsondoc.Text(text))
		// A document also holds its parent's id, so children are tried first.
		for _, kind := range []blueprint.Kind{blueprint.TS, blueprint.CN, blueprint.ADR, blueprint.TAC, blueprint.US, blueprint.REQ} {
			written, _ := jsondoc.AsString(object.Get(kind.IDField()))
			if _, ok := kind.ParseID(written); ok && isDocumentFile(name) {
				definition.Contributions = append(definition.Contributions, blueprint.Contribution{ID: written, Kind: kind, Path: name[len("contributions/"):]})
				break
			}
		}
	}
	return definition
}

// Originals returns the text that each document had when a pristine blueprint was applied, by path.
func (a *Applied) Originals(pristine *blueprint.Blueprint) map[string][]byte {
	if pristine == nil {
		return nil
	}
	originals := map[string][]byte{}
	for _, placed := range pristine.Place(a.Stamp()) {
		originals[placed.Path] = placed.Text
		if !a.HasCopy() {
			originals[placed.Path] = pristine.Files[placed.File] // rcf-lite stamps only the file's name
		}
	}
	return originals
}

// LostOriginal returns the file of the copy that held a document's original, if that is lost, or "".
func (a *Applied) LostOriginal(document string) string {
	c := a.Copy()
	for _, entry := range a.Definition.Contributions {
		id, ok := entry.Kind.ParseID(entry.ID)
		if ok && c != nil && c.Inventory != nil && entry.Kind.Path(id.Stamp(a.Stamp()).String()) == document && c.original[entry.File()] == nil {
			return CopyPath(a.Slug) + "/" + entry.File()
		}
	}
	return ""
}

// Likeness compares the blueprint as it was applied with the one that has this inventory.
func (a *Applied) Likeness(inventory *blueprint.Inventory) blueprint.Likeness {
	if a.Sidecar.Digest == inventory.Digest {
		return blueprint.Same
	}
	if c := a.Copy(); c != nil && c.Inventory != nil {
		return c.Inventory.Likeness(inventory)
	}
	return blueprint.Different
}
