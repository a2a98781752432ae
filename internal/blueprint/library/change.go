package library

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// A Change is the registry as it will be, and the files that make it so.
type Change struct {
	Registry *Registry
	// Files holds the new content of each path, or nil to delete it.
	Files map[string][]byte
	// Edited lists the cached files that may hold someone's edits.
	Edited []string
}

// keepBytes stops git from converting the line endings of the cached files, which would break a probe's scripts.
const attributesFile, keepBytes = ".gitattributes", "* -text\n"

// Put registers a library, in place of the one with its prefix if there is one.
func (r *Registry) Put(entry Entry, l *Library) (Change, error) {
	change, err := r.clear(entry.Prefix)
	if err != nil {
		return change, err
	}
	if folder := entry.cache(); folder != "" {
		for name, data := range l.Files {
			change.Files[path.Join(folder, name)] = data
		}
		change.Files[path.Join(folder, attributesFile)] = []byte(keepBytes)
	}
	change.Registry.opened[entry.Prefix] = l
	change.set(entry)
	return change, nil
}

// Amend changes a registered library's entry, and leaves its files.
func (r *Registry) Amend(entry Entry) Change {
	change := r.begin()
	change.set(entry)
	return change
}

// Remove drops a library and its cached files.
func (r *Registry) Remove(prefix string) (Change, error) {
	change, err := r.clear(prefix)
	change.Registry.Entries = slices.DeleteFunc(change.Registry.Entries, func(entry Entry) bool { return entry.Prefix == prefix })
	change.Files[RegistryPath] = change.Registry.encode()
	return change, err
}

func (r *Registry) begin() Change {
	after := *r
	after.Entries, after.opened = slices.Clone(r.Entries), maps.Clone(r.opened)
	return Change{Registry: &after, Files: map[string][]byte{}}
}

// clear starts a change that deletes every cached file of a library.
func (r *Registry) clear(prefix string) (Change, error) {
	change := r.begin()
	if r.Faults != nil {
		return change, r.Faults
	}
	if err := journal.New(r.root).Check(journal.Batch{Folders: []string{CacheFolder + "/" + prefix}}); err != nil {
		return change, err
	}
	var reviewed blueprint.Files
	entry, _ := r.Lookup(prefix)
	if l := r.Reviewed(entry); l != nil {
		reviewed = l.Files
	}
	known := map[string]bool{path.Join(entry.cache(), attributesFile): true}
	for name := range reviewed {
		known[path.Join(entry.cache(), name)] = true
	}
	err := fs.WalkDir(r.files, CacheFolder+"/"+prefix, func(name string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file.IsDir() && file.Name() == ".git":
			return fs.SkipDir
		case file.Type().IsRegular():
			if change.Files[name] = nil; !known[name] {
				change.Edited = append(change.Edited, name)
			}
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return change, err
}

func (c Change) set(entry Entry) {
	r := c.Registry
	if i := slices.Index(r.Prefixes(), entry.Prefix); i >= 0 {
		entry.stored = r.Entries[i].stored
		r.Entries[i] = entry
	} else {
		r.Entries = append(r.Entries, entry)
	}
	if text := r.encode(); !jsondoc.Equal(text, r.Text) {
		c.Files[RegistryPath] = text
	}
}

// encode keeps the keys that rcf does not know. The file goes with the last library, unless it has such keys itself.
func (r *Registry) encode() []byte {
	object, _ := jsondoc.AsObject(r.Text)
	items := make([]jsondoc.Raw, len(r.Entries))
	for i, entry := range r.Entries {
		items[i] = jsondoc.Update(entry.stored, entry)
	}
	object.Set("registryVersion", 1)
	object.Set("libraries", items)
	if len(items) == 0 && len(object) == 2 {
		return nil
	}
	return jsondoc.Format(object)
}
