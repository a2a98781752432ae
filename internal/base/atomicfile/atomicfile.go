// Package atomicfile writes a file completely or not at all. To change several files together, use journal.
//
//	err := atomicfile.WriteIn(root, ".rcf/reports/a.json", data)
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"os"
	"path"
	"path/filepath"
)

// Write writes a file that the user named, and creates its folders.
// A symlink or a device, such as /dev/stdout, is written through instead of replaced.
func Write(file string, data []byte) error {
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(file, data, 0o666)
	}
	return WriteIn(filepath.Dir(file), filepath.Base(file), data)
}

// WriteIn replaces the file with a slash-separated name under dir, and creates its folders.
// It never follows a symlink out of dir. An existing file keeps its permissions.
func WriteIn(dir, name string, data []byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	temporary := name + "." + rand.Text() + ".tmp"
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer root.Remove(temporary) //nolint:errcheck // it is gone after a successful rename
	if existing, missing := root.Lstat(name); missing == nil && existing.Mode().IsRegular() {
		err = file.Chmod(existing.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return root.Rename(temporary, name)
}
