package repair

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

func (r *repairer) exists(name string) bool {
	_, err := fs.Lstat(r.Files, name)
	return err == nil
}

func (r *repairer) hasAny(documents []blueprint.Contribution) bool {
	return slices.ContainsFunc(documents, func(c blueprint.Contribution) bool { return r.exists(c.Path) })
}

// refuse keeps the first problem of each blueprint, since the others follow from it.
func (r *repairer) refuse(broken Broken) {
	if !slices.ContainsFunc(r.undecided.Broken, func(other Broken) bool { return other.Slug == broken.Slug }) {
		broken.Paths = slices.DeleteFunc([]string{project.SidecarPath(broken.Slug), project.CopyPath(broken.Slug)}, func(name string) bool { return !r.exists(name) })
		r.undecided.Broken = append(r.undecided.Broken, broken)
	}
}

// rebuildRecords changes p's manifest to list the blueprints whose files are in the project.
func (r *repairer) rebuildRecords(p *project.Project) {
	var records, restored []project.Record
	changed := func(action string, record project.Record) {
		r.plan.Records = append(r.plan.Records, RecordChange{record.Slug, action, record.Version})
	}
	for _, applied := range p.Applied {
		isRepeat := p.Find(applied.Slug) != applied
		isGone := applied.HasCopy() && !r.exists(project.SidecarPath(applied.Slug)) && !r.exists(project.CopyPath(applied.Slug)+"/"+blueprint.DefinitionFile)
		switch {
		case isRepeat && !applied.HasCopy() && !equal(jsondoc.Compact(applied.Record), jsondoc.Compact(p.Find(applied.Slug).Record)):
			r.undecided.Broken = append(r.undecided.Broken, Broken{Slug: applied.Slug, Problem: "the manifest has two different records of it; delete the wrong one"})
		case isRepeat:
			r.note("the manifest listed %s twice", applied.Slug)
		case isGone && !r.hasAny(applied.Contributions):
			changed("dropped", applied.Record)
		default:
			record := r.recheck(p, applied)
			if !equal(jsondoc.Compact(record), jsondoc.Compact(applied.Record)) {
				changed("rebuilt", record)
			}
			records = append(records, record)
		}
	}
	for _, slug := range project.StoredSlugs(r.Files) {
		if p.Find(slug) == nil && p.CheckRecorded(slug) != nil {
			restored = append(restored, r.build(p, project.Record{Slug: slug}, false))
		}
	}
	slices.SortStableFunc(restored, func(a, b project.Record) int { return strings.Compare(a.AppliedAt, b.AppliedAt) })
	for _, record := range restored {
		changed("restored", record)
	}
	p.Manifest.Blueprints = slices.Concat(records, restored)
}

// recheck rebuilds a record from an unedited copy. It trusts an edited one only if the record is known to be wrong.
func (r *repairer) recheck(p *project.Project, applied *project.Applied) project.Record {
	isWrong := applied.Sidecar.Format > 0 && p.CheckRecorded(applied.Slug) != nil
	if isWrong || r.isHalfRemoved(applied.Slug) || applied.HasCopy() && applied.Sidecar.Format > 0 && len(applied.CopyChanges()) == 0 {
		return r.build(p, applied.Record, true)
	}
	return applied.Record
}

func (r *repairer) isHalfRemoved(slug string) bool {
	return slices.Contains(r.halfRemoved, diag.Field("blueprints["+slug+"]"))
}

// build fills in a record from a blueprint's sidecar and copy.
func (r *repairer) build(p *project.Project, record project.Record, wasListed bool) project.Record {
	stored := p.Stored(record.Slug)
	broken := func(problem string) project.Record {
		r.refuse(Broken{Slug: record.Slug, Problem: problem, Source: stored.Sidecar.Origin.String()})
		return record
	}
	bp, problem := loadCopy(stored)
	if problem != "" {
		return broken(problem)
	}
	if r.isHalfRemoved(record.Slug) && slices.ContainsFunc(stored.CopyChanges(), func(d project.Drift) bool { return d.State == project.Missing }) {
		return broken("one side removed it and the other changed it, so only the changed files are left")
	}
	record.Version, record.AppliedAt, record.Source = bp.Version, cmp.Or(stored.Sidecar.AppliedAt, record.AppliedAt), stored.Source
	record.LibraryPrefix = cmp.Or(bp.Library, record.LibraryPrefix)
	if record.Namespace = cmp.Or(stored.Sidecar.Namespace, record.Namespace); record.Namespace == "" && !wasListed {
		if record.Namespace, problem = r.findNamespace(p, bp); problem != "" {
			return broken(problem)
		}
	}
	record.Contributions = place(bp, cmp.Or(record.Namespace, record.Slug))
	switch {
	case len(record.Contributions) != len(bp.Contributions):
		return broken("some files of its copy are missing")
	case !wasListed && record.Contributions != nil && !r.hasAny(record.Contributions):
		return broken("none of its documents is in the project, so it may have been removed")
	}
	return record
}

func loadCopy(stored *project.Applied) (bp *blueprint.Blueprint, problem string) {
	switch {
	case stored.SidecarFaults.Err() != nil:
		return nil, "its sidecar cannot be read: " + stored.SidecarFaults[0].String()
	case stored.Sidecar.Slug == "":
		return nil, "its copy has no sidecar, so its answers are not known"
	case stored.Sidecar.Format == 0:
		return nil, "rcf-lite applied it and kept no copy, so its documents are not known"
	case stored.Basis != project.OwnCopy:
		return nil, "its copy is missing or cannot be read, so it may have been removed"
	}
	bp, err := stored.Load()
	if err != nil {
		return nil, "its copy cannot be read: " + err.Error()
	}
	if bp.Version != stored.Sidecar.Version {
		return nil, fmt.Sprintf("its sidecar is for %s, and its copy is %s", stored.Sidecar.Version, bp.Version)
	}
	return bp, ""
}

func place(bp *blueprint.Blueprint, namespace string) (contributions []blueprint.Contribution) {
	for _, placed := range bp.Place(namespace) {
		contributions = append(contributions, placed.Contribution)
	}
	return contributions
}

// findNamespace looks for a blueprint's documents when its sidecar names no namespace. Older sidecars never do.
// The answer is "" unless they are found under another name than the slug.
func (r *repairer) findNamespace(p *project.Project, bp *blueprint.Blueprint) (namespace, problem string) {
	ownNames := slices.DeleteFunc(place(bp, bp.Slug), func(c blueprint.Contribution) bool {
		return slices.ContainsFunc(bp.Contributions, func(entry blueprint.Contribution) bool { return entry.ID == c.ID })
	})
	if len(ownNames) == 0 || r.hasAny(ownNames) {
		return "", ""
	}
	owners, best, tried := p.Owners(), 0, project.StoredSlugs(r.Files)
	for _, doc := range p.SortedDocuments() {
		id, ok := doc.Kind.ParseID(doc.ID)
		if !ok || owners[doc.Path] != "" || !blueprint.IsKebab(id.Namespace) || slices.Contains(tried, id.Namespace) {
			continue
		}
		tried = append(tried, id.Namespace)
		switch score := likeness(p, bp, id.Namespace); {
		case score > best:
			namespace, problem, best = id.Namespace, "", score
		case score == best && score > 0:
			problem = fmt.Sprintf("its documents may be those under the namespace %s, or those under %s", namespace, id.Namespace)
		}
	}
	return namespace, problem
}

// likeness is 0 unless the project has all of a blueprint's documents under a namespace, and higher for each that is unedited.
func likeness(p *project.Project, bp *blueprint.Blueprint, namespace string) int {
	score := 1
	for _, placed := range bp.Place(namespace) {
		switch doc := p.Documents()[placed.Path]; {
		case doc == nil:
			return 0
		case jsondoc.Equal(doc.Text, placed.Text):
			score++
		}
	}
	return score
}

// dropDeadRulings takes a blueprint that the other side removed out of the resolutions, as remove would have.
// It leaves those that one of the project's ADRs won, since they may name a blueprint that is yet to be added.
func (r *repairer) dropDeadRulings(manifest *project.Manifest) {
	isGone := func(claim project.ClaimRef) bool {
		return !r.exists(blueprint.ADR.Path(claim.ADRID)) && !slices.ContainsFunc(manifest.Blueprints, func(record project.Record) bool { return record.Slug == claim.Slug })
	}
	var kept []project.Resolution
	for _, resolution := range manifest.Resolutions {
		isWinner := func(claim project.ClaimRef) bool { return claim.ADRID == resolution.ResolvedBy }
		if gone := slices.IndexFunc(resolution.Supersedes, isGone); gone >= 0 && slices.ContainsFunc(resolution.Supersedes, isWinner) {
			slug := resolution.Supersedes[gone].Slug
			resolution.Supersedes = slices.DeleteFunc(slices.Clone(resolution.Supersedes), isGone)
			if len(resolution.Supersedes) < 2 || !slices.ContainsFunc(resolution.Supersedes, isWinner) {
				r.note("the resolution of %s is dropped, because %s is no longer applied", resolution.Topic, slug)
				r.backUp[project.ManifestPath] = true
				continue
			}
		}
		kept = append(kept, resolution)
	}
	manifest.Resolutions = kept
}

// renumberRulings gives another id to the second of two resolutions that two branches made on one day.
func (r *repairer) renumberRulings(manifest *project.Manifest) {
	taken, kept := map[string]bool{}, map[string]bool{}
	for _, resolution := range manifest.Resolutions {
		taken[resolution.ID] = true
	}
	for i := range manifest.Resolutions {
		resolution := &manifest.Resolutions[i]
		if old := resolution.ID; kept[old] {
			for n := 1; taken[resolution.ID]; n++ {
				resolution.ID = fmt.Sprintf("%s%03d", strings.TrimRight(old, "0123456789"), n)
			}
			r.note("two resolutions had the id %s, so the one on %s is now %s", old, resolution.Topic, resolution.ID)
		}
		taken[resolution.ID], kept[resolution.ID] = true, true
	}
}
