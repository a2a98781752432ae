package apply

import (
	"maps"
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// Restore puts the copies of applied blueprints back as they were applied. Edited and added files go into a backup.
// Spare holds, by slug, other copies of the blueprints to look for originals in.
func (d *Draft) Restore(slugs []string, spare map[string]blueprint.Files) error {
	chosen, err := d.before.Choose(slugs)
	for _, applied := range chosen {
		if !applied.HasCopy() {
			d.note("%s has no copy, because rcf-lite applied it; add it again from its source to get one", applied.Slug)
			continue
		}
		applied.Copy().Recover(spare[applied.Slug])
		if err := d.restore(applied); err != nil {
			return err
		}
	}
	return err
}

func (d *Draft) restore(applied *project.Applied) error {
	folder, c := project.CopyPath(applied.Slug), applied.Copy()
	if _, err := d.openCopy(applied, folder); err != nil {
		return err
	}
	if err := applied.SidecarFaults.Err(); err != nil {
		return err
	}
	original, lost := c.Original()
	refusal := &LostError{Slug: applied.Slug, Paths: []string{folder}}
	if c.Inventory == nil {
		return refusal
	}
	outcome := Outcome{Slug: applied.Slug, Action: Unchanged, Version: applied.Version, Count: len(applied.Contributions)}
	for _, name := range slices.Sorted(maps.Keys(c.Present)) {
		if c.IsAdded(name) && !c.IsStray(name) {
			d.deleteFromCopy(folder, name)
			d.backUp[folder+"/"+name], outcome.Action = true, Restored
			d.note("%s/%s is not one of the blueprint's files, so it is moved to the backup", folder, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(original)) {
		if !c.IsIntact(name) {
			d.putInCopy(c, folder, name, original[name])
			d.backUp[folder+"/"+name], outcome.Action, outcome.Restored = true, Restored, append(outcome.Restored, folder+"/"+name)
		}
	}
	refusal.Paths = nil
	for _, name := range lost {
		refusal.Paths = append(refusal.Paths, folder+"/"+name)
		d.Warn(diag.Fault{File: folder + "/" + name, Message: "could not be restored", Fix: "the next update replaces it", Warning: true})
	}
	isLost := func(change project.Drift) bool {
		return change.Path == folder || slices.Contains(refusal.Paths, change.Path)
	}
	if lost != nil && (outcome.Action == Unchanged || slices.ContainsFunc(applied.ProbeChanges(), isLost)) {
		return refusal
	}
	if applied.Sidecar.Inventory != c.Inventory {
		sidecar := applied.Sidecar
		sidecar.Inventory, outcome.Action = c.Inventory, Restored
		d.files[project.SidecarPath(applied.Slug)] = sidecar.Encode()
	}
	d.plan.Outcomes = append(d.plan.Outcomes, outcome)
	// The restored blueprint.json may differ from the one that was read.
	restored := *applied
	definition, _, _ := blueprint.ParseDefinition(original[blueprint.DefinitionFile])
	restored.Basis, restored.Definition = project.OwnCopy, &definition
	d.record(&restored)
	return nil
}
