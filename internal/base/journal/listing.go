package journal

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"
)

// A Listing rules out files by reading their folder once, which is cheaper than looking for each.
type Listing struct {
	fsys fs.FS
	// names holds each folder's names in lower case. It is nil for a folder that could not be read.
	names map[string]map[string]bool
}

// NewListing returns a listing of the folders in fsys, each as it is when first asked about.
func NewListing(fsys fs.FS) *Listing { return &Listing{fsys, map[string]map[string]bool{}} }

// MayExist is false only if there is no such file, even on a file system that ignores case or accents.
func (l *Listing) MayExist(name string) bool {
	folder := path.Dir(name)
	names, listed := l.names[folder]
	if !listed {
		names = l.list(folder)
		l.names[folder] = names
	}
	base := path.Base(name)
	return names == nil || names[strings.ToLower(base)] || len(names) > 0 && utf8.RuneCountInString(base) < len(base)
}

func (l *Listing) list(folder string) map[string]bool {
	entries, err := fs.ReadDir(l.fsys, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[strings.ToLower(entry.Name())] = true
	}
	return names
}
