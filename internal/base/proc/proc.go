// Package proc runs a command so that it can be signalled, and ended together with all that it starts.
//
//	child, err := proc.Start(exec.Command("make"), proc.Streams{Stdout: proc.CopyTo(&log)})
//	select {
//	case <-child.Exited():
//	case <-ctx.Done():
//	}
//	exit := child.End(time.Second)
//
// A child also ends when this program does, even if this program is killed. On Linux and Windows no
// descendant escapes. On macOS one that leaves the session and outlives its parent does.
package proc

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// drainGrace bounds End's wait for output. A process outside the tree, such as an ssh
// master, may have been handed a pipe, and could hold it open for ever.
const drainGrace = 5 * time.Second

// An Input says where a command reads what is written to [Child.Input].
type Input int

// With NoInput and OnFD3, the command's stdin is empty. Windows does not have OnFD3.
const (
	NoInput Input = iota
	OnStdin
	OnFD3
)

// Streams connect a command. Each reader runs in a goroutine of its own, and what it leaves unread is dropped.
type Streams struct {
	Input  Input
	Stdout func(io.Reader)
	// Stderr may be nil. Stdout then reads both streams, in the order in which they were written.
	Stderr func(io.Reader)
}

// CopyTo returns a reader for [Streams] that copies to w.
func CopyTo(w io.Writer) func(io.Reader) {
	return func(r io.Reader) { _, _ = io.Copy(w, r) } // a pipe that fails has ended
}

// An Exit is how a command ended.
type Exit struct {
	// Code is -1 if Signal ended it.
	Code   int
	Signal syscall.Signal
}

func (e Exit) Error() string {
	if e.Signal != 0 {
		return "signal: " + e.Signal.String()
	}
	return "exit status " + strconv.Itoa(e.Code)
}

// Err returns e, or nil if the command succeeded.
func (e Exit) Err() error {
	if e.Code == 0 {
		return nil
	}
	return e
}

// A Child is a started command and its descendants.
type Child struct {
	// Input is nil for NoInput. End closes it.
	Input io.WriteCloser

	tree    *tree
	outputs []*os.File
	reading sync.WaitGroup
	ending  sync.Once
}

// Start runs cmd in a new session. It uses cmd's path, arguments, environment, folder and
// SysProcAttr, and nothing else. The caller must call [Child.End].
func Start(cmd *exec.Cmd, streams Streams) (*Child, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	readers := []func(io.Reader){streams.Stdout}
	if streams.Stderr != nil {
		readers = append(readers, streams.Stderr)
	}
	c := &Child{}
	files, err := c.connect(streams.Input, len(readers))
	if err == nil {
		c.tree, err = startTree(cmd, files)
	}
	closeAll(files)
	if err != nil {
		c.closePipes()
		return nil, err
	}
	for i, read := range readers {
		c.reading.Go(func() {
			read(c.outputs[i])
			CopyTo(io.Discard)(c.outputs[i])
		})
	}
	return c, nil
}

// connect returns the command's files, by descriptor, even with an error.
func (c *Child) connect(input Input, outputs int) (files []*os.File, err error) {
	files = make([]*os.File, 3, 4)
	for fd := 1; fd <= outputs; fd++ {
		var ours *os.File
		if ours, files[fd], err = os.Pipe(); err != nil {
			return files, err
		}
		c.outputs = append(c.outputs, ours)
	}
	files[2] = files[outputs]
	if input != OnStdin {
		if files[0], err = os.Open(os.DevNull); err != nil || input == NoInput {
			return files, err
		}
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return files, err
	}
	if c.Input = ours; input == OnFD3 {
		return append(files, theirs), nil
	}
	files[0] = theirs
	return files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close() // it may be nil, or closed
	}
}

func (c *Child) closePipes() {
	if closeAll(c.outputs); c.Input != nil {
		c.Input.Close()
	}
}

// PID is the command's process id.
func (c *Child) PID() int { return c.tree.pid }

// Exited is closed once the command itself has exited. What it started may still run.
func (c *Child) Exited() <-chan struct{} { return c.tree.exited }

// Exit waits for the command itself to exit.
func (c *Child) Exit() Exit {
	<-c.tree.exited
	return c.tree.exit
}

// Signal sends a signal to the command alone, if it still runs. On Windows, every signal kills.
func (c *Child) Signal(signal syscall.Signal) { c.tree.signal(signal, false) }

// SignalAll sends a signal to the command and to each of its descendants.
func (c *Child) SignalAll(signal syscall.Signal) { c.tree.signal(signal, true) }

// KillAfter kills the command and its descendants after a while, even if this program is stopped
// by then. A later call replaces it, and zero cancels it. It does nothing on Windows.
func (c *Child) KillAfter(wait time.Duration) { c.tree.killAfter(wait) }

// Processes lists the ids of those that still run: the command and its descendants.
func (c *Child) Processes() []int { return c.tree.processes() }

// End sends SIGTERM to all, gives the command up to grace to exit, and kills whatever is left. With no
// grace it sends no SIGTERM, so the command ends as in a crash. It returns once the readers have
// finished, and may be called again, from any goroutine but a reader's.
func (c *Child) End(grace time.Duration) Exit {
	c.ending.Do(func() {
		if grace > 0 {
			c.SignalAll(syscall.SIGTERM)
			select {
			case <-c.Exited():
			case <-time.After(grace):
			}
		}
		c.tree.kill()
		defer time.AfterFunc(drainGrace, c.closePipes).Stop()
		c.reading.Wait()
		c.closePipes()
	})
	return c.Exit()
}
