package project

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// PrepareChecks starts to compile the schemas that every project needs, in the order of their use, and then any others.
func PrepareChecks(others ...string) {
	blueprint.Prepare("req", "us", "tac", "adr", "fbs", "prd", "tad", "bs")
	blueprint.Prepare(append([]string{"manifest"}, others...)...)
}

// Documents returns the tree's documents, by path from the root. Most commands do not need
// them, so the first call reads and checks them: make it while the project is locked.
func (p *Project) Documents() map[string]*blueprint.Document {
	if p.documents == nil {
		p.readDocuments()
	}
	return p.documents
}

// SortedDocuments lists the documents by path.
func (p *Project) SortedDocuments() []*blueprint.Document {
	return slices.SortedFunc(maps.Values(p.Documents()), func(a, b *blueprint.Document) int { return strings.Compare(a.Path, b.Path) })
}

type documentFile struct {
	kind blueprint.Kind
	path string
}

func (p *Project) listDocuments() []documentFile {
	var files []documentFile
	for _, kind := range blueprint.FolderKinds {
		entries, err := fs.ReadDir(p.Files, kind.Folder())
		p.noteUnreadable(kind.Folder(), err)
		for _, entry := range entries {
			if name := entry.Name(); strings.EqualFold(path.Ext(name), ".json") && name[0] != '.' && !entry.IsDir() {
				files = append(files, documentFile{kind, kind.Folder() + "/" + name})
			}
		}
	}
	for _, root := range p.Manifest.Roots() {
		files = append(files, documentFile{root.Kind, root.Path})
	}
	return files
}

func (p *Project) readDocuments() {
	files := p.listDocuments()
	docs, failures := make([]*blueprint.Document, len(files)), make([]error, len(files))
	blueprint.InParallel(len(files), func(i int) {
		var raw []byte
		if raw, failures[i] = jsondoc.ReadFile(p.Files, files[i].path); failures[i] == nil {
			docs[i] = blueprint.ParseDocument(files[i].kind, files[i].path, raw)
		}
	})
	p.documents = make(map[string]*blueprint.Document, len(docs))
	for i, doc := range docs {
		p.noteUnreadable(files[i].path, failures[i])
		if doc != nil {
			p.documents[doc.Path] = doc
		}
	}
	for _, root := range p.Manifest.Roots() {
		if doc := p.documents[root.Path]; doc != nil {
			doc.ID = root.ID
		}
	}
}

// text returns a document as it is on disk, unchecked, or nil if it cannot be read.
func (p *Project) text(file string) []byte {
	if !isDocumentPath(file) {
		return nil
	}
	raw, err := jsondoc.ReadFile(p.Files, file)
	if err != nil {
		return nil
	}
	return append([]byte{}, jsondoc.Text(raw)...)
}
