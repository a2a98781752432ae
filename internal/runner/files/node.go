package files

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/proc"
)

//go:embed host.cjs
var hostScript string

// A request asks a host to describe a module, if it has keys, or else to run it.
type request struct {
	// Source labels what the request prints.
	Source  string      `json:"source"`
	Path    string      `json:"path"`
	Keys    []string    `json:"keys,omitzero"`
	Input   jsondoc.Raw `json:"input,omitzero"`
	Attempt attemptInfo `json:"attempt,omitzero"`
}

// A reply ends a request if it is done, and otherwise reports spend.
type reply struct {
	Done        bool         `json:"done"`
	Description description  `json:"description"`
	Failure     *thrownError `json:"failure"`
	// IsLast means that the host must get no more work.
	IsLast bool `json:"isLast"`
	// IsStray marks a failure of something that an earlier request, Source, left running.
	IsStray bool   `json:"isStray"`
	Source  string `json:"source"`
	Spend   int64  `json:"spend"`
}

type spendReceipt struct {
	Error string `json:"error,omitzero"`
}

// A thrownError is what a module threw.
type thrownError struct {
	Text          string `json:"text"`
	PermanentCode string `json:"permanentCode"`
	// IsUncaught means that it ended the host while the handler was still running.
	IsUncaught bool `json:"isUncaught"`
	// Line and Column locate an import failure.
	Line   int `json:"line"`
	Column int `json:"column"`
}

func (e *thrownError) Error() string { return e.Text }

var errHostDied = errors.New("node exited before the module had finished")

// A nodePool has as many hosts as there have been attempts at once.
type nodePool struct {
	options Options
	mu      sync.Mutex
	idle    []*host
}

// call has a host serve one request, and ends the host if ctx ends first.
func (p *nodePool) call(ctx context.Context, r request, spend func(int64) error) (description, error) {
	h, err := p.take()
	if err != nil {
		return description{}, err
	}
	h.source.Store(r.Source)
	enforceDeadline(ctx, h.Child)
	last, err := h.exchange(ctx, r, spend)
	if err != nil || last.IsLast || h.isUnsafe.Load() {
		h.close()
	} else {
		h.KillAfter(0)
		h.source.Store(idleSource)
		p.mu.Lock()
		p.idle = append(p.idle, h)
		p.mu.Unlock()
	}
	if last.Failure != nil {
		last.Failure.Text = p.options.Secrets.Mask(last.Failure.Text)
		err = last.Failure
	}
	return last.Description, err
}

func (p *nodePool) take() (*host, error) {
	for {
		p.mu.Lock()
		if len(p.idle) == 0 {
			p.mu.Unlock()
			return startHost(p.options)
		}
		h := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		p.mu.Unlock()
		// A timer that an earlier attempt left behind may have failed, or ended the host.
		select {
		case <-h.Exited():
		case <-h.replies:
		default:
			if !h.isUnsafe.Load() {
				return h, nil
			}
		}
		h.close()
	}
}

func (p *nodePool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var closing sync.WaitGroup
	for _, h := range p.idle {
		closing.Go(h.close)
	}
	closing.Wait()
	p.idle = nil
}

// A host is one Node child that runs host.cjs.
type host struct {
	*proc.Child
	replies chan reply
	closed  chan struct{}
	// source labels what it prints.
	source atomic.Value
	// isUnsafe is set by an uncaught error, after which the host gets no more work.
	isUnsafe atomic.Bool
}

const idleSource = "node"

func startHost(options Options) (*host, error) {
	mark := "rcf:" + rand.Text()
	// On stdin, a request could be read by a program that a handler has started. Windows has no other way.
	input, inputFD := proc.OnFD3, "3"
	if runtime.GOOS == "windows" {
		input, inputFD = proc.OnStdin, "0"
	}
	cmd := exec.Command("node", "-e", hostScript, inputFD, mark)
	cmd.Dir, cmd.Env = options.Root, options.Env
	h := &host{replies: make(chan reply, 1), closed: make(chan struct{})}
	h.source.Store(idleSource)
	var message strings.Builder
	var err error
	h.Child, err = startProcess(cmd, input, func(line string) {
		switch piece, isReply := strings.CutPrefix(line, mark); {
		case line == "": // each piece of a reply comes after a line break of its own
		case !isReply:
			options.print(h.source.Load().(string), options.Secrets.Mask(line))
		case piece != "":
			message.WriteString(piece)
		default:
			h.deliver(message.String(), options)
			message.Reset()
		}
	})
	return h, err
}

func (h *host) deliver(message string, options Options) {
	var r reply
	if err := json.Unmarshal([]byte(message), &r); err != nil {
		r = reply{Done: true, IsLast: true, Failure: &thrownError{Text: "node's reply cannot be read: " + err.Error()}}
	}
	if r.IsStray {
		h.isUnsafe.Store(true)
		options.print(cmp.Or(r.Source, idleSource), "uncaught outside any attempt: "+options.Secrets.Mask(r.Failure.Text))
		return
	}
	select {
	case h.replies <- r:
	case <-h.closed:
	}
}

// exchange returns the reply that ends a request.
func (h *host) exchange(ctx context.Context, r request, spend func(int64) error) (reply, error) {
	h.send(jsondoc.Compact(r))
	for {
		select {
		case <-ctx.Done():
			return reply{}, ctx.Err()
		case next := <-h.replies:
			if next.Done {
				return next, nil
			}
			var receipt spendReceipt
			if err := spend(next.Spend); err != nil {
				receipt.Error = err.Error()
			}
			h.send(jsondoc.Compact(receipt))
		case <-h.Exited():
			return h.finalReply()
		}
	}
}

// finalReply returns the reply that a host sent just before it exited, if any.
func (h *host) finalReply() (reply, error) {
	ended := make(chan proc.Exit, 1)
	go func() { ended <- h.End(grace) }()
	for {
		select {
		case last := <-h.replies:
			if last.IsLast = true; last.Done {
				return last, nil
			}
		case result := <-ended:
			if len(h.replies) > 0 {
				ended <- result
				continue
			}
			return reply{}, markIfTerminated(fmt.Errorf("%w (%w)", errHostDied, result), result)
		}
	}
}

// send does not wait, as a host that is stuck in a loop reads nothing. If it has died, its exit is noticed elsewhere.
func (h *host) send(message []byte) {
	go func() { _, _ = h.Input.Write(append(message, '\n')) }()
}

func (h *host) close() {
	close(h.closed)
	h.send([]byte(`{"stop":true}`))
	_ = h.End(grace) // the request's outcome is known already
}
