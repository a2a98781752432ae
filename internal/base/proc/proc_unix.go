//go:build unix

package proc

import (
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// members is a process group id.
type members int

func start(cmd *exec.Cmd) (members, error) {
	orders := wardenOrders()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	group := members(cmd.Process.Pid)
	live.set(orders, group, true)
	return group, nil
}

// A signal fails only if the group is already gone.
func (m members) interrupt() { _ = syscall.Kill(-int(m), syscall.SIGTERM) }

func (m members) kill() {
	_ = syscall.Kill(-int(m), syscall.SIGKILL)
	live.set(wardenOrders(), m, false)
}

// The warden outlives this program by a moment. Each line that it reads lists the
// live groups, and when its input ends it kills those of the last line.
const wardenScript = `while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups`

var wardenOrders = sync.OnceValue(func() io.Writer {
	warden := exec.Command("/bin/sh", "-c", wardenScript)
	warden.Dir = "/"
	// In a group of its own, it is spared a signal that is sent to ours.
	warden.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	orders, err := warden.StdinPipe()
	if err != nil || warden.Start() != nil {
		return io.Discard
	}
	return orders
})

type roster struct {
	mu     sync.Mutex
	groups map[members]struct{}
}

var live roster

func (r *roster) set(warden io.Writer, group members, isLive bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.groups == nil {
		r.groups = map[members]struct{}{}
	}
	if isLive {
		r.groups[group] = struct{}{}
	} else {
		delete(r.groups, group)
	}
	var line []byte
	for group := range r.groups {
		line = strconv.AppendInt(append(line, ' '), -int64(group), 10)
	}
	_, _ = warden.Write(append(line, '\n')) // without a warden, End still works
}
