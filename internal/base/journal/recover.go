package journal

import (
	"crypto/sha256"
	"os"
	"time"
)

// recover finishes a change that was recorded, and discards one that was not.
func (s *Store) recover() error {
	if !s.exists(journalPath) {
		return s.remove(draftPath)
	}
	file, err := os.Open(s.path(journalPath))
	if err != nil {
		return err
	}
	batch, beforeSums, err := decode(file)
	file.Close()
	if err != nil {
		return err
	}
	if err := s.Check(batch); err != nil {
		return err
	}

	backups := BackupFolder(time.Now())
	var saved, remaining []Change
	for i, change := range batch.Changes {
		if err := s.remove(scratchName(change.Path)); err != nil {
			return err
		}
		if change.Before, err = s.read(change.Path); err != nil {
			return err
		}
		switch current := change.Before; {
		case current == nil, isPartOf(current, change.After), sha256.Sum256(current) == beforeSums[i]:
		case beforeSums[i] == noFile:
			// The change made this file and someone has edited it since, so keep the edit.
			continue
		default:
			saved = append(saved, Change{Path: backups + "/" + change.Path, After: current})
			s.notify("%s was edited during an interrupted change; the edit is in %s", change.Path, backups)
		}
		// Even a file that looks right is written again, since it may never have been synced.
		remaining = append(remaining, change)
	}
	batch.Changes = remaining
	if saved != nil {
		if err := s.Check(Batch{Changes: saved}); err != nil {
			return err
		}
		if err := s.carryOut(Batch{Changes: saved}); err != nil {
			return err
		}
	}
	if err := s.carryOut(batch); err != nil {
		return err
	}
	s.notify("finished a change that was interrupted")
	return s.forget()
}

// isPartOf reports whether current is what a crash can leave of a write: its
// start, perhaps followed by the zeros of blocks that never reached the disk.
func isPartOf(current, whole []byte) bool {
	if whole == nil || len(current) > len(whole) {
		return false
	}
	for i, b := range current {
		if b != 0 && b != whole[i] {
			return false
		}
	}
	return true
}
