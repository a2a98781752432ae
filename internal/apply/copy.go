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
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/project"
)

// keepCopy makes rcf/blueprints/<slug>/ hold the arriving blueprint. Stray files stay, unless they are in the way.
func (d *Draft) keepCopy(in *arrival, force bool) error {
	folder := project.CopyPath(in.Slug)
	old, err := d.openCopy(in.old, folder)
	if err != nil {
		return err
	}
	if in.old.Copy() == nil && !force {
		for _, name := range slices.Sorted(maps.Keys(old.Present)) {
			if !in.leavesAlone(old, name) {
				return diag.Faults{{File: folder, Rule: "destination", Message: "already has files, and rcf needs it for its copy of " + in.Slug, Fix: "move them elsewhere"}}
			}
		}
	}
	if old.Inventory == nil && in.old.Copy() != nil && len(old.Present) > 0 {
		d.note("%s could not be checked against its sidecar, so it was used as it is for the merge", folder)
	}
	var edited []string
	for _, name := range slices.Sorted(maps.Keys(old.Present)) {
		if in.leavesAlone(old, name) || blueprint.SameContent(name, old.Present[name], in.Files[name]) {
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
	d.writeCopy(in, old, force)
	return nil
}

// leavesAlone reports whether a file in the copy's folder stays as the project has it: one that the blueprint
// has no use for, or a change that a waiver keeps and that the arriving version does not touch.
func (in *arrival) leavesAlone(old *project.Copy, name string) bool {
	isForeign := in.Files[name] == nil
	switch {
	case in.old != nil && !in.old.HasCopy():
		return isForeign && !project.AffectsProbes(name)
	case old.Inventory == nil || old.IsIntact(name):
		return false
	case old.IsAdded(name):
		return isForeign && (old.IsStray(name) || old.Waived(name))
	}
	return name != blueprint.DefinitionFile && old.Inventory.Compare(name, in.Files[name]) == blueprint.Same && old.Waived(name)
}

func (d *Draft) writeCopy(in *arrival, old *project.Copy, force bool) {
	folder := project.CopyPath(in.Slug)
	for _, name := range slices.Sorted(maps.Keys(in.Files)) {
		present := old.Present[name]
		isCurrent := !in.isNew && !force && (old.IsIntact(name) && blueprint.IsPage(name) || blueprint.SameContent(name, present, in.Files[name]))
		if isCurrent || in.leavesAlone(old, name) || present != nil && bytes.Equal(present, in.Files[name]) || !in.isNew && present == nil && blueprint.IsLitter(name) {
			continue
		}
		d.putInCopy(old, folder, name, in.Files[name])
		if !in.isNew && !old.IsIntact(name) {
			in.outcome.Restored = append(in.outcome.Restored, folder+"/"+name)
		}
	}
	if in.isNew {
		d.warnOfIgnored(folder, in.Files)
	}
}

// warnOfIgnored names the side files that a clone will not get. Most blueprints have none, and do not wait for git.
func (d *Draft) warnOfIgnored(folder string, files blueprint.Files) {
	var sideFiles []string
	for name := range files {
		isUsual := strings.HasPrefix(name, "contributions/") && slices.Contains([]string{".json", ".txtar", ".jq"}, path.Ext(name)) ||
			name == blueprint.DefinitionFile || path.Dir(name) == "." && blueprint.IsPage(name)
		if !isUsual && !blueprint.IsLitter(name) {
			sideFiles = append(sideFiles, folder+"/"+name)
		}
	}
	slices.Sort(sideFiles)
	for _, file := range source.Ignored(d.before.Root, sideFiles) {
		d.Warn(diag.Fault{File: file, Message: "is ignored by git, so a clone will not have it", Fix: "commit it with git add --force", Warning: true})
	}
}

// holdsEdit reports whether replacing a present file needs --force. Other changed files only get a backup.
func holdsEdit(c *project.Copy, name string) bool {
	return c.Inventory != nil && c.Likeness(name) == blueprint.Different && !blueprint.IsLitter(name)
}

// openCopy returns an applied blueprint's copy, or whatever is in the folder that the copy would go in.
func (d *Draft) openCopy(applied *project.Applied, folder string) (*project.Copy, error) {
	if !d.onDisk.MayExist(folder) {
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
