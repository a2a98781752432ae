package confined

import (
	"errors"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// opener has the kernel confine a path in one call, where [os.Root] makes two for each folder on the way.
func opener(root *os.Root) func(name string) (*os.File, error) {
	folder, _ := root.Open(".") // without it, each call below fails
	return func(name string) (*os.File, error) {
		how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH}
		fd, err := unix.Openat2(int(folder.Fd()), name, &how)
		runtime.KeepAlive(folder)
		switch {
		case err == nil:
			return os.NewFile(uintptr(fd), name), nil
		case errors.Is(err, unix.ENOENT):
			return nil, &fs.PathError{Op: "open", Path: name, Err: err}
		}
		// This gives a better error message, and works on kernels before 5.6.
		return root.OpenFile(name, readAtOnce, 0)
	}
}
