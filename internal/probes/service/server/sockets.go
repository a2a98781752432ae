package server

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A listener is a row of Linux's table of TCP sockets.
type listener struct {
	port  int
	inode string
}

// listeners reads Linux's two tables, which start with their listeners. It finds none on other systems.
func listeners() (found []listener) {
	const listenState = "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil {
			continue
		}
		rows := bufio.NewScanner(file)
		for rows.Scan(); rows.Scan(); { // the first row is a heading
			fields := strings.Fields(rows.Text())
			if len(fields) < 10 || fields[3] != listenState {
				break
			}
			_, digits, _ := strings.Cut(fields[1], ":")
			if port, err := strconv.ParseUint(digits, 16, 16); err == nil {
				found = append(found, listener{int(port), fields[9]})
			}
		}
		file.Close()
	}
	return found
}

// listeningPorts returns the ports that some processes listen on, and those that others do.
// Both are empty where the system does not tell. It asks for the processes after it has read
// the sockets, so that it knows the owner of each.
func listeningPorts(pids func() []int) (own, others []int) {
	all := listeners()
	held := map[string]bool{}
	for _, pid := range pids() {
		folder := fmt.Sprintf("/proc/%d/fd/", pid)
		files, err := os.ReadDir(folder)
		if errors.Is(err, fs.ErrPermission) {
			return nil, nil
		}
		for _, file := range files {
			target, err := os.Readlink(folder + file.Name())
			if errors.Is(err, fs.ErrPermission) {
				return nil, nil
			}
			held[target] = true
		}
	}
	for _, s := range all {
		if held["socket:["+s.inode+"]"] {
			own = append(own, s.port)
		} else {
			others = append(others, s.port)
		}
	}
	slices.Sort(own)
	return slices.Compact(own), others
}

// processName is a process's id, with its program where the system tells.
func processName(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return strings.TrimSpace(fmt.Sprintf("%d %s", pid, name))
}
