package server

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/rcf/rcf/internal/base/proc"
)

// A Process is one run of the service's command, with all that it starts. It is safe for concurrent use.
type Process struct {
	Port    int
	Started time.Time
	// Address is where it answered, and is empty if it never did.
	Address string
	// StartTime is how long it took to answer.
	StartTime time.Duration

	child  *proc.Child
	output output
	// stopping ends the watch on what the command left behind.
	stopping context.CancelFunc
	watched  chan struct{}
	stop     sync.Once
	// release holds what to give back once the process has ended.
	release []func()

	mu      sync.Mutex
	exit    *Exit
	changed func()
}

// An Exit is how the command ended, and what it left behind.
type Exit struct {
	proc.Exit
	At time.Time
	// Outlived names the processes that ran when the command exited, and Left those that still do.
	Outlived, Left []string
	PortOpen       bool
}

func launch(cmd *exec.Cmd, port int) (*Process, error) {
	p := &Process{Port: port, Started: time.Now(), watched: make(chan struct{})}
	reader := func(stream string) func(io.Reader) {
		return func(r io.Reader) { p.output.read(stream, r, newLauncherLines(cmd.Args), p.notify) }
	}
	launching.RLock()
	defer launching.RUnlock()
	var err error
	if p.child, err = proc.Start(cmd, proc.Streams{Stdout: reader("stdout"), Stderr: reader("stderr")}); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, p.stopping = context.WithCancel(context.Background())
	go p.watch(ctx)
	return p, nil
}

func (p *Process) watch(ctx context.Context) {
	defer close(p.watched)
	exit := Exit{Exit: p.child.Exit(), At: time.Now()}
	Poll(ctx, 24*time.Hour, func() bool {
		exit.Left = nil
		for _, pid := range p.child.Processes() {
			exit.Left = append(exit.Left, processName(pid))
		}
		if p.Exit() == nil {
			exit.Outlived = exit.Left
		}
		_, accepts := acceptingAddress(p.Port)
		exit.PortOpen = accepts && !p.isPortTaken()
		if exit.Left == nil {
			// A probe that sees the exit must see the last lines too.
			_ = p.child.End(0) // the exit is known
		}
		p.mu.Lock()
		p.exit = new(exit)
		p.mu.Unlock()
		p.notify()
		return exit.Left == nil && !exit.PortOpen
	})
}

// isPortTaken reports whether a process that is not the service's listens on its port.
func (p *Process) isPortTaken() bool {
	_, others := listeningPorts(p.child.Processes)
	return slices.Contains(others, p.Port)
}

// otherPorts lists the ports that the service listens on besides its own.
func (p *Process) otherPorts() []int {
	own, _ := listeningPorts(p.child.Processes)
	return slices.DeleteFunc(own, func(port int) bool { return port == p.Port })
}

// OnChange sets the function that is called, on any goroutine, after new output or an exit.
func (p *Process) OnChange(changed func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed = changed
}

func (p *Process) notify() {
	p.mu.Lock()
	changed := p.changed
	p.mu.Unlock()
	if changed != nil {
		changed()
	}
}

// Exit returns nil while the command runs.
func (p *Process) Exit() *Exit {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.exit
}

// Lines returns the output so far, and whether some was dropped for its size.
func (p *Process) Lines() (lines []Line, cut bool) {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.lines, p.output.cut
}

// Signal signals the command alone, as a container's runtime does. Signalling its
// children too would hide a launcher that does not pass signals on.
func (p *Process) Signal(signal syscall.Signal) { p.child.Signal(signal) }

// Stop asks the service to exit, kills what is left after grace, and returns once all its output is read.
func (p *Process) Stop(ctx context.Context, grace time.Duration) {
	p.stop.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		// Its children are signalled only afterwards, since some services take a second SIGTERM as an order to abort.
		p.Signal(syscall.SIGTERM)
		select {
		case <-p.child.Exited():
			p.child.SignalAll(syscall.SIGTERM)
			Poll(ctx, grace, func() bool { return len(p.child.Processes()) == 0 })
		case <-ctx.Done():
		}
		_ = p.child.End(0) // watch records the exit
		p.stopping()
		<-p.watched
		for _, release := range p.release {
			release()
		}
	})
}
