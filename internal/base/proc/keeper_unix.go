//go:build unix

package proc

import (
	"encoding/gob"
	"errors"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// keeperName is the only argument of a keeper: this program, run again to be the parent of one
// command at a time. A keeper adopts the command's orphans, so none can get away by starting a
// session, and it kills them all when its socket closes, so none outlives a program that is killed.
const keeperName = "rcf-keeper"

// killPatience bounds the wait for a process that cannot be killed, such as another user's.
const killPatience = 5 * time.Second

// It starts here, and not in main, so that it skips the set-up of larger packages and works in any test binary.
func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		if keep() != nil {
			os.Exit(1)
		}
		syscall.Exit(0)
	}
}

// An order is a message to a keeper. The files of a Start come beside it.
type order struct {
	Start  *launch
	Signal syscall.Signal
	All    bool
	Kill   bool
	// SetsTimer has everything killed after Wait, unless that is zero.
	SetsTimer bool
	Wait      time.Duration
}

type launch struct {
	Path, Dir  string
	Args, Env  []string
	Attributes *syscall.SysProcAttr
	files      []uintptr
}

// news is a message from a keeper: PID or Errno after a Start, then Exit, then Gone after a Kill.
type news struct {
	PID   int
	Errno syscall.Errno
	Exit  Exit
	Gone  bool
}

type keeper struct {
	news   *gob.Encoder
	deaths chan os.Signal
	// command is the id of the last one started, and of its session.
	command int
	running bool
	timer   <-chan time.Time
}

func keep() error {
	socket, err := net.FileConn(os.Stdin)
	if err != nil {
		return err
	}
	adoptOrphans()
	k := &keeper{news: gob.NewEncoder(socket), deaths: make(chan os.Signal, 1)}
	signal.Notify(k.deaths, syscall.SIGCHLD)
	// A service manager signals every process of a unit. These are caught, not ignored, or commands would ignore them too.
	for _, stop := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(stop) {
			signal.Notify(make(chan os.Signal, 1), stop)
		}
	}
	orders := make(chan order)
	go readOrders(socket.(*net.UnixConn), orders)
	for {
		select {
		case <-k.deaths:
			k.reap()
		case <-k.timer:
			if err := k.killAll(); err != nil {
				return err
			}
		case next, open := <-orders:
			if !open {
				return k.killAll()
			}
			if err := k.obey(next); err != nil {
				return err
			}
		}
	}
}

func (k *keeper) obey(o order) error {
	switch {
	case o.Start != nil:
		k.start(o.Start)
	case o.Kill:
		if err := k.killAll(); err != nil {
			return err
		}
		k.tell(news{Gone: true})
	case o.SetsTimer:
		if k.timer = nil; o.Wait > 0 {
			k.timer = time.After(o.Wait)
		}
	case o.All:
		if k.reap() || !seesEveryDescendant {
			k.signalAll(o.Signal)
		}
	case k.running:
		_ = syscall.Kill(k.command, o.Signal) // it may have exited
	}
	return nil
}

func (k *keeper) tell(n news) { _ = k.news.Encode(n) } // if the owner is gone, the orders end too

func (k *keeper) start(l *launch) {
	attributes := l.Attributes
	if attributes == nil {
		attributes = &syscall.SysProcAttr{}
	}
	attributes.Setsid = true
	dieWithParent(attributes)
	pid, err := syscall.ForkExec(l.Path, l.Args, &syscall.ProcAttr{Dir: l.Dir, Env: l.Env, Files: l.files, Sys: attributes})
	for _, fd := range l.files {
		syscall.Close(int(fd))
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	if err != nil && errno == 0 {
		errno = syscall.EINVAL
	}
	k.command, k.running = pid, err == nil
	k.tell(news{PID: pid, Errno: errno})
}

// reap collects the children that have exited, and reports whether others remain.
func (k *keeper) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil || pid == 0:
			return err == nil
		case pid == k.command && k.running:
			exit := Exit{Code: status.ExitStatus()}
			if status.Signaled() {
				exit.Signal = status.Signal()
			}
			k.running = false
			k.tell(news{Exit: exit})
		}
	}
}

func (k *keeper) signalAll(signal syscall.Signal) {
	if k.command == 0 {
		return
	}
	// The list comes first: where orphans are not adopted, a parent's death hides its children.
	listed := descendants(os.Getpid(), k.command)
	// The group is signalled in one call, so that none of it sees the others go first.
	wholeGroup := k.running && syscall.Kill(-k.command, signal) == nil
	for _, pid := range listed {
		if group, _ := syscall.Getpgid(pid); !wholeGroup || group != k.command {
			_ = syscall.Kill(pid, signal) // it may have exited
		}
	}
}

// killAll goes round until no child is left, because one may fork while the list is read.
func (k *keeper) killAll() error {
	if !seesEveryDescendant {
		k.signalAll(syscall.SIGKILL)
	}
	for deadline := time.Now().Add(killPatience); k.reap(); {
		if time.Now().After(deadline) {
			return os.ErrDeadlineExceeded
		}
		k.signalAll(syscall.SIGKILL)
		select {
		case <-k.deaths:
		case <-time.After(10 * time.Millisecond):
		}
	}
	k.command, k.timer = 0, nil
	return nil
}

func readOrders(socket *net.UnixConn, orders chan<- order) {
	defer close(orders)
	reader := &fileReader{socket: socket}
	for decoder := gob.NewDecoder(reader); ; {
		var next order
		if decoder.Decode(&next) != nil {
			return
		}
		if next.Start != nil {
			next.Start.files, reader.files = reader.files, nil
		}
		orders <- next
	}
}

// A fileReader reads a socket's bytes, and sets aside the files that come with them.
type fileReader struct {
	socket *net.UnixConn
	files  []uintptr
}

func (r *fileReader) Read(data []byte) (int, error) {
	var control [128]byte
	n, controlled, _, _, err := r.socket.ReadMsgUnix(data, control[:])
	if err != nil {
		return 0, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlled])
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message) // nothing else is sent
		for _, fd := range fds {
			r.files = append(r.files, uintptr(fd))
		}
	}
	return n, err
}
