// Package confined reads a folder without following symlinks out of it.
package confined

import (
	"io/fs"
	"os"
	"syscall"
)

const readAtOnce = os.O_RDONLY | syscall.O_NONBLOCK

// Dir returns a folder's files, refusing any symlink that leads out of it. A missing folder is empty.
// Opening a file there never waits, even if it is a named pipe.
func Dir(dir string) fs.FS {
	root, err := os.OpenRoot(dir) // the handle closes when it is collected
	if err != nil {
		return unopened{err}
	}
	return confined{root.FS().(listedFS), opener(root)}
}

type listedFS interface {
	fs.StatFS
	fs.ReadDirFS
	fs.ReadLinkFS
}

type confined struct {
	listedFS
	open func(name string) (*os.File, error)
}

func (c confined) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := c.open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

type unopened struct{ err error }

func (u unopened) Open(string) (fs.File, error) { return nil, u.err }
