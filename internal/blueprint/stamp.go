package blueprint

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// A Placed contribution has the id, path and text that it takes in a project.
type Placed struct {
	Contribution
	// File is its path within the blueprint.
	File string
	Text []byte
}

// Place stamps the blueprint's bare ids with a namespace: in entries, in
// documents and in their references. It leaves out invalid entries.
func (b *Blueprint) Place(namespace string) []Placed {
	var placed []Placed
	stamped := map[string]string{}
	for _, entry := range b.Contributions {
		id, ok := entry.Kind.ParseID(entry.ID)
		file := contributionFile(entry.Path)
		if !ok || !slices.Contains(contributedKinds, entry.Kind) || Escapes(entry.Path) {
			continue
		}
		final := id.Stamp(namespace).String()
		if id.Namespace == "" {
			// Authors for rcf-lite, which stamps only file names, write the slug into the documents.
			stamped[entry.ID], stamped[id.Stamp(b.Slug).String()] = final, final
			stamped[id.Stamp(b.OwnSlug()).String()] = final
		}
		entry.ID, entry.Path, entry.TraceClause = final, entry.Kind.Path(final), ""
		if b.Files[file] != nil {
			placed = append(placed, Placed{entry, file, b.Files[file]})
		}
	}
	InParallel(len(placed), func(i int) { placed[i].Text = stampText(placed[i].Text, stamped) })
	return placed
}

func stampText(text []byte, stamped map[string]string) []byte {
	if len(stamped) == 0 && !mayHoldPrefixedVersion(text) {
		return text
	}
	return jsondoc.ReplaceStrings(text, func(pointer func() string, value []byte) string {
		if len(value) > 0 && bytes.ContainsAny(value[:1], "vV") && pointer() == "/version" {
			return CleanVersion(string(value))
		}
		return stamped[string(value)]
	})
}

func mayHoldPrefixedVersion(text []byte) bool {
	return bytes.Count(text, []byte(`"v`)) > bytes.Count(text, []byte(`"version"`)) || bytes.Contains(text, []byte(`"V`))
}

// A Checked contribution has been read as a document.
type Checked struct {
	Contribution
	Document *Document
}

// Documents checks blueprint.json and every contribution, and returns the
// documents that a project would get, with all faults and warnings.
func (b *Blueprint) Documents(namespace string) ([]Checked, diag.Faults) {
	faults := slices.Concat(Schema("blueprint").Check(b.definitionDoc), checkRules(b)).Under(b.Name)
	placed := b.Place(namespace)
	checked := make([]Checked, len(placed))
	InParallel(len(placed), func(i int) { checked[i] = Checked{placed[i].Contribution, b.check(placed[i])} })
	for _, contribution := range checked {
		faults = append(faults, contribution.Document.Faults...)
	}
	return checked, faults
}

func (b *Blueprint) check(placed Placed) *Document {
	source := b.Name + "/" + placed.File
	parsed, faults := jsondoc.ParseText(source, placed.Text)
	if faults != nil {
		// Stamping may have moved the column.
		if _, original := jsondoc.Parse(source, b.Files[placed.File]); original != nil {
			faults = original
		}
	}
	doc := newDocument(placed.Kind, placed.Path, parsed, faults)
	if _, wellFormed := placed.Kind.ParseID(doc.innerID); wellFormed && doc.innerID != placed.ID {
		doc.Faults = append(doc.Faults, diag.Fault{
			File: source, Field: diag.Field(placed.Kind.IDField()), Rule: "definition",
			Message: fmt.Sprintf("is %q, but %s lists this file as %q", doc.innerID, DefinitionFile, placed.ID), Fix: "make the two agree",
		})
	}
	return doc
}
