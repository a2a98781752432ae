package journal

import (
	"os"

	"golang.org/x/sys/unix"
)

// One syncfs beats many fsyncs, but it also waits for other programs' writes, so a few files are synced singly.
const fewFiles = 4

func (d realDisk) syncAll(root string, names []string) error {
	if len(names) <= fewFiles {
		return d.syncEach(root, names)
	}
	folder, err := os.Open(root)
	if err != nil {
		return err
	}
	defer folder.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(folder.Fd())))
}
