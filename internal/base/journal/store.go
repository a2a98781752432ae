package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Local state, from the project's root.
const (
	StateFolder   = ".rcf"
	BackupsFolder = StateFolder + "/backups"
	lockPath      = StateFolder + "/lock"
	ignorePath    = StateFolder + "/.gitignore"
	journalPath   = StateFolder + "/journal"
	draftPath     = StateFolder + "/journal.tmp"
)

// Some teams commit their reports as evidence.
const ignoreRules = "/*\n!/reports/\n"

// A Store is a project's folder, which need not exist yet.
type Store struct {
	root string
	disk disk
	// Notify, if set, is told about a wait for the lock, and about an interrupted change that was finished.
	Notify func(message string)
}

// New returns the store at root.
func New(root string) *Store { return &Store{root: root, disk: realDisk{}} }

// Interrupted reports whether a change to the folder was committed but not finished.
func Interrupted(root string) bool { return New(root).exists(journalPath) }

// View calls read while no change is under way. It may call it twice.
// It creates nothing, so it works in a read-only checkout.
func (s *Store) View(ctx context.Context, read func() error) error {
	if s.untouched() {
		// A writer that started meanwhile would have created the lock first.
		if err := read(); s.untouched() {
			return err
		}
	}
	if s.exists(lockPath) {
		lock, err := s.lock(ctx, (*flock.Flock).TryRLockContext)
		if err != nil {
			return err
		}
		if !s.exists(journalPath) && !s.exists(draftPath) {
			defer lock.Close()
			return read()
		}
		lock.Close()
	}
	return s.exclusively(ctx, read)
}

// Update calls plan under the lock, and commits its batch. It may call it twice.
// A plan that fails or is empty leaves no trace, not even the project's folder.
func (s *Store) Update(ctx context.Context, plan func() (Batch, error)) error {
	if s.untouched() {
		batch, err := plan()
		if err == nil {
			err = s.Check(batch)
		}
		if (err != nil || batch.Empty()) && s.untouched() {
			return err
		}
	}
	return s.exclusively(ctx, func() error {
		batch, err := plan()
		if err != nil || batch.Empty() {
			return err
		}
		return s.commit(batch)
	})
}

func (s *Store) untouched() bool {
	return !s.exists(lockPath) && !s.exists(journalPath) && !s.exists(draftPath)
}

func (s *Store) exclusively(ctx context.Context, work func() error) error {
	if err := s.confine(lockPath, ignorePath, journalPath, draftPath); err != nil {
		return err
	}
	if err := os.MkdirAll(s.path(StateFolder), 0o777); err != nil {
		return err
	}
	lock, err := s.lock(ctx, (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer lock.Close()
	if info, err := os.Stat(s.path(ignorePath)); err != nil || info.Size() == 0 {
		if err := os.WriteFile(s.path(ignorePath), []byte(ignoreRules), 0o666); err != nil {
			return err
		}
	}
	if err := s.recover(); err != nil {
		return fmt.Errorf("finish the interrupted change in %s: %w", s.path(journalPath), err)
	}
	return work()
}

// Prepare makes the state folder, ignored by git, for callers that keep other files in it.
func (s *Store) Prepare(ctx context.Context) error {
	if s.exists(ignorePath) {
		return s.confine(ignorePath)
	}
	return s.exclusively(ctx, func() error { return nil })
}

// lock waits for as long as it takes: the system frees the lock of a process that dies.
func (s *Store) lock(ctx context.Context, try func(*flock.Flock, context.Context, time.Duration) (bool, error)) (*flock.Flock, error) {
	lock := flock.New(s.path(lockPath), flock.SetPermissions(0o666))
	notice := time.AfterFunc(2*time.Second, func() { s.notify("waiting for another rcf to finish with this project") })
	defer notice.Stop()
	if _, err := try(lock, ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock the project: %w", err)
	}
	return lock, nil
}

func (s *Store) notify(format string, args ...any) {
	if s.Notify != nil {
		s.Notify(fmt.Sprintf(format, args...))
	}
}

func (s *Store) path(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s *Store) exists(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

func (s *Store) isFolder(name string) bool {
	info, err := os.Lstat(s.path(name))
	return err == nil && info.IsDir()
}

// read returns nil if there is no file with this name.
func (s *Store) read(name string) ([]byte, error) {
	data, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err != nil && s.isFolder(name) {
		return nil, nil
	}
	return data, err
}
