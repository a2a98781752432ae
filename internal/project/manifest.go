package project

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// ManifestPath is the file that makes a folder a project.
const ManifestPath = "rcf/manifest.json"

// A Manifest is rcf/manifest.json. [Manifest.Encode] keeps whatever is not modelled here.
type Manifest struct {
	ProjectName string       `json:"projectName"`
	PRD         RootDocument `json:"prd"`
	TAD         RootDocument `json:"tad"`
	BS          RootDocument `json:"bs"`
	Blueprints  []Record     `json:"blueprints"`
	Resolutions []Resolution `json:"resolutions"`

	members jsondoc.Object
	// faults runs the schema, which commands that only look at the records can do without.
	faults     func() diag.Faults
	pathFaults diag.Faults
}

// A RootDocument is one of the three documents that a project has exactly one of.
type RootDocument struct {
	ID   string         `json:"id"`
	Path string         `json:"path"`
	Kind blueprint.Kind `json:"-"`
}

// A Record is an applied blueprint's entry in the manifest.
type Record struct {
	Slug          string                   `json:"slug"`
	Version       string                   `json:"version"`
	AppliedAt     string                   `json:"appliedAt"`
	Source        string                   `json:"source"`
	Namespace     string                   `json:"namespace,omitzero"`
	LibraryPrefix string                   `json:"libraryPrefix,omitzero"`
	Contributions []blueprint.Contribution `json:"contributions,omitempty"`

	stored jsondoc.Raw
}

// A Resolution settles a topic that several blueprints claim.
type Resolution struct {
	ID         string     `json:"id"`
	CreatedAt  string     `json:"createdAt"`
	Kind       string     `json:"kind"`
	Topic      string     `json:"topic"`
	ResolvedBy string     `json:"resolvedByAdrId"`
	Supersedes []ClaimRef `json:"supersedes"`
	Reason     string     `json:"reason,omitzero"`

	stored jsondoc.Raw
}

func parseManifest(raw []byte) (*Manifest, error) {
	doc, faults := jsondoc.ParseTidied(ManifestPath, raw, func(pointer, value string) string {
		section, _, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
		switch modelled := slices.Contains([]string{"version", "prd", "tad", "bs", "blueprints"}, section); {
		case modelled && path.Base(pointer) == "version":
			return blueprint.CleanVersion(value)
		case modelled && path.Base(pointer) == "path":
			return blueprint.CleanPath(value)
		}
		return value
	})
	if faults != nil {
		return nil, source.AdviseRepair(raw, faults)
	}
	manifest := &Manifest{}
	manifest.faults = sync.OnceValue(func() diag.Faults { return append(blueprint.Schema("manifest").Check(doc), manifest.pathFaults...) })
	var isObject bool
	if manifest.members, isObject = jsondoc.AsObject(doc.Text); !isObject {
		return nil, manifest.faults()
	}
	doc.Decode(manifest)
	records, _ := jsondoc.AsArray(manifest.members.Get("blueprints"))
	for i, stored := range records {
		manifest.Blueprints[i].stored = stored
		manifest.checkPaths(diag.Field("blueprints").Index(i), manifest.Blueprints[i])
	}
	resolutions, _ := jsondoc.AsArray(manifest.members.Get("resolutions"))
	for i, stored := range resolutions {
		manifest.Resolutions[i].stored = stored
	}
	for key, root := range map[diag.Field]RootDocument{"prd": manifest.PRD, "tad": manifest.TAD, "bs": manifest.BS} {
		if blueprint.Escapes(root.Path) {
			manifest.refusePath(key.Key("path"), "name a file inside rcf/")
		}
	}
	return manifest, nil
}

// RulePath marks a manifest path that leads where no document can be.
const RulePath = "path"

func (m *Manifest) checkPaths(field diag.Field, record Record) {
	for i, contribution := range record.Contributions {
		if contribution.Path != "" && !isDocumentPath(contribution.Path) {
			m.refusePath(field.Key("contributions").Index(i).Key("path"), "name a document, such as rcf/adrs/adr-001-my-blueprint.json")
		}
	}
}

func (m *Manifest) refusePath(field diag.Field, fix string) {
	m.pathFaults = append(m.pathFaults, diag.Fault{File: ManifestPath, Field: field, Rule: RulePath, Message: "points outside the project's document folders", Fix: fix})
}

func isDocumentPath(file string) bool {
	folder, name := path.Split(file)
	return IsDocumentFolder(strings.TrimSuffix(folder, "/")) && path.Ext(name) == ".json"
}

// IsDocumentFolder reports whether a path from the root is the folder of one kind of document.
func IsDocumentFolder(folder string) bool {
	return slices.ContainsFunc(blueprint.FolderKinds, func(kind blueprint.Kind) bool { return kind.Folder() == folder })
}

// Unsafe returns the faults that would make a rewrite of the manifest lose
// something, or lead a change to files that are not the project's.
func (m *Manifest) Unsafe() diag.Faults {
	var unsafe diag.Faults
	for _, fault := range m.faults() {
		field := string(fault.Field)
		inLists := strings.HasPrefix(field, "blueprints") || strings.HasPrefix(field, "resolutions")
		if fault.Rule == RulePath || field == "version" && fault.Rule == "const" ||
			inLists && (fault.Rule == "type" || strings.HasSuffix(field, ".slug") || strings.HasSuffix(field, ".path")) {
			unsafe = append(unsafe, fault)
		}
	}
	return unsafe
}

// Roots lists the PRD, TAD and build sequence, with paths from the project's root.
func (m *Manifest) Roots() []RootDocument {
	var roots []RootDocument
	for _, root := range []RootDocument{{m.PRD.ID, m.PRD.Path, blueprint.PRD}, {m.TAD.ID, m.TAD.Path, blueprint.TAD}, {m.BS.ID, m.BS.Path, blueprint.BS}} {
		if root.Path != "" && !blueprint.Escapes(root.Path) {
			root.Path = path.Join("rcf", root.Path)
			roots = append(roots, root)
		}
	}
	return roots
}

// Encode returns the manifest's text, with its keys in the order in which they were read.
func (m *Manifest) Encode() []byte {
	members := append(jsondoc.Object{}, m.members...)
	setList(&members, "blueprints", m.Blueprints, func(r Record) jsondoc.Raw { return r.stored })
	setList(&members, "resolutions", m.Resolutions, func(r Resolution) jsondoc.Raw { return r.stored })
	return jsondoc.Format(members)
}

// setList writes a list, or drops its key when the list has just been emptied.
func setList[T any](members *jsondoc.Object, key string, list []T, stored func(T) jsondoc.Raw) {
	if len(list) == 0 {
		if before, _ := jsondoc.AsArray(members.Get(key)); len(before) > 0 {
			members.Delete(key)
		}
		return
	}
	items := make([]jsondoc.Raw, len(list))
	for i, item := range list {
		items[i] = jsondoc.Update(stored(item), item)
	}
	members.Set(key, items)
}
