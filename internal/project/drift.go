package project

import (
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// A State is a way in which a file is not as its blueprint has it.
type State string

// The states. A file can be outdated as well as any of the others.
const (
	Edited  State = "edited"
	Missing State = "missing"
	// Unverified files have no original to be compared with.
	Unverified State = "unverified"
	// Outdated documents are changed, added or dropped by a newer version.
	Outdated State = "outdated"
)

// A Drift is one such file.
type Drift struct {
	Path  string `json:"path"`
	ID    string `json:"id,omitzero"`
	State State  `json:"state"`
	// From is the text as it was applied, and To the project's or the newer version's. Nil is no file.
	From []byte `json:"-"`
	To   []byte `json:"-"`
}

// Diff returns the change as a unified diff. A document's layout makes no difference to it.
func (d Drift) Diff() string {
	text := func(data []byte) string {
		if d.ID != "" && jsondoc.Raw(data).IsValid() {
			data = jsondoc.Format(jsondoc.Raw(data))
		}
		return string(data)
	}
	label := func(side string, data []byte) string {
		if data == nil {
			return "/dev/null"
		}
		return side + d.Path
	}
	return udiff.Unified(label("a/", d.From), label("b/", d.To), text(d.From), text(d.To))
}

// Drift compares an applied blueprint's files with their originals. Layout, key order and line ends make no difference.
func (p *Project) Drift(a *Applied) []Drift {
	pristine := p.Pristine(a)
	originals := a.Originals(pristine)
	drifts := make([]Drift, len(a.Contributions))
	blueprint.InParallel(len(drifts), func(i int) {
		entry := a.Contributions[i]
		switch text, original := p.text(entry.Path), originals[entry.Path]; {
		case text == nil:
			drifts[i] = Drift{entry.Path, entry.ID, Missing, original, nil}
		case original == nil:
			drifts[i] = Drift{entry.Path, entry.ID, Unverified, text, text}
		case !jsondoc.Equal(text, original):
			drifts[i] = Drift{entry.Path, entry.ID, Edited, original, text}
		}
	})
	drifts = slices.DeleteFunc(drifts, func(d Drift) bool { return d.State == "" })
	if a.HasCopy() && (pristine == nil || pristine.Name != CopyPath(a.Slug)) {
		drifts = append(drifts, p.copyDrift(a, pristine)...)
	}
	return drifts
}

// copyDrift names the files at fault in a copy that no longer has its digest.
func (p *Project) copyDrift(a *Applied, pristine *blueprint.Blueprint) []Drift {
	folder := CopyPath(a.Slug)
	present, _ := p.ReadFolder(folder)
	switch {
	case len(present) == 0:
		return []Drift{{Path: folder, State: Missing}}
	case pristine == nil:
		return []Drift{{Path: folder, State: Edited}}
	}
	names := maps.Clone(present)
	maps.Copy(names, pristine.Files)
	var drifts []Drift
	for _, name := range slices.Sorted(maps.Keys(names)) {
		drift := Drift{Path: folder + "/" + name, State: Edited, From: pristine.Files[name], To: present[name]}
		if drift.To == nil {
			drift.State = Missing
		}
		if drift.From == nil || drift.To == nil || !slices.Equal(jsondoc.Text(drift.From), jsondoc.Text(drift.To)) {
			drifts = append(drifts, drift)
		}
	}
	return drifts
}

// Pending lists the documents that a newer version changes, adds or drops.
func (p *Project) Pending(a *Applied, newer *blueprint.Blueprint) []Drift {
	originals := a.Originals(p.Pristine(a))
	from := func(path string) []byte {
		if originals == nil {
			return p.text(path)
		}
		return originals[path]
	}
	var drifts []Drift
	stays := map[string]bool{}
	for _, placed := range newer.Place(a.Stamp()) {
		if stays[placed.Path] = true; !jsondoc.Equal(from(placed.Path), placed.Text) {
			drifts = append(drifts, Drift{placed.Path, placed.ID, Outdated, from(placed.Path), placed.Text})
		}
	}
	for _, entry := range a.Contributions {
		if !stays[entry.Path] {
			drifts = append(drifts, Drift{entry.Path, entry.ID, Outdated, from(entry.Path), nil})
		}
	}
	if drifts == nil {
		// Only its probes, guide or parameters are new.
		drifts = []Drift{{Path: CopyPath(a.Slug), State: Outdated}}
	}
	return drifts
}

// IsUpdate reports whether a blueprint is a later version than the applied one, or has other content under the same version.
func (a *Applied) IsUpdate(bp *blueprint.Blueprint) bool {
	order := blueprint.CompareVersions(bp.Version, a.Version)
	return order > 0 || order == 0 && a.Sidecar.Digest != "" && bp.Files.Digest() != a.Sidecar.Digest
}
