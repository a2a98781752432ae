package project

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// A Copy is the project's copy of an applied blueprint, compared with what the sidecar recorded.
type Copy struct {
	// Present holds the files as they are on disk.
	Present blueprint.Files
	// Inventory describes the files as they were applied. It is nil if that cannot be known.
	Inventory *blueprint.Inventory
	// Err is set if the folder could not be read.
	Err error

	project *Project
	applied *Applied
	// likeness compares each present file with the inventory.
	likeness map[string]blueprint.Likeness
	// original holds the files that are known to be as they were applied.
	original blueprint.Files
	searched bool
}

// Copy reads the project's copy of a blueprint, once. It returns nil if rcf-lite applied the blueprint.
func (a *Applied) Copy() *Copy {
	if a == nil || !a.HasCopy() || a.project == nil {
		return nil
	}
	if a.copy == nil {
		a.copy = &Copy{project: a.project, applied: a, original: blueprint.Files{}}
		a.copy.read()
	}
	return a.copy
}

// CopyChanges lists the files of a blueprint's copy that are edited, missing or added. Layout and line
// endings do not count. If the files cannot be told apart, it returns the folder as [Unverified].
func (a *Applied) CopyChanges() []Drift { return a.Copy().Changes() }

// ProbeChanges lists those of [Applied.CopyChanges] that can change what the probes do.
func (a *Applied) ProbeChanges() []Drift {
	return slices.DeleteFunc(a.CopyChanges(), func(d Drift) bool { return d.Part != PartProbe })
}

func (c *Copy) read() {
	sidecar := c.applied.Sidecar
	c.Present, c.Err = c.project.ReadFolder(CopyPath(c.applied.Slug))
	if inventory := sidecar.Inventory; inventory != nil && inventory.Digest == sidecar.Digest && inventory.Files != nil {
		c.compareWith(inventory)
	} else {
		c.deduceInventory()
	}
}

func (c *Copy) compareWith(inventory *blueprint.Inventory) {
	names := slices.Collect(maps.Keys(c.Present))
	likeness := make([]blueprint.Likeness, len(names))
	blueprint.InParallel(len(names), func(i int) { likeness[i] = inventory.Compare(names[i], c.Present[names[i]]) })
	c.Inventory, c.likeness = inventory, make(map[string]blueprint.Likeness, len(names))
	for i, name := range names {
		if c.likeness[name] = likeness[i]; c.IsIntact(name) {
			c.original[name] = inventory.WithLineEndings(name, c.Present[name])
		}
	}
}

// Likeness compares a present file with the one that was applied.
func (c *Copy) Likeness(name string) blueprint.Likeness { return c.likeness[name] }

// IsIntact reports whether a file is present and has not been edited. Reformatted
// code counts as edited, since rcf cannot tell that it still does the same thing.
func (c *Copy) IsIntact(name string) bool { return countsAsSame(name, c.likeness[name]) }

func countsAsSame(name string, likeness blueprint.Likeness) bool {
	return likeness == blueprint.Same || likeness == blueprint.Reformatted && blueprint.IsPage(name)
}

// IsAdded reports whether a file is known not to be one of the blueprint's.
func (c *Copy) IsAdded(name string) bool { return c.Inventory != nil && c.Inventory.Files[name] == "" }

// IsStray reports whether a file was added to the copy and has no effect on it.
func (c *Copy) IsStray(name string) bool { return c.IsAdded(name) && !AffectsProbes(name) }

// AffectsProbes reports whether a file would be run as a probe or a helper. Duplicates
// such as "retry 2.txtar" and "retry_BACKUP_41.txtar" cannot be probes.
func AffectsProbes(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return blueprint.IsProbeScript(name) && blueprint.IsKebab(stem) || path.Dir(name) == blueprint.ProbesFolder && path.Ext(name) == ".jq"
}

// Waived reports whether the project keeps its change to a file, by naming it as a waiver's target.
func (c *Copy) Waived(name string) bool {
	var settings struct {
		Waivers []waiver `json:"waivers"`
	}
	raw, _ := jsondoc.ReadFile(c.project.Files, ProbesPath) // probe run reports one that cannot be read
	jsondoc.Doc{Text: jsondoc.Text(raw)}.Decode(&settings)
	return slices.Contains(settings.Waivers, waiver{CopyPath(c.applied.Slug) + "/" + name})
}

type waiver struct {
	Target string `json:"target"`
}

// Changes is [Applied.CopyChanges].
func (c *Copy) Changes() []Drift {
	if c == nil {
		return nil
	}
	folder := CopyPath(c.applied.Slug)
	switch {
	case len(c.Present) == 0:
		return []Drift{{Path: folder, State: Missing, Part: PartProbe}}
	case c.Inventory == nil:
		return []Drift{{Path: folder, State: Unverified, Part: PartProbe}}
	}
	var changes []Drift
	for _, name := range union(c.Present, c.Inventory.Files) {
		if c.IsIntact(name) || blueprint.IsLitter(name) && (c.IsAdded(name) || c.Present[name] == nil) {
			continue
		}
		change := Drift{Path: folder + "/" + name, State: Edited, Part: c.partOf(name), From: c.original[name], To: c.Present[name]}
		if c.Present[name] == nil {
			change.State = Missing
		} else if c.IsAdded(name) {
			change.State = Added
		}
		changes = append(changes, change)
	}
	return changes
}

func union[A, B any](a map[string]A, b map[string]B) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *Copy) partOf(name string) Part {
	isEdited := c.Present[name] != nil && c.likeness[name] == blueprint.Different
	switch {
	case c.IsStray(name) || blueprint.IsPage(name):
		return PartCopy
	case name == blueprint.DefinitionFile || strings.HasPrefix(name, blueprint.ProbesFolder+"/"):
		return PartProbe
	case isDocumentFile(name):
		return PartCopy
	case isEdited || c.probesUseSideFiles():
		return PartProbe
	}
	return PartCopy
}

func isDocumentFile(name string) bool {
	return strings.HasPrefix(name, "contributions/") && !strings.HasPrefix(name, blueprint.ProbesFolder+"/") && path.Ext(name) == ".json"
}

// probesUseSideFiles looks for $BLUEPRINT, which is how a probe reaches the blueprint's other files.
func (c *Copy) probesUseSideFiles() bool {
	for name, data := range c.Present {
		if strings.HasPrefix(name, blueprint.ProbesFolder+"/") && bytes.Contains(data, []byte("BLUEPRINT")) {
			return true
		}
	}
	return false
}

// load returns the blueprint for running its probes. Changed probes are left as they are, for the caller to report.
func (c *Copy) load() (*blueprint.Blueprint, error) {
	if c.Err != nil {
		return nil, c.Err
	}
	if slices.ContainsFunc(c.Changes(), func(d Drift) bool { return d.Part == PartCopy && d.State != Added && path.Ext(d.Path) == ".json" }) {
		c.search()
	}
	files := maps.Clone(c.Present)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return c.IsStray(name) })
	for name, data := range c.original {
		if c.IsIntact(name) || isDocumentFile(name) {
			files[name] = data
		}
	}
	return c.applied.named(blueprint.FromFiles(CopyPath(c.applied.Slug), files))
}

// ReadFolder reads a folder of the project that should hold a blueprint. A missing folder is empty.
func (p *Project) ReadFolder(folder string) (blueprint.Files, error) {
	files, err := fs.Sub(p.Files, folder)
	if err != nil {
		return nil, err
	}
	return blueprint.ReadCopy(folder, files)
}
