package apply

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// keepCopy makes rcf/blueprints/<slug>/ hold the arriving blueprint. Stray files stay, unless they are in the way.
func (d *Draft) keepCopy(in *arrival, force bool) error {
	folder := project.CopyPath(in.Slug)
	old, err := d.openCopy(in.old, folder)
	if err != nil {
		return err
	}
	if len(old.Present) > 0 && in.old.Copy() == nil && !force {
		return diag.Faults{{File: folder, Rule: "destination", Message: "already has files, and rcf needs it for its copy of " + in.Slug, Fix: "move them elsewhere"}}
	}
	if old.Inventory == nil && in.old.Copy() != nil && len(old.Present) > 0 {
		d.note("%s could not be checked against its sidecar, so it was used as it is for the merge", folder)
	}
	var edited []string
	for _, name := range slices.Sorted(maps.Keys(old.Present)) {
		if old.IsStray(name) && in.Files[name] == nil || blueprint.SameContent(name, old.Present[name], in.Files[name]) {
			continue
		}
		if holdsEdit(old, name) {
			edited = append(edited, folder+"/"+name)
		}
		d.backUp[folder+"/"+name] = old.Likeness(name) != blueprint.Same
		if in.Files[name] == nil {
			d.deleteFromCopy(folder, name)
		}
	}
	if edited != nil && !force {
		return &EditedError{Slug: in.Slug, Paths: edited}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Files)) {
		present := old.Present[name]
		isCurrent := !in.isNew && !force && (old.IsIntact(name) && blueprint.IsPage(name) || blueprint.SameContent(name, present, in.Files[name]))
		if isCurrent || present != nil && bytes.Equal(present, in.Files[name]) || !in.isNew && present == nil && blueprint.IsLitter(name) {
			continue
		}
		d.putInCopy(old, folder, name, in.Files[name])
		if !in.isNew && !old.IsIntact(name) {
			in.outcome.Restored = append(in.outcome.Restored, folder+"/"+name)
		}
	}
	return nil
}

// holdsEdit reports whether replacing a present file needs --force. Other changed files only get a backup.
func holdsEdit(c *project.Copy, name string) bool {
	return c.Inventory != nil && c.Likeness(name) == blueprint.Different && !blueprint.IsLitter(name)
}

// openCopy returns an applied blueprint's copy, or whatever is in the folder that the copy would go in.
func (d *Draft) openCopy(applied *project.Applied, folder string) (*project.Copy, error) {
	if !d.hasFolder(folder) {
		return &project.Copy{}, nil
	}
	if err := d.confine(folder); err != nil {
		return nil, err
	}
	if c := applied.Copy(); c != nil {
		return c, c.Err
	}
	present, err := d.before.ReadFolder(folder)
	return &project.Copy{Present: present}, err
}

func (d *Draft) deleteFromCopy(folder, name string) {
	d.files[folder+"/"+name] = nil
	if !slices.Contains(d.plan.Prune, folder) {
		d.plan.Prune = append(d.plan.Prune, folder)
	}
}

// putInCopy writes a file byte for byte. A file may take the place of a folder, and a folder that of a file.
func (d *Draft) putInCopy(old *project.Copy, folder, name string, data []byte) {
	file := folder + "/" + name
	d.files[file], d.exact[file] = data, true
	if old.Present[name] != nil || len(old.Present) == 0 {
		return
	}
	displace := func(name string) {
		d.backUp[folder+"/"+name] = old.Likeness(name) != blueprint.Same
		d.deleteFromCopy(folder, name)
	}
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if old.Present[parent] != nil {
			displace(parent)
			d.vacant[file] = true
			return
		}
	}
	if info, err := fs.Lstat(d.before.Files, file); err == nil && info.IsDir() {
		_ = fs.WalkDir(d.before.Files, file, func(inside string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				displace(strings.TrimPrefix(inside, folder+"/"))
			}
			return nil
		})
		d.vacant[file] = true
	}
}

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
	original, lost := c.Original()
	refusal := &LostError{Slug: applied.Slug, Paths: []string{folder}}
	if c.Inventory == nil {
		return refusal
	}
	outcome := Outcome{Slug: applied.Slug, Action: Unchanged, Version: applied.Version, Count: len(applied.Contributions)}
	for _, name := range slices.Sorted(maps.Keys(c.Present)) {
		if c.IsAdded(name) && !c.IsStray(name) {
			d.deleteFromCopy(folder, name)
			d.backUp[folder+"/"+name], outcome.Action = true, Amended
			d.note("%s/%s is not one of the blueprint's files, so it is moved to the backup", folder, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(original)) {
		if !c.IsIntact(name) {
			d.putInCopy(c, folder, name, original[name])
			d.backUp[folder+"/"+name], outcome.Action, outcome.Restored = true, Amended, append(outcome.Restored, folder+"/"+name)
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
	if applied.Sidecar.Inventory != c.Inventory && applied.SidecarFaults.Err() == nil {
		sidecar := applied.Sidecar
		sidecar.Inventory, outcome.Action = c.Inventory, Amended
		d.files[project.SidecarPath(applied.Slug)] = sidecar.Encode()
	}
	outcome.Amended = []string{"its files"}
	d.plan.Outcomes = append(d.plan.Outcomes, outcome)
	// The restored blueprint.json may differ from the one that was read.
	restored := *applied
	definition, _, _ := blueprint.ParseDefinition(original[blueprint.DefinitionFile])
	restored.Basis, restored.Definition = project.OwnCopy, &definition
	d.record(&restored)
	return nil
}
