package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// seesEveryDescendant holds where a keeper can adopt orphans.
const seesEveryDescendant = true

func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) } // every kernel that Go supports has it

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// ownProgram still works after an upgrade has replaced the program's file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

func processTable() []process {
	entries, _ := os.ReadDir("/proc") // without it, the command's group is still signalled
	var table []process
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // it may have exited
		// The fields are counted from the end of the name, which may hold spaces and brackets.
		const state, parent, threads = 0, 1, 17
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > threads {
			// A process whose first thread has exited looks like a zombie while its others run.
			p := process{id: id, isZombie: fields[state][0] == 'Z' && string(fields[threads]) == "1"}
			p.parent, _ = strconv.Atoi(string(fields[parent]))
			table = append(table, p)
		}
	}
	return table
}
