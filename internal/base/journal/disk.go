package journal

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// A disk is every step that changes files, so that each can be made to fail.
type disk interface {
	mkdirAll(name string) error
	// write creates or empties a file and fills it. It takes the mode of the file like, if that exists.
	write(name string, data []byte, like string) error
	writeSynced(name string, fill func(io.Writer) error) error
	rename(from, to string) error
	remove(name string) error
	syncFolder(name string) error
	// syncAll makes the given files under root, or their absence, survive a power cut.
	syncAll(root string, names []string) error
}

type realDisk struct{}

func (realDisk) mkdirAll(name string) error   { return os.MkdirAll(name, 0o777) }
func (realDisk) rename(from, to string) error { return os.Rename(from, to) }
func (realDisk) remove(name string) error     { return os.Remove(name) }

func (realDisk) write(name string, data []byte, like string) error {
	if like == "" {
		// O_NONBLOCK means nothing for a plain file, but saves Go four system calls to set it and clear it.
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NONBLOCK, 0o666)
		if err != nil {
			return err
		}
		_, err = file.Write(data)
		return errors.Join(err, file.Close())
	}
	// A scratch name is never followed as a symlink.
	_ = os.Remove(name)
	if err := os.WriteFile(name, data, 0o666); err != nil {
		return err
	}
	if info, err := os.Stat(like); err == nil && !info.IsDir() {
		return os.Chmod(name, info.Mode().Perm())
	}
	return nil
}

func (realDisk) writeSynced(name string, fill func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	if err = fill(file); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
