package project

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// A State is a way in which a file differs from its blueprint's.
type State string

// The states. A file can be outdated as well as any of the others.
const (
	Edited  State = "edited"
	Missing State = "missing"
	// Added files are in the copy, but were not in the blueprint.
	Added State = "added"
	// Unverified files have no original to be compared with.
	Unverified State = "unverified"
	// Outdated files are changed, added or dropped by a newer version.
	Outdated State = "outdated"
)

// A Part is a file's role.
type Part string

// The parts.
const (
	// PartDocument is one of the project's documents, which it may edit.
	PartDocument Part = "document"
	// PartProbe is a file of the copy that the probes depend on: a probe, a helper or blueprint.json.
	PartProbe Part = "probe"
	// PartCopy is any other file of the copy.
	PartCopy Part = "copy"
)

// A Drift is a file that differs from its blueprint's.
type Drift struct {
	Path  string `json:"path"`
	ID    string `json:"id,omitzero"`
	State State  `json:"state"`
	Part  Part   `json:"part"`
	// From is the text as it was applied, and To the project's or the newer version's. Nil is no file.
	From []byte `json:"-"`
	To   []byte `json:"-"`
	// OriginalLost is set if there was a file, but From is not known.
	OriginalLost bool `json:"originalLost,omitzero"`
}

// Diff returns the change as a unified diff. JSON layout and line endings are left out of it.
func (d Drift) Diff() string {
	text := func(data []byte) string {
		if path.Ext(d.Path) == ".json" && jsondoc.Raw(jsondoc.Text(data)).IsValid() {
			return string(jsondoc.Format(jsondoc.Raw(jsondoc.Text(data))))
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	label := func(side string, data []byte) string {
		if data == nil {
			return "/dev/null"
		}
		return side + d.Path
	}
	from, to := text(d.From), text(d.To)
	switch {
	case d.OriginalLost && d.State != Outdated || bytes.Equal(d.From, d.To):
		return ""
	case strings.Contains(from+to, "\x00") || !utf8.ValidString(from+to) || len(from)+len(to) > 2*jsondoc.MaxSize:
		return "The file is binary, or too large to compare.\n"
	case from == to && d.From != nil && d.To != nil:
		return "Only the line endings differ.\n"
	}
	return udiff.Unified(label("a/", d.From), label("b/", d.To), from, to)
}

// AddedLines returns the lines that To has and From does not.
func (d Drift) AddedLines() string {
	from, to := string(jsondoc.Text(d.From)), string(jsondoc.Text(d.To))
	var added strings.Builder
	for _, edit := range udiff.Lines(from, to) {
		added.WriteString(edit.New)
	}
	return strings.TrimSpace(added.String())
}

// Drift compares an applied blueprint's files with their originals. Layout, key order and line endings do not count.
func (p *Project) Drift(a *Applied) []Drift {
	originals := a.Originals(p.Pristine(a))
	drifts := make([]Drift, len(a.Contributions))
	blueprint.InParallel(len(drifts), func(i int) {
		entry := a.Contributions[i]
		drift := Drift{Path: entry.Path, ID: entry.ID, Part: PartDocument, From: originals[entry.Path], To: p.text(entry.Path)}
		switch {
		case drift.To == nil:
			drift.State = Missing
		case drift.From == nil:
			drift.State, drift.OriginalLost = Unverified, true
		case !jsondoc.Equal(drift.To, drift.From):
			drift.State = Edited
		default:
			return
		}
		drifts[i] = drift
	})
	drifts = slices.DeleteFunc(drifts, func(d Drift) bool { return d.State == "" })
	for _, change := range a.CopyChanges() {
		change.OriginalLost = change.From == nil && change.State == Edited
		drifts = append(drifts, change)
	}
	return drifts
}

// Pending lists the files that a newer version changes, adds or drops: documents first, then the other files of the copy.
func (p *Project) Pending(a *Applied, newer *blueprint.Blueprint) []Drift {
	a.Copy().Recover(newer.Files)
	pristine := p.Pristine(a)
	originals := a.Originals(pristine)
	var drifts []Drift
	compare := func(path, id string, text []byte) {
		from := originals[path]
		if from == nil {
			from = p.text(path)
		}
		if text == nil || !jsondoc.Equal(from, text) {
			drifts = append(drifts, Drift{Path: path, ID: id, State: Outdated, Part: PartDocument, From: from, To: text})
		}
	}
	stays := map[string]bool{}
	for _, placed := range newer.Place(a.Stamp()) {
		stays[placed.Path] = true
		compare(placed.Path, placed.ID, placed.Text)
	}
	for _, entry := range a.Contributions {
		if !stays[entry.Path] {
			compare(entry.Path, entry.ID, nil)
		}
	}
	if pristine == nil {
		pristine = &blueprint.Blueprint{}
	}
	return append(drifts, a.pendingFiles(pristine, newer, drifts == nil)...)
}

func (a *Applied) pendingFiles(pristine, newer *blueprint.Blueprint, nothingElse bool) []Drift {
	isDocument := map[string]bool{}
	for _, entry := range slices.Concat(pristine.Contributions, newer.Contributions) {
		isDocument[entry.File()] = true
	}
	var drifts []Drift
	var definition Drift
	for _, name := range union(pristine.Files, newer.Files) {
		drift := Drift{Path: CopyPath(a.Slug) + "/" + name, State: Outdated, Part: PartProbe, From: pristine.Files[name], To: newer.Files[name]}
		if blueprint.IsPage(name) || blueprint.IsChangelog(name) {
			drift.Part = PartCopy
		}
		switch {
		case name == blueprint.DefinitionFile:
			definition = drift
		case !isDocument[name] && !blueprint.IsLitter(name) && a.isChanged(name, drift.From, drift.To):
			drifts = append(drifts, drift)
		}
	}
	// A new version number or list of documents goes without saying.
	if nothingElse && drifts == nil || !jsondoc.Equal(settings(definition.From), settings(definition.To)) {
		drifts = slices.Insert(drifts, 0, definition)
	}
	return drifts
}

func (a *Applied) isChanged(name string, from, to []byte) bool {
	if c := a.Copy(); c != nil && c.Inventory != nil && blueprint.IsPage(name) {
		return c.Inventory.Compare(name, to) != blueprint.Same // the copy's page may be reformatted
	}
	return !blueprint.SameContent(name, from, to) || path.Ext(name) != ".json" && bytes.Contains(from, []byte("\r\n")) != bytes.Contains(to, []byte("\r\n"))
}

func settings(definition []byte) jsondoc.Raw {
	object, _ := jsondoc.AsObject(definition)
	for _, key := range []string{"version", "updatedAt", "contributions"} {
		object.Delete(key)
	}
	return jsondoc.Compact(object)
}

// IsUpdate reports whether a blueprint is a later version than the applied one, or has other content under the same version.
func (a *Applied) IsUpdate(bp *blueprint.Blueprint) bool {
	if order := blueprint.CompareVersions(bp.Version, a.Version); order != 0 {
		return order > 0
	}
	return a.Sidecar.Digest != "" && bp.Files.Digest() != a.Sidecar.Digest && a.Likeness(bp.Files.Inventory()) == blueprint.Different
}
