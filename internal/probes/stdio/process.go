package stdio

import (
	"context"
	"encoding/json"
	"io"
	"os/exec"
	"sync"
	"syscall"

	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/base/protocol"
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

// A process is one running copy of the subject.
type process struct {
	*proc.Child
	name string
	// ended is set once its last message has been taken, and killed if the script asked for that.
	ended, killed bool

	mu      sync.Mutex
	unsent  []message
	sending bool
}

// startProcess calls listen on a goroutine of its own. listen may use the process only by way of the inbox.
func startProcess(name string, cmd *exec.Cmd, stderr io.Writer, listen func(*process, io.Reader)) (p *process, err error) {
	started := &process{name: name}
	started.Child, err = proc.Start(cmd, proc.Streams{Input: proc.OnStdin, Stderr: proc.CopyTo(stderr), Stdout: func(stdout io.Reader) { listen(started, stdout) }})
	if err != nil {
		return nil, err
	}
	// What it started may hold its stdout open.
	go func() {
		<-started.Exited()
		started.kill()
	}()
	return started, nil
}

func (p *process) kill() { p.SignalAll(syscall.SIGKILL) }

// send writes messages in order without waiting, since the subject may have stopped reading.
func (p *process) send(m message) {
	m.Version = "2.0"
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unsent = append(p.unsent, m); !p.sending {
		p.sending = true
		go p.flush()
	}
}

func (p *process) flush() {
	stream := protocol.NewStream(nil, p.Input)
	for batch := p.takeUnsent(); batch != nil; batch = p.takeUnsent() {
		for _, m := range batch {
			_ = stream.WriteObject(m) // if it has died, its stdout says so
		}
	}
}

func (p *process) takeUnsent() (batch []message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	batch, p.unsent, p.sending = p.unsent, nil, p.unsent != nil
	return batch
}

// dismiss tells the subject to delete what it stored and exit, and reports whether it did exit cleanly.
func (p *process) dismiss(ctx context.Context) bool {
	p.Input.Close()
	select {
	case <-p.Exited():
	case <-ctx.Done():
	}
	return p.End(0).Err() == nil
}
