package apply

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Removal asks for blueprints to be taken out.
type Removal struct {
	Slugs []string
	// Force removes edited files too, keeping a backup.
	Force bool
	// Flags are the override flags of blueprints that are left without a capability.
	Flags []string
}

// Remove removes blueprints and everything that they added.
func (d *Draft) Remove(removal Removal) error {
	if unsafe := d.before.Manifest.Unsafe(); unsafe != nil {
		return unsafe
	}
	gone := map[string]bool{}
	var edited error
	for _, slug := range removal.Slugs {
		applied, err := d.before.Lookup(slug)
		if err = cmp.Or(err, d.before.CheckRecorded(slug)); err != nil {
			return err
		}
		if d.after.Find(applied.Slug) == nil {
			continue // named twice
		}
		for _, entry := range applied.Contributions {
			gone[entry.ID] = true
			withIDs(gone, d.before.Documents()[entry.Path])
		}
		edits, err := d.takeOut(applied)
		if err != nil {
			return err
		}
		if edits.Paths != nil && !removal.Force {
			edited = edits
		}
	}
	d.dropDeadPins()
	if err := d.settleDependants(removal.Flags); err != nil {
		return err
	}
	if err := d.checkCitations(gone, func(project.Citation) bool { return false }); err != nil {
		return err
	}
	// Edits come last, so that nobody is told to use --force where it would not be enough.
	return edited
}

func (d *Draft) takeOut(applied *project.Applied) (*EditedError, error) {
	pristine := d.before.Pristine(applied)
	edits := &EditedError{Slug: applied.Slug, Unverified: pristine == nil}
	originals := applied.Originals(pristine)
	for _, entry := range applied.Contributions {
		if doc := d.before.Documents()[entry.Path]; doc != nil && (originals[entry.Path] == nil || !jsondoc.Equal(doc.Text, originals[entry.Path])) {
			edits.add(applied, doc)
		}
		d.delete(entry.Path)
		d.backUp[entry.Path] = applied.Copy() != nil && applied.Copy().Inventory == nil
	}
	if folder := project.CopyPath(applied.Slug); applied.HasCopy() {
		c, err := d.openCopy(applied, folder)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(c.Present)) {
			if holdsEdit(c, name) && !c.IsStray(name) {
				edits.Paths = append(edits.Paths, folder+"/"+name)
			}
			d.delete(folder + "/" + name)
			d.backUp[folder+"/"+name] = c.Likeness(name) != blueprint.Same
		}
	}
	for _, path := range edits.Paths {
		d.backUp[path] = true
	}
	d.delete(project.SidecarPath(applied.Slug))
	d.deleteReports(applied.Slug)
	d.plan.Prune = append(d.plan.Prune, project.BlueprintsFolder)
	for _, folder := range applied.Sidecar.CreatedFolders {
		if project.IsDocumentFolder(folder) {
			d.plan.Prune = append(d.plan.Prune, folder)
		}
	}

	d.after.Applied = slices.DeleteFunc(d.after.Applied, func(a *project.Applied) bool { return a.Slug == applied.Slug })
	d.after.Manifest.Blueprints = slices.DeleteFunc(d.after.Manifest.Blueprints, func(r project.Record) bool { return r.Slug == applied.Slug })
	d.withdrawClaims(applied.Slug)
	d.plan.Outcomes = append(d.plan.Outcomes, Outcome{Slug: applied.Slug, Action: Removed, Version: applied.Version, Count: len(applied.Contributions)})
	return edits, nil
}

func (d *Draft) deleteReports(slug string) {
	folder := project.ReportsPath(slug)
	reports, err := fs.ReadDir(d.before.Files, folder)
	if err != nil {
		return
	}
	for _, report := range reports {
		if !report.IsDir() {
			d.delete(folder + "/" + report.Name())
		}
	}
	d.plan.Prune = append(d.plan.Prune, folder)
}
