package apply

import (
	"maps"
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// keepCopy makes rcf/blueprints/<slug>/ hold the arriving blueprint and nothing else.
func (d *Draft) keepCopy(in *arrival, force bool) error {
	folder := project.CopyPath(in.Slug)
	present, err := d.readFolder(folder)
	if err != nil {
		return err
	}
	if len(present) > 0 && (in.old == nil || !in.old.HasCopy()) && !force {
		return diag.Faults{{File: folder, Rule: "destination", Message: "is where rcf keeps its copy of " + in.Slug + ", but holds other files", Fix: "move them elsewhere"}}
	}
	pristine := in.Files
	if in.isNewContent() {
		pristine = d.pristineFiles(in.old)
	}
	var edited []string
	for _, name := range editedFiles(present, pristine) {
		if !sameText(present[name], in.Files[name]) {
			edited, d.backUp[folder+"/"+name] = append(edited, folder+"/"+name), true
		}
	}
	if edited != nil && !force {
		return &EditedError{in.Slug, edited, pristine == nil}
	}
	for name := range present {
		if in.Files[name] == nil {
			d.files[folder+"/"+name], d.plan.Prune = nil, append(d.plan.Prune, folder)
		}
	}
	d.plan.Prune = slices.Compact(d.plan.Prune)
	for _, name := range slices.Sorted(maps.Keys(in.Files)) {
		if !sameText(present[name], in.Files[name]) {
			d.files[folder+"/"+name] = in.Files[name]
			if !in.isNewContent() {
				in.outcome.Restored = append(in.outcome.Restored, folder+"/"+name)
			}
		}
	}
	return nil
}

func (d *Draft) readFolder(folder string) (blueprint.Files, error) {
	if !d.hasFolder(folder) {
		return nil, nil
	}
	if err := d.confine(folder); err != nil {
		return nil, err
	}
	return d.before.ReadFolder(folder)
}

func (d *Draft) pristineFiles(applied *project.Applied) blueprint.Files {
	if applied != nil && applied.HasCopy() {
		if pristine := d.before.Pristine(applied); pristine != nil {
			return pristine.Files
		}
	}
	return nil
}

// editedFiles lists the files that are not as they were. One that is missing holds no edit.
func editedFiles(present, pristine blueprint.Files) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(present)), func(name string) bool { return sameText(present[name], pristine[name]) })
}
