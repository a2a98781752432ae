package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Change gives one file new content. Nil content means that there is no file.
type Change struct {
	// Path is slash-separated, from the project's root.
	Path          string
	Before, After []byte
}

// A Batch is a set of changes that happen together.
type Batch struct {
	Changes []Change
	// Folders are made even if no file goes in them.
	Folders []string
	// Prune lists folders to delete, with their subfolders, as far as they are left empty.
	Prune []string
}

// Empty reports whether there is nothing to do.
func (b Batch) Empty() bool { return len(b.Changes) == 0 && len(b.Folders) == 0 }

// BackupFolder names the folder for the files that a change at this time replaces.
func BackupFolder(now time.Time) string {
	return BackupsFolder + "/" + now.UTC().Format("20060102T150405.000Z")
}

// An EscapeError is a path that would take a write out of the project, or into its git data.
type EscapeError struct{ Path string }

func (e *EscapeError) Error() string {
	return e.Path + " leads out of the project; put a real file or folder there, not a symlink"
}

// Check refuses a batch that Update would refuse for where it writes.
func (s *Store) Check(batch Batch) error {
	names := slices.Concat(batch.Folders, batch.Prune, []string{lockPath})
	for _, change := range batch.Changes {
		names = append(names, change.Path)
	}
	return s.confine(names...)
}

// manyFiles is the size of batch from which listing folders is faster than looking for each file.
const manyFiles = 16

// confine checks each name, and each folder on the way to it.
func (s *Store) confine(names ...string) error {
	root, err := filepath.EvalSymlinks(s.root)
	if errors.Is(err, fs.ErrNotExist) {
		root = s.root
	} else if err != nil {
		return err
	}
	present, listing := map[string]bool{".": true}, NewListing(os.DirFS(s.root))
	var check func(name string) error
	check = func(name string) error {
		if _, checked := present[name]; checked {
			return nil
		}
		if err := check(path.Dir(name)); err != nil || !present[path.Dir(name)] || len(names) > manyFiles && !listing.MayExist(name) {
			return err
		}
		info, err := os.Lstat(s.path(name))
		if present[name] = err == nil; err != nil || info.Mode().Type() != fs.ModeSymlink {
			return nil
		}
		target, err := filepath.EvalSymlinks(s.path(name))
		if inside, _ := filepath.Rel(root, target); err != nil || !isWritable(filepath.ToSlash(inside)) {
			return &EscapeError{name}
		}
		return nil
	}
	for _, name := range names {
		if !isWritable(name) {
			return &EscapeError{name}
		}
		if err := check(name); err != nil {
			return err
		}
	}
	return nil
}

func isWritable(name string) bool {
	return fs.ValidPath(name) && filepath.IsLocal(name) && !slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// A StaleError is a file that someone changed between the plan and its commit.
type StaleError struct{ Path string }

func (e *StaleError) Error() string {
	return fmt.Sprintf("%s changed while rcf was working, so nothing was written; run the command again", e.Path)
}
