package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

func (realDisk) syncFolder(name string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no call for this; NTFS journals names by itself
	}
	return syncPath(name, os.O_RDONLY)
}

// syncEach syncs the files one by one, then each folder between them and root.
func (d realDisk) syncEach(root string, names []string) error {
	mode := os.O_RDONLY
	if runtime.GOOS == "windows" {
		mode = os.O_RDWR
	}
	folders := map[string]bool{root: true}
	for _, name := range names {
		if err := syncPath(name, mode); err != nil {
			return err
		}
		for folder := filepath.Dir(name); !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
	}
	for folder := range folders {
		if err := d.syncFolder(folder); err != nil {
			return err
		}
	}
	return nil
}

func syncPath(name string, mode int) error {
	file, err := os.OpenFile(name, mode, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
