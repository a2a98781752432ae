package apply

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Draft is a change being planned. Do not use it after an error.
type Draft struct {
	before, after *project.Project
	now           time.Time
	plan          Plan
	// files holds the new content of each path, or nil to delete it.
	files  map[string][]byte
	backUp map[string]bool
	// exact files are written even if only their encoding changes. Vacant ones replace a folder, or go under what was a file.
	exact, vacant map[string]bool
	// brought holds the paths of the documents that come from a blueprint unchanged.
	brought map[string]bool
	onDisk  *journal.Listing
}

// A Plan is a checked change: what a dry run prints and a real run commits.
type Plan struct {
	journal.Batch
	// Project is the tree as it will be. Its Files are those on disk.
	Project *project.Project
	// Created is set if the project is new.
	Created  bool
	Outcomes []Outcome
	// Notes describe side effects. Warnings are faults that block nothing, including those the tree already had.
	Notes    []string
	Warnings diag.Faults
	// Backup is the folder that gets the edited files which the change replaces, if there are any.
	Backup string
}

// An Action is what happens to one blueprint.
type Action string

// The actions.
const (
	Applied   Action = "applied"
	Upgraded  Action = "upgraded"
	Amended   Action = "amended"
	Unchanged Action = "unchanged"
	Removed   Action = "removed"
	Restored  Action = "restored"
)

// An Outcome is what a plan does to one blueprint.
type Outcome struct {
	Slug     string `json:"slug"`
	Action   Action `json:"action"`
	Version  string `json:"version"`
	Previous string `json:"previousVersion,omitzero"`
	Count    int    `json:"contributionCount"`
	// Override is the flag that it was applied with, in place of a required capability.
	Override string            `json:"override,omitzero"`
	Answers  blueprint.Answers `json:"answers,omitzero"`
	// Amended says, for people, what changed in a blueprint that keeps its version.
	Amended []string `json:"-"`
	// Merged documents keep their edits. Kept ones were dropped by the blueprint, and are now the project's.
	Merged   []string `json:"merged,omitzero"`
	Kept     []string `json:"kept,omitzero"`
	Restored []string `json:"restored,omitzero"`
}

// Begin starts a change to a project.
func Begin(p *project.Project, now time.Time) *Draft {
	return &Draft{
		before: p, after: p.Clone(), now: now,
		files: map[string][]byte{}, backUp: map[string]bool{}, exact: map[string]bool{}, vacant: map[string]bool{},
		brought: map[string]bool{}, onDisk: journal.NewListing(p.Files),
	}
}

// Before returns the project as it was read.
func (d *Draft) Before() *project.Project { return d.before }

// Warn adds to the plan's warnings.
func (d *Draft) Warn(warnings ...diag.Fault) {
	d.plan.Warnings = append(d.plan.Warnings, warnings...)
}

// Plan checks the tree as it will be, and returns the change.
func (d *Draft) Plan() (*Plan, error) {
	if err := d.checkTree(); err != nil {
		return nil, err
	}
	if manifest := d.after.Manifest.Encode(); d.plan.Created || !bytes.Equal(manifest, d.before.Manifest.Encode()) {
		if unsafe := d.before.Manifest.Unsafe(); unsafe != nil {
			return nil, unsafe
		}
		d.files[project.ManifestPath] = manifest
	}
	var backups []journal.Change
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		current, err := d.read(name)
		if err != nil {
			return nil, err
		}
		if doc := d.before.Documents()[name]; doc != nil && doc.Text != nil && current != nil && !bytes.Equal(doc.Text, jsondoc.Text(current)) {
			return nil, &journal.StaleError{Path: name}
		}
		if !d.exact[name] && sameText(current, d.files[name]) {
			continue
		}
		if d.backUp[name] && current != nil {
			d.plan.Backup = journal.BackupFolder(d.now)
			backups = append(backups, journal.Change{Path: d.plan.Backup + "/" + name, After: current})
		}
		d.plan.Changes = append(d.plan.Changes, journal.Change{Path: name, Before: current, After: d.files[name]})
	}
	// The manifest goes last, so that a reader who takes no lock never finds a record without its files.
	if i := slices.IndexFunc(d.plan.Changes, func(c journal.Change) bool { return c.Path == project.ManifestPath }); i >= 0 {
		manifest := d.plan.Changes[i]
		d.plan.Changes = append(slices.Delete(d.plan.Changes, i, i+1), manifest)
	}
	d.plan.Changes = append(backups, d.plan.Changes...)
	d.plan.Project = d.after
	return &d.plan, nil
}

// sameText ignores what git or an editor may do to a file's encoding. Nil is no file.
func sameText(a, b []byte) bool {
	return (a == nil) == (b == nil) && (bytes.Equal(a, b) || bytes.Equal(jsondoc.Text(a), jsondoc.Text(b)))
}

// read returns a file as it is on disk, or nil if there is none.
func (d *Draft) read(name string) ([]byte, error) {
	if d.vacant[name] || !d.onDisk.MayExist(name) {
		return nil, nil
	}
	file, err := d.before.Files.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, cmp.Or(d.confine(name), d.fileInTheWay(name), err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, diag.Faults{{File: name, Message: "is not a plain file", Fix: "move it out of the way"}}
	}
	return io.ReadAll(file)
}

// fileInTheWay finds a file where a path needs a folder, such as the rcf program itself.
func (d *Draft) fileInTheWay(name string) error {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if info, err := fs.Stat(d.before.Files, folder); err == nil && !info.IsDir() {
			return diag.Faults{{File: folder, Message: "is a file, where the project needs a folder", Fix: "move it out of the way, or use another folder with -C"}}
		}
	}
	return nil
}

// confine refuses a path that a symlink takes out of the project.
func (d *Draft) confine(name string) error {
	return journal.New(d.before.Root).Check(journal.Batch{Folders: []string{name}})
}

func (d *Draft) put(doc *blueprint.Document) {
	d.after.Documents()[doc.Path], d.files[doc.Path] = doc, doc.Text
}

func (d *Draft) delete(name string) {
	delete(d.after.Documents(), name)
	d.files[name] = nil
}

// record puts a blueprint in the manifest, in its old place if it has one.
func (d *Draft) record(applied *project.Applied) {
	if i := slices.IndexFunc(d.after.Applied, func(a *project.Applied) bool { return a.Slug == applied.Slug }); i >= 0 {
		d.after.Applied[i], d.after.Manifest.Blueprints[i] = applied, applied.Record
	} else {
		d.after.Applied = append(d.after.Applied, applied)
		d.after.Manifest.Blueprints = append(d.after.Manifest.Blueprints, applied.Record)
	}
}

func (d *Draft) note(format string, args ...any) {
	d.plan.Notes = append(d.plan.Notes, fmt.Sprintf(format, args...))
}
