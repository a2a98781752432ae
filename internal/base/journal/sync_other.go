//go:build !linux

package journal

func (d realDisk) syncAll(root string, names []string) error { return d.syncEach(root, names) }
