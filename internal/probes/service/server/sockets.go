package server

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A socket is a row of Linux's table of TCP sockets.
type socket struct {
	port, peerPort int
	listening      bool
	// unread counts the bytes that have arrived, and that the owner has not read.
	unread int
	inode  string
}

// sockets reads Linux's two tables, each only as far as more says. It yields nothing on other systems.
// The rows are made as they are read, and a busy machine has thousands.
func sockets(more func(socket) bool) iter.Seq[socket] {
	return func(yield func(socket) bool) {
		for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
			file, err := os.Open(table)
			if err != nil {
				continue
			}
			defer file.Close()
			for rows := bufio.NewScanner(file); rows.Scan(); {
				if s, isSocket := parseSocket(rows.Text()); isSocket && !more(s) {
					break
				} else if isSocket && !yield(s) {
					return
				}
			}
		}
	}
}

func parseSocket(row string) (socket, bool) {
	const listenState = "0A"
	fields := strings.Fields(row)
	if len(fields) < 10 {
		return socket{}, false
	}
	s := socket{listening: fields[3] == listenState, inode: fields[9]}
	for column, into := range map[int]*int{1: &s.port, 2: &s.peerPort, 4: &s.unread} {
		_, digits, _ := strings.Cut(fields[column], ":")
		number, err := strconv.ParseInt(digits, 16, 0)
		if err != nil {
			return s, false
		}
		*into = int(number)
	}
	return s, true
}

// listeningPorts returns the ports that some processes listen on, and those that others do.
// Both are empty where the system does not tell. It asks for the processes after it has read
// the sockets, so that it knows the owner of each.
func listeningPorts(pids func() []int) (own, others []int) {
	// Each table starts with its listeners.
	listeners := slices.Collect(sockets(func(s socket) bool { return s.listening }))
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
	for _, s := range listeners {
		if held["socket:["+s.inode+"]"] {
			own = append(own, s.port)
		} else {
			others = append(others, s.port)
		}
	}
	slices.Sort(own)
	return slices.Compact(own), others
}

// IsUnread reports whether the server has yet to read what was sent on a connection.
func IsUnread(conn net.Conn) bool {
	ours, theirs := conn.LocalAddr().(*net.TCPAddr).Port, conn.RemoteAddr().(*net.TCPAddr).Port
	for s := range sockets(func(socket) bool { return true }) {
		if s.port == theirs && s.peerPort == ours {
			return s.unread > 0
		}
	}
	return false
}

// processName is a process's id, with its program where the system tells.
func processName(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return strings.TrimSpace(fmt.Sprintf("%d %s", pid, name))
}
