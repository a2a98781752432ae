// Package repair plans how to put a project's records right after a git merge. It writes nothing.
//
//	plan, err := repair.New(repair.Input{Root: root, Files: files, Shelf: shelf, Now: time.Now()})
//
// It first merges the record files that have conflicts, and then rebuilds the manifest's
// blueprint records from the sidecars and copies.
package repair

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"testing/fstest"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/project"
)

// A Side is one side of a git merge. In a rebase, Ours is the branch that is being rebased onto.
type Side string

// The sides.
const (
	Ours   Side = "ours"
	Theirs Side = "theirs"
)

// Input is a project that may not be readable yet.
type Input struct {
	Root  string
	Files fs.FS
	Shelf blueprint.Shelf
	// Unmerged is what git knows about the files that [RecordFiles] lists.
	Unmerged map[string]source.Stages
	// PastMerges are those of the manifest. They are read only if it has lost a record.
	PastMerges iter.Seq[source.Stages]
	// Prefer, if set, wins where both sides changed one value.
	Prefer Side
	Now    time.Time
}

// A Plan is a repair: what a dry run prints and a real run commits.
type Plan struct {
	journal.Batch
	// Merged lists the files whose two sides were joined.
	Merged  []string
	Records []RecordChange
	Notes   []string
	// Remaining is what will still be wrong with the project, and needs a person.
	Remaining diag.Faults
	// Backup is the folder that gets each file of which something was dropped.
	Backup string
}

// A RecordChange is what happens to one blueprint's record: it is restored, rebuilt or dropped.
type RecordChange struct {
	Slug    string `json:"slug"`
	Action  string `json:"action"`
	Version string `json:"version"`
}

// An UndecidedError lists what repair cannot decide.
type UndecidedError struct {
	Clashes []Clash  `json:"clashes"`
	Broken  []Broken `json:"blueprints"`
}

func (e *UndecidedError) Error() string {
	return fmt.Sprintf("repair cannot decide %d thing(s), so nothing was changed", len(e.Clashes)+len(e.Broken))
}

// A Broken blueprint has files from which no record can be built.
type Broken struct {
	Slug    string `json:"slug"`
	Problem string `json:"problem"`
	// Diverged is set if each side has its own version of the blueprint.
	Diverged bool `json:"diverged,omitzero"`
	// Source is where it can be added from again, if that is known.
	Source string `json:"source,omitzero"`
	// Paths are its sidecar and its copy, as far as they exist.
	Paths []string `json:"paths"`
}

// sharedFiles are the record files that all blueprints share, apart from the manifest.
var sharedFiles = []string{project.PinsPath, library.RegistryPath, project.ProbesPath}

// RecordFiles lists the files that repair can merge. The manifest is last.
func RecordFiles(files fs.FS) []string {
	names := slices.Clone(sharedFiles)
	for _, slug := range project.StoredSlugs(files) {
		names = append(names, project.SidecarPath(slug))
	}
	return append(names, project.ManifestPath)
}

type repairer struct {
	Input
	plan      Plan
	undecided UndecidedError
	// written holds the new content of files, and backUp those of them that lose something.
	written fstest.MapFS
	backUp  map[string]bool
	// halfRemoved holds the manifest's records that one side removed and the other changed.
	halfRemoved []diag.Field
}

// New plans a repair. Its error is an [UndecidedError] if a person has to choose.
func New(input Input) (*Plan, error) {
	r := &repairer{Input: input, written: fstest.MapFS{}, backUp: map[string]bool{}}
	for _, name := range RecordFiles(r.Files) {
		if err := r.mergeFile(name); err != nil {
			return nil, err
		}
	}
	p, err := r.read()
	if err != nil {
		return nil, err
	}
	if unsafe := p.Manifest.Unsafe(); unsafe != nil {
		return nil, unsafe
	}
	before := p.Manifest.Encode()
	r.rebuildRecords(p)
	r.dropDeadRulings(p.Manifest)
	r.renumberRulings(p.Manifest)
	if r.undecided.Clashes != nil || r.undecided.Broken != nil {
		return nil, &r.undecided
	}
	if after := p.Manifest.Encode(); !bytes.Equal(before, after) {
		r.write(project.ManifestPath, after)
	}
	if p, err = r.read(); err != nil {
		return nil, err
	}
	for _, issue := range p.Issues() {
		if !issue.Warning || issue.Kind == project.ContestedTopic || issue.Kind == project.UnmetGate ||
			issue.Kind == project.UnusableLibrary && r.written[library.RegistryPath] != nil {
			r.plan.Remaining = append(r.plan.Remaining, issue.Fault)
		}
	}
	return &r.plan, r.listChanges()
}

func (r *repairer) write(name string, content []byte) {
	r.written[name] = &fstest.MapFile{Data: content}
}

func (r *repairer) note(format string, args ...any) {
	r.plan.Notes = append(r.plan.Notes, fmt.Sprintf(format, args...))
}

// read returns the project as it is with the changes so far.
func (r *repairer) read() (*project.Project, error) {
	return project.Read(r.Root, overlay{r.Files, r.written}, r.Shelf)
}

// listChanges puts the backups first and the manifest last, as every other change does.
func (r *repairer) listChanges() error {
	for _, name := range RecordFiles(r.Files) {
		if r.written[name] == nil {
			continue
		}
		current, err := jsondoc.ReadFile(r.Files, name)
		if err != nil {
			return err
		}
		if r.backUp[name] {
			r.plan.Backup = journal.BackupFolder(r.Now)
			r.plan.Changes = slices.Insert(r.plan.Changes, 0, journal.Change{Path: r.plan.Backup + "/" + name, After: current})
		}
		r.plan.Changes = append(r.plan.Changes, journal.Change{Path: name, Before: current, After: r.written[name].Data})
	}
	return nil
}

// An overlay is a folder in which some files have other content.
type overlay struct {
	fs.FS
	replaced fstest.MapFS
}

func (o overlay) Open(name string) (fs.File, error) {
	if o.replaced[name] != nil {
		return o.replaced.Open(name)
	}
	return o.FS.Open(name)
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
