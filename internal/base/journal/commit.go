package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

func (s *Store) commit(batch Batch) error {
	if err := s.Check(batch); err != nil {
		return err
	}
	// Editors take no lock.
	listing := NewListing(os.DirFS(s.root))
	suspects := slices.DeleteFunc(slices.Clone(batch.Changes), func(change Change) bool { return change.Before == nil && !listing.MayExist(change.Path) })
	err := byFolder(suspects, func(change Change) error {
		current, err := s.read(change.Path)
		if err == nil && !same(current, change.Before) {
			return &StaleError{change.Path}
		}
		return err
	})
	if err != nil {
		return err
	}
	undo := s.inverse(batch)
	if err := s.record(batch); err != nil {
		return s.abandon(err, Batch{})
	}
	if err := s.carryOut(batch); err != nil {
		return s.abandon(err, undo)
	}
	// The change is complete. If the journal cannot be deleted, the next command replays it.
	_ = s.forget()
	return nil
}

// record commits the batch. The journal gets its final name only once all of it is on disk.
func (s *Store) record(batch Batch) error {
	if err := s.disk.writeSynced(s.path(draftPath), batch.encode); err != nil {
		return err
	}
	if err := s.disk.rename(s.path(draftPath), s.path(journalPath)); err != nil {
		return err
	}
	return s.disk.syncFolder(s.path(StateFolder))
}

// forget syncs the journal's deletion, so that a power cut cannot replay it over later edits.
func (s *Store) forget() error {
	if err := errors.Join(s.remove(draftPath), s.remove(journalPath)); err != nil {
		return err
	}
	return s.disk.syncFolder(s.path(StateFolder))
}

// abandon puts the old tree back. The journal goes last: until then, a crash still ends in the new tree.
func (s *Store) abandon(cause error, undo Batch) error {
	undo.Changes = slices.DeleteFunc(undo.Changes, func(change Change) bool {
		current, err := s.read(change.Path)
		return s.remove(scratchName(change.Path)) == nil && err == nil && same(current, change.After)
	})
	if undo.Empty() && undo.Prune == nil || s.carryOut(undo) == nil {
		_ = s.forget()
	}
	if s.exists(journalPath) {
		return fmt.Errorf("%w; the next rcf command will finish the change, once that is fixed", cause)
	}
	return fmt.Errorf("%w; nothing was changed", cause)
}

// inverse returns the batch that undoes this one. Deletions come first, to free room for the rest.
func (s *Store) inverse(batch Batch) Batch {
	var undo Batch
	var restored []Change
	for _, change := range batch.Changes {
		if back := (Change{change.Path, change.After, change.Before}); back.After == nil {
			undo.Changes = append(undo.Changes, back)
		} else {
			// Whatever is there by then must be replaced, not written into.
			restored = append(restored, Change{back.Path, []byte{}, back.After})
		}
	}
	undo.Changes = append(undo.Changes, restored...)
	for _, folder := range batch.folders() {
		for ; folder != "." && !s.exists(folder); folder = path.Dir(folder) {
			undo.Prune = append(undo.Prune, folder)
		}
	}
	return undo
}

// folders lists the folders that must exist for the batch.
func (b Batch) folders() []string {
	folders := slices.Clone(b.Folders)
	for _, change := range b.Changes {
		if change.After != nil {
			folders = append(folders, path.Dir(change.Path))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// carryOut makes the changes and syncs them. Repeating any part of it does no harm.
func (s *Store) carryOut(batch Batch) error {
	// Deletions go first, since a new folder may need a deleted file's name. New files are
	// then written on every core. The other changes keep their order, and the last stays last.
	var created, ordered []Change
	var touched []string
	for i, change := range batch.Changes {
		switch {
		case change.After == nil:
			if err := s.remove(change.Path); err != nil {
				return err
			}
		case change.Before == nil && i < len(batch.Changes)-1:
			created = append(created, change)
		default:
			ordered = append(ordered, change)
		}
		touched = append(touched, s.path(change.Path))
	}
	for _, folder := range batch.folders() {
		if err := s.disk.mkdirAll(s.path(folder)); err != nil {
			return err
		}
	}
	if err := byFolder(created, s.change); err != nil {
		return err
	}
	for _, change := range ordered {
		if err := s.change(change); err != nil {
			return err
		}
	}
	for _, folder := range batch.Prune {
		if err := s.prune(folder); err != nil {
			return err
		}
	}
	return s.disk.syncAll(s.root, touched)
}

// byFolder works on several folders at once. Within one folder, the kernel would serialise the calls anyway.
func byFolder(changes []Change, work func(Change) error) error {
	folders := map[string][]Change{}
	for _, change := range changes {
		folder := path.Dir(change.Path)
		folders[folder] = append(folders[folder], change)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, changes := range slices.SortedFunc(maps.Values(folders), func(a, b []Change) int { return len(b) - len(a) }) {
		group.Go(func() error {
			for _, change := range changes {
				if err := work(change); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// change writes a file, in place of an emptied folder if there is one.
func (s *Store) change(change Change) error {
	err := s.write(change)
	if err != nil && s.isFolder(change.Path) && s.prune(change.Path) == nil {
		return s.write(change)
	}
	return err
}

func (s *Store) write(change Change) error {
	if change.Before == nil {
		return s.disk.write(s.path(change.Path), change.After, "")
	}
	// Editors and rcf-lite may be reading, so an existing file changes in one step.
	scratch := s.path(scratchName(change.Path))
	if err := s.disk.write(scratch, change.After, s.path(change.Path)); err != nil {
		return err
	}
	return s.disk.rename(scratch, s.path(change.Path))
}

// scratchName is the same each time, so that recovery knows what to delete.
func scratchName(name string) string { return path.Join(path.Dir(name), ".rcf-tmp") }

func (s *Store) remove(name string) error {
	if !s.exists(name) || s.isFolder(name) {
		return nil
	}
	return s.disk.remove(s.path(name))
}

func (s *Store) prune(folder string) error {
	var folders []string
	occupied := map[string]bool{}
	_ = filepath.WalkDir(s.path(folder), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, name)
			return nil
		}
		for ; !occupied[name]; name = filepath.Dir(name) {
			occupied[name] = true
		}
		return nil
	})
	for _, name := range slices.Backward(folders) {
		if !occupied[name] {
			if err := s.disk.remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// same tells an empty file from no file.
func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }
