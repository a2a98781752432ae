package probes

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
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

// A process is one running copy of the subject.
type process struct {
	*proc.Child
	name   string
	args   []string
	stream *protocol.Stream
	// sent is closed once all that has been sent so far is written.
	sent chan struct{}
	// ended is set once its last arrival has been taken, and killed if the script asked for that.
	ended, killed bool
}

// startProcess delivers a subject's lines to inbox, and then one arrival with an error.
func startProcess(name string, cmd *exec.Cmd, inbox chan<- arrival, stderr io.Writer) (*process, error) {
	p := &process{name: name, args: cmd.Args, sent: make(chan struct{})}
	close(p.sent)
	var err error
	p.Child, err = proc.Start(cmd, proc.Streams{Input: proc.OnStdin, Stderr: proc.CopyTo(stderr), Stdout: func(stdout io.Reader) {
		lines := protocol.NewStream(stdout, nil)
		for next := (arrival{}); next.err == nil; inbox <- next {
			next = arrival{from: p}
			if next.err = lines.ReadObject(&next.line); errors.Is(next.err, os.ErrClosed) {
				next.err = io.EOF
			}
			next.at = time.Now()
		}
	}})
	if err != nil {
		return nil, err
	}
	p.stream = protocol.NewStream(nil, p.Input)
	go func() {
		<-p.Exited()
		p.kill()
	}()
	return p, nil
}

func (p *process) kill() { p.SignalAll(syscall.SIGKILL) }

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
	p.Input.Close()
	select {
	case <-p.Exited():
	case <-time.After(grace):
	}
	p.kill()
}
