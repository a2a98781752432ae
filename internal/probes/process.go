package probes

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/base/protocol"
)

const (
	// exitGrace is how long a subject may take to clean up once its stdin is closed.
	// After Ctrl-C it has less, since a second Ctrl-C would leave the scratch folder.
	exitGrace      = 5 * time.Second
	interruptGrace = time.Second
	// pipeGrace is how long to wait for output from a process that has left its group.
	pipeGrace = time.Second
)

// A message is one line of JSON-RPC.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

// An arrival is a line from a process or, with err, the end of its lines.
type arrival struct {
	from *process
	at   time.Time
	line json.RawMessage
	err  error
}

// A child is a running program whose output is being read.
type child struct {
	cmd   *exec.Cmd
	group *proc.Group
	// pipes are our ends of its stdout and stderr, and each of drained is closed once one has been read.
	pipes   []*os.File
	drained []chan struct{}
}

// startChild uses pipes of its own: exec's would wait for any grandchild that inherits them.
func startChild(cmd *exec.Cmd, readStdout, readStderr func(io.Reader)) (*child, error) {
	c := &child{cmd: cmd}
	for _, output := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		ours, theirs, err := os.Pipe()
		if err != nil {
			c.closePipes()
			return nil, err
		}
		defer theirs.Close() // both must stay open until the child has them
		*output, c.pipes = theirs, append(c.pipes, ours)
	}
	var err error
	if c.group, err = proc.Start(cmd); err != nil {
		c.closePipes()
		return nil, err
	}
	for i, read := range []func(io.Reader){readStdout, readStderr} {
		drained := make(chan struct{})
		c.drained = append(c.drained, drained)
		go func() {
			defer close(drained)
			read(c.pipes[i])
		}()
	}
	go func() {
		<-c.group.Exited()
		c.kill() // what it started goes with it
		time.AfterFunc(pipeGrace, c.closePipes)
	}()
	return c, nil
}

func (c *child) closePipes() {
	for _, pipe := range c.pipes {
		pipe.Close()
	}
}

// wait returns once the program is gone and its output has been read.
func (c *child) wait() *os.ProcessState {
	<-c.group.Exited()
	c.kill()
	for _, drained := range c.drained {
		<-drained
	}
	c.closePipes()
	return c.cmd.ProcessState
}

// kill gives the program, and what it started, no chance to tidy up.
func (c *child) kill() { _ = c.group.End(0) }

// A process is one running copy of the subject.
type process struct {
	*child
	name   string
	stdin  io.WriteCloser
	stream *protocol.Stream
	// sent is closed once all that has been sent so far is written.
	sent chan struct{}
	// ended is set once its last arrival has been taken, and killed if the script asked for that.
	ended, killed bool
}

// startProcess delivers a subject's lines to inbox, and then one arrival with an error.
func startProcess(name string, cmd *exec.Cmd, inbox chan<- arrival, stderr io.Writer) (*process, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	p := &process{name: name, stdin: stdin, stream: protocol.NewStream(nil, stdin), sent: make(chan struct{})}
	close(p.sent)
	p.child, err = startChild(cmd, func(stdout io.Reader) {
		lines := protocol.NewStream(stdout, stdin)
		for next := (arrival{}); next.err == nil; inbox <- next {
			next = arrival{from: p}
			if next.err = lines.ReadObject(&next.line); errors.Is(next.err, os.ErrClosed) {
				next.err = io.EOF
			}
			next.at = time.Now()
		}
		discard(stdout) // so that a noisy subject is not kept from cleaning up
	}, copyTo(stderr))
	return p, err
}

func copyTo(w io.Writer) func(io.Reader) {
	return func(r io.Reader) { _, _ = io.Copy(w, r) } // a pipe that fails has ended
}

func discard(r io.Reader) { copyTo(io.Discard)(r) }

// send writes messages in order without waiting, since the subject may have stopped reading.
func (p *process) send(m message) {
	m.Version = "2.0"
	earlier, written := p.sent, make(chan struct{})
	p.sent = written
	go func() {
		defer close(written)
		<-earlier
		_ = p.stream.WriteObject(m) // if it has died, its stdout says so
	}()
}

// dismiss tells the subject to delete what it stored and exit, and sees that it does exit.
func (p *process) dismiss(grace time.Duration) {
	p.stdin.Close()
	select {
	case <-p.group.Exited():
	case <-time.After(grace):
	}
	p.kill()
}
