package apply

import (
	"maps"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/apply/merge"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A placement puts the arriving blueprints' documents in the tree, around the project's edits.
type placement struct {
	*Draft
	request Request
	owners  map[string]string
	// lowerCase maps each document's path in lower case to its real one.
	lowerCase map[string]string

	inTheWay           diag.Faults
	contested, clashes []merge.Clash
	// withdrawn holds the ids that the blueprints no longer define, and kept the paths of those that stay because they are edited.
	withdrawn, kept map[string]bool
}

func (d *Draft) placeDocuments(arrivals []*arrival, request Request) error {
	p := placement{Draft: d, request: request, owners: d.before.Owners(), lowerCase: map[string]string{}, withdrawn: map[string]bool{}, kept: map[string]bool{}}
	for path := range d.before.Documents() {
		p.lowerCase[strings.ToLower(path)] = path
	}
	staying := d.after.Owners()
	for _, in := range arrivals {
		originals := p.originals(in)
		p.drop(in, originals, staying)
		if err := p.place(in, originals); err != nil {
			return err
		}
	}
	switch err := request.Sides.Check(p.contested); {
	case p.inTheWay != nil:
		return p.inTheWay
	case err != nil:
		return err
	case p.clashes != nil:
		return &MergeError{p.clashes}
	}
	return p.checkWithdrawn()
}

// originals returns the blueprint's documents as they were applied, or nil if they cannot be known.
func (p *placement) originals(in *arrival) map[string][]byte {
	switch {
	case in.old == nil:
		return nil
	case !in.isNew:
		originals := map[string][]byte{}
		for _, contribution := range in.documents {
			originals[contribution.Path] = contribution.Document.Text
		}
		return originals
	case in.old.MayBorrowProbes() && in.Origin.Kind == project.FromShelf:
		return nil // the shelf's blueprint only shares its name with the one that rcf-lite applied
	}
	return in.old.Originals(p.before.Pristine(in.old))
}

func (p *placement) place(in *arrival, originals map[string][]byte) error {
	unmergeable := &EditedError{Slug: in.Slug, Unverified: originals == nil}
	isGuess := in.isNew && in.old.Copy() != nil && in.old.Copy().Inventory == nil
	for _, contribution := range in.documents {
		path, incoming := contribution.Path, contribution.Document
		current, original := p.before.Documents()[path], originals[path]
		switch {
		case p.owners[path] == "":
			p.placeNew(in, incoming)
		case current == nil:
			p.bring(in, incoming)
			in.outcome.Restored = append(in.outcome.Restored, path)
		case jsondoc.Equal(current.Text, incoming.Text), original != nil && jsondoc.Equal(original, incoming.Text):
			p.brought[path] = jsondoc.Equal(current.Text, incoming.Text)
		case original != nil && jsondoc.Equal(current.Text, original):
			p.bring(in, incoming)
			p.backUp[path] = isGuess
		case original != nil && current.IsObject():
			p.merge(in, original, current, incoming)
			p.backUp[path] = p.backUp[path] || isGuess
		case p.request.Force:
			p.bring(in, incoming)
			p.backUp[path] = true
			p.note("%s could not be merged, so the new version replaces it", path)
		default:
			unmergeable.add(in.old, current)
		}
		if current != nil && contribution.Claims() {
			p.noteRewritten(in, contribution, current)
		}
	}
	if unmergeable.Paths != nil {
		return unmergeable
	}
	return nil
}

func (p *placement) placeNew(in *arrival, doc *blueprint.Document) {
	switch occupant := p.lowerCase[doc.Path]; {
	case occupant == doc.Path && p.request.Force:
		p.backUp[doc.Path] = true
	case occupant != "":
		p.inTheWay = append(p.inTheWay, diag.Fault{
			File: occupant, Rule: "destination", Message: "is one of your documents, and " + in.Slug + " would overwrite it with " + doc.ID,
			Fix: "give the project's document another id, or use --namespace",
		})
	}
	p.bring(in, doc)
}

func (p *placement) bring(in *arrival, doc *blueprint.Document) {
	folder, sidecar := doc.Kind.Folder(), &p.after.Find(in.Slug).Sidecar
	isSeeded := p.plan.Created && doc.Kind != blueprint.CN
	if in.isNew && !isSeeded && !p.onDisk.MayExist(folder) && !slices.Contains(sidecar.CreatedFolders, folder) {
		sidecar.CreatedFolders = append(slices.Clone(sidecar.CreatedFolders), folder)
	}
	p.put(doc)
	p.brought[doc.Path] = true
}

func (p *placement) merge(in *arrival, original []byte, current, incoming *blueprint.Document) {
	merged := merge.Document(incoming.ID, incoming.Path, original, current.Text, incoming.Text, p.request.Sides)
	p.contested, p.clashes = append(p.contested, merged.Contested...), append(p.clashes, merged.Clashes...)
	p.backUp[incoming.Path] = merged.DroppedEdit
	in.outcome.Merged = append(in.outcome.Merged, incoming.Path)
	if !jsondoc.Equal(merged.Text, current.Text) {
		p.put(blueprint.ParseDocument(incoming.Kind, incoming.Path, jsondoc.Format(merged.Text)))
	}
}

// noteRewritten reports a change to a decision that conflicts with another.
func (p *placement) noteRewritten(in *arrival, contribution blueprint.Checked, current *blueprint.Document) {
	topic := p.after.Topic(contribution.Topic)
	if len(topic.Claims) < 2 && topic.Resolution == nil {
		return
	}
	was, now := current.Decision(), p.after.Documents()[contribution.Path].Decision()
	if was != now {
		p.note("%s %s rewrites %s, its decision on the contested topic %s; check that your resolution is still right",
			in.Slug, in.Version, contribution.ID, topic.Name)
	}
}

// drop deletes the documents that the blueprint no longer has, unless they are edited.
func (p *placement) drop(in *arrival, originals map[string][]byte, staying map[string]string) {
	if in.old == nil || !in.isNew {
		return
	}
	for _, entry := range in.old.Contributions {
		current := p.before.Documents()[entry.Path]
		withIDs(p.withdrawn, current)
		switch {
		case staying[entry.Path] != "" || current == nil:
		case originals[entry.Path] != nil && jsondoc.Equal(current.Text, originals[entry.Path]):
			p.delete(entry.Path)
			p.backUp[entry.Path] = in.old.Copy() != nil && in.old.Copy().Inventory == nil
		case originals == nil && p.request.Force:
			p.delete(entry.Path)
			p.backUp[entry.Path] = true
		default:
			p.kept[entry.Path] = true
			in.outcome.Kept = append(in.outcome.Kept, entry.Path)
		}
	}
}

// checkWithdrawn refuses while the project cites a document or criterion that the blueprints dropped.
func (p *placement) checkWithdrawn() error {
	if len(p.withdrawn) == 0 {
		return nil
	}
	defined, inKept := map[string]bool{}, map[string]bool{}
	for path, doc := range p.after.Documents() {
		if p.kept[path] {
			withIDs(inKept, doc)
		} else {
			withIDs(defined, doc)
		}
	}
	maps.DeleteFunc(p.withdrawn, func(id string, _ bool) bool { return defined[id] })
	return p.checkCitations(p.withdrawn, func(c project.Citation) bool { return p.brought[c.Path] || p.kept[c.Path] && inKept[c.ID] })
}
