package repair

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/project"
)

// splitConflicts returns each side's text of a file with conflict markers.
// Base is nil unless every conflict is in the diff3 style.
func splitConflicts(name string, text []byte) (source.Stages, error) {
	var sides source.Stages
	// marker is the last one seen, and size the length of the first: git makes nested markers longer.
	marker, size, opened, hasBase := byte('>'), 0, 0, true
	for i, line := range slices.Collect(bytes.Lines(text)) {
		run := len(line) - len(bytes.TrimLeft(line, string(line[:1])))
		if size == 0 && line[0] == '<' && run >= len("<<<<<<<") {
			size = run
		}
		if run != size || !bytes.ContainsAny(line[:1], "<|=>") {
			sides.Ours, sides.Base, sides.Theirs = keep(sides.Ours, line, marker, '<'), keep(sides.Base, line, marker, '|'), keep(sides.Theirs, line, marker, '=')
			continue
		}
		step := string([]byte{marker, line[0]})
		if !slices.Contains([]string{"><", "<|", "<=", "|=", "=>"}, step) {
			return sides, brokenMarkers(name, i+1, "this conflict marker is out of order")
		}
		if marker, hasBase = line[0], hasBase && step != "<="; marker == '<' {
			opened = i + 1
		}
	}
	if marker != '>' {
		return sides, brokenMarkers(name, opened, "this conflict has no end")
	}
	if !hasBase {
		sides.Base = nil
	}
	return sides, nil
}

// keep adds a line to a side if it is outside any conflict, or after that side's marker.
func keep(side, line []byte, marker, own byte) []byte {
	if marker == '>' || marker == own {
		return append(side, line...)
	}
	return side
}

func brokenMarkers(name string, line int, message string) error {
	return diag.Faults{{File: name, Line: line, Column: 1, Rule: diag.RuleSyntax, Message: message, Fix: "bring the markers back with `git checkout --merge " + name + "`"}}
}

// parseSides returns the sides as plain text. A base that is not JSON is dropped: the zdiff3 style gives such bases.
func parseSides(name string, sides source.Stages) (source.Stages, diag.Faults) {
	ours, oursFaults := jsondoc.Parse(name+" (our side of the conflict)", sides.Ours)
	theirs, theirsFaults := jsondoc.Parse(name+" (their side of the conflict)", sides.Theirs)
	base, baseFaults := jsondoc.Parse(name, sides.Base)
	if baseFaults != nil {
		base.Text = nil
	}
	return source.Stages{Base: base.Text, Ours: ours.Text, Theirs: theirs.Text}, append(oursFaults, theirsFaults...)
}

// findSides returns the two versions to merge, if a file has any, and the side that wins a clash.
func (r *repairer) findSides(name string, raw []byte) (sides source.Stages, prefer Side, err error) {
	staged, faults := parseSides(name, r.Unmerged[name])
	isStaged := faults == nil
	if !source.HasConflictMarkers(raw) {
		// After git checkout --ours or --theirs, git still has what that dropped.
		switch text := jsondoc.Text(raw); {
		case isStaged && jsondoc.Equal(text, staged.Ours):
			return staged, Ours, nil
		case isStaged && jsondoc.Equal(text, staged.Theirs):
			return staged, Theirs, nil
		case isStaged && !jsondoc.Raw(text).IsValid():
			return r.startOver(name, staged), r.Prefer, nil
		case name == project.ManifestPath:
			return r.findLostSide(text), Ours, nil
		}
		return sides, "", nil
	}
	// The markers come first, since the user may have settled some of the conflicts.
	if sides, err = splitConflicts(name, jsondoc.Text(raw)); err != nil {
		return sides, "", err
	}
	switch sides, faults = parseSides(name, sides); {
	case faults != nil && isStaged:
		return r.startOver(name, staged), r.Prefer, nil
	case isStaged:
		sides.Base = staged.Base
	}
	return sides, r.Prefer, faults.Err()
}

// startOver drops what a line-by-line merge, or a person's first try, made of a file.
func (r *repairer) startOver(name string, staged source.Stages) source.Stages {
	r.backUp[name] = true
	r.note("%s is not valid JSON even without conflict markers, so it is merged again from git's two versions", name)
	return staged
}

// findLostSide looks for the merge that dropped a blueprint's record, since it dropped the rest of that side too.
// It returns the manifest as Ours and that side as Theirs, or nothing.
func (r *repairer) findLostSide(manifest []byte) (sides source.Stages) {
	p, err := r.read()
	if err != nil {
		return sides
	}
	unrecorded, ok := errors.AsType[*project.UnrecordedError](p.CheckRecorded())
	if !ok {
		return sides
	}
	hasLostRecord := func(text []byte) bool {
		var side project.Manifest
		jsondoc.Doc{Text: text}.Decode(&side)
		return slices.ContainsFunc(side.Blueprints, func(record project.Record) bool {
			return slices.ContainsFunc(unrecorded.Blueprints, func(lost project.Unrecorded) bool {
				return lost.Slug == record.Slug && p.Stored(lost.Slug).Sidecar.AppliedAt == record.AppliedAt
			})
		})
	}
	for merge := range r.PastMerges {
		merge, faults := parseSides(project.ManifestPath, merge)
		if faults != nil || hasLostRecord(merge.Base) || hasLostRecord(merge.Ours) == hasLostRecord(merge.Theirs) {
			continue
		}
		if hasLostRecord(merge.Ours) {
			merge.Theirs = merge.Ours
		}
		return source.Stages{Base: merge.Base, Ours: manifest, Theirs: merge.Theirs}
	}
	return sides
}

func (r *repairer) mergeFile(name string) error {
	raw, err := jsondoc.ReadFile(r.Files, name)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	if len(raw) > jsondoc.MaxSize {
		return diag.Faults{jsondoc.TooLarge(name)}
	}
	sides, prefer, err := r.findSides(name, raw)
	if err != nil || sides.Ours == nil {
		return err
	}
	if slug, isSidecar := strings.CutSuffix(strings.TrimPrefix(name, project.BlueprintsFolder+"/"), ".applied.json"); isSidecar && !r.agreeOnVersion(slug, &sides) {
		return nil
	}
	m := merger{file: name, prefer: prefer}
	merged := m.value("", "", sides.Base, sides.Ours, sides.Theirs)
	for _, clash := range m.clashes {
		switch {
		case name == project.ManifestPath && r.isRebuilt(clash.Field):
			if clash.Ours == nil || clash.Theirs == nil {
				r.halfRemoved = append(r.halfRemoved, clash.Field)
			}
		case prefer == "":
			r.undecided.Clashes = append(r.undecided.Clashes, clash)
		default:
			r.backUp[name] = true
			r.note("both sides changed %s in %s; %s is kept", clash.Field.Path(), name, prefer)
		}
	}
	if !jsondoc.Equal(merged, jsondoc.Text(raw)) {
		r.write(name, jsondoc.Format(merged))
		r.plan.Merged = append(r.plan.Merged, name)
	}
	return nil
}

// isRebuilt reports whether a field of the manifest is in a record that will come from a copy anyway.
func (r *repairer) isRebuilt(field diag.Field) bool {
	rest, isRecord := strings.CutPrefix(string(field), "blueprints[")
	slug, _, _ := strings.Cut(rest, "]")
	return isRecord && r.exists(project.CopyPath(slug))
}

// versionKeys are the keys of a sidecar that describe the copy.
var versionKeys = []string{"version", "appliedAt", "origin", "digest", "inventory"}

// agreeOnVersion makes both sides of a sidecar describe the copy that is in the project. It fails if neither does.
func (r *repairer) agreeOnVersion(slug string, sides *source.Stages) bool {
	base, _ := jsondoc.AsObject(sides.Base)
	ours, _ := jsondoc.AsObject(sides.Ours)
	theirs, _ := jsondoc.AsObject(sides.Theirs)
	digest := func(sidecar jsondoc.Object) string { return text(sidecar, "digest") }
	if digest(ours) == digest(theirs) || base != nil && (digest(base) == digest(ours) || digest(base) == digest(theirs)) {
		return true
	}
	var present blueprint.Files
	if folder := project.CopyPath(slug); r.exists(folder) {
		present, _ = (&project.Project{Files: r.Files}).ReadFolder(folder)
	}
	from, to := &ours, &theirs
	if present.Digest() == digest(theirs) {
		from, to = to, from
	} else if present.Digest() != digest(ours) {
		r.refuse(Broken{Slug: slug, Diverged: true, Problem: "the two sides have different versions of it, " + text(ours, "version") + " and " + text(theirs, "version")})
		return false
	}
	for _, key := range versionKeys {
		if value := from.Get(key); value != nil {
			to.Set(key, value)
		}
	}
	sides.Ours, sides.Theirs = jsondoc.Compact(ours), jsondoc.Compact(theirs)
	return true
}

func text(object jsondoc.Object, key string) string {
	value, _ := jsondoc.AsString(object.Get(key))
	return value
}
