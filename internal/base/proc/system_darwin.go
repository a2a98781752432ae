package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS gives every orphan to launchd, so a keeper finds them by their session.
const seesEveryDescendant = false

func adoptOrphans() {}

func dieWithParent(*syscall.SysProcAttr) {}

func ownProgram() (string, error) { return os.Executable() }

func processTable() []process {
	const zombie = 5                                      // SZOMB in sys/proc.h
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without it, the command's group is still signalled
	table := make([]process, len(rows))
	for i, row := range rows {
		table[i] = process{id: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), isZombie: row.Proc.P_stat == zombie}
		table[i].session, _ = unix.Getsid(table[i].id) // it may have exited
	}
	return table
}
