//go:build unix

package proc

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// A tree is a command and its descendants, which a keeper watches for us.
type tree struct {
	pid    int
	exit   Exit
	exited chan struct{}
	// gone is closed once the keeper has nothing more to say.
	gone chan struct{}

	mu sync.Mutex
	// keeper is nil once the tree is killed, since it then serves another.
	keeper *link
}

func startTree(cmd *exec.Cmd, files []*os.File) (*tree, error) {
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return nil, err
	}
	start := order{Start: &launch{Path: cmd.Path, Args: cmd.Args, Env: cmd.Environ(), Dir: dir, Attributes: cmd.SysProcAttr}}
	for {
		keeper, wasIdle, err := takeKeeper()
		if err != nil {
			return nil, fmt.Errorf("start a process to watch %s: %w", cmd.Path, err)
		}
		var started news
		if err := keeper.send(start, files...); err != nil {
			if keeper.dismiss(); wasIdle {
				continue // it was killed while it waited
			}
			return nil, err
		}
		if err := keeper.news.Decode(&started); err != nil {
			keeper.dismiss()
			return nil, fmt.Errorf("the process that was to watch %s ended: %w", cmd.Path, err)
		}
		if started.Errno != 0 {
			keeper.release()
			return nil, &fs.PathError{Op: "fork/exec", Path: cmd.Path, Err: started.Errno}
		}
		t := &tree{pid: started.PID, keeper: keeper, exited: make(chan struct{}), gone: make(chan struct{})}
		go t.listen(keeper)
		return t, nil
	}
}

func (t *tree) listen(keeper *link) {
	defer close(t.gone)
	markExited := sync.OnceFunc(func() { close(t.exited) })
	defer markExited()
	t.exit = Exit{Code: -1, Signal: syscall.SIGKILL}
	for {
		var next news
		switch err := keeper.news.Decode(&next); {
		case err != nil:
			keeper.broken = true
			_ = syscall.Kill(-t.pid, syscall.SIGKILL) // the most that can be done without the keeper
			return
		case next.Gone:
			return
		}
		t.exit = next.Exit
		markExited()
	}
}

func (t *tree) signal(signal syscall.Signal, all bool) { t.tell(order{Signal: signal, All: all}) }

func (t *tree) killAfter(wait time.Duration) { t.tell(order{SetsTimer: true, Wait: wait}) }

func (t *tree) tell(o order) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.keeper != nil {
		_ = t.keeper.send(o) // listen notices a keeper that is gone
	}
}

func (t *tree) processes() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.keeper == nil {
		return nil
	}
	return descendants(t.keeper.process.Process.Pid, t.pid)
}

func (t *tree) kill() {
	t.mu.Lock()
	keeper := t.keeper
	t.keeper = nil
	t.mu.Unlock()
	_ = keeper.send(order{Kill: true}) // listen notices a keeper that is gone
	<-t.gone
	keeper.release()
}

// A link is our end of the socket to a keeper.
type link struct {
	process *exec.Cmd
	socket  *net.UnixConn
	pending bytes.Buffer
	orders  *gob.Encoder
	news    *gob.Decoder
	broken  bool
}

// idle keepers are used again, because starting one takes longer than many commands do.
var idle struct {
	sync.Mutex
	keepers []*link
}

func takeKeeper() (keeper *link, wasIdle bool, err error) {
	idle.Lock()
	if last := len(idle.keepers) - 1; last >= 0 {
		keeper, idle.keepers = idle.keepers[last], idle.keepers[:last]
	}
	idle.Unlock()
	if keeper != nil {
		return keeper, true, nil
	}
	keeper, err = startKeeper()
	return keeper, false, err
}

func startKeeper() (*link, error) {
	self, err := ownProgram()
	if err != nil {
		return nil, err
	}
	// Under the lock, no other child can inherit the pair before it is marked.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), keeperName), os.NewFile(uintptr(pair[1]), keeperName)
	defer ours.Close()
	defer theirs.Close()
	socket, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	keeper := &link{socket: socket.(*net.UnixConn), news: gob.NewDecoder(socket), process: &exec.Cmd{
		Path: self, Args: []string{keeperName}, Env: []string{"GOMAXPROCS=1", "GORACE=atexit_sleep_ms=0"}, Dir: "/", Stdin: theirs,
		// In a session of its own, it does not get a signal that is sent to our group.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	keeper.orders = gob.NewEncoder(&keeper.pending)
	if err := keeper.process.Start(); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return keeper, nil
}

func (l *link) send(o order, files ...*os.File) error {
	defer l.pending.Reset()
	if err := l.orders.Encode(o); err != nil {
		return err
	}
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd()) // which also makes it blocking, as programs expect
		}
		if _, _, err := l.socket.WriteMsgUnix(l.pending.Next(1), syscall.UnixRights(fds...), nil); err != nil {
			return err
		}
	}
	_, err := l.pending.WriteTo(l.socket)
	return err
}

func (l *link) release() {
	if l.broken {
		l.dismiss()
		return
	}
	idle.Lock()
	defer idle.Unlock()
	idle.keepers = append(idle.keepers, l)
}

func (l *link) dismiss() {
	l.socket.Close()
	_ = l.process.Wait() // it has nothing to report
}

// Tidy ends the helper processes that wait for the next Start. They also end by themselves,
// a moment after this program does.
func Tidy() {
	idle.Lock()
	keepers := idle.keepers
	idle.keepers = nil
	idle.Unlock()
	var leaving sync.WaitGroup
	for _, keeper := range keepers {
		leaving.Go(keeper.dismiss)
	}
	leaving.Wait()
}
