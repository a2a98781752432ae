// Package server starts copies of the user's service, each on a free port, and watches them.
//
//	service := server.New(server.Spec{Command: []string{"node", "server.js"}, Dir: root, Env: os.Environ(), Greet: greet})
//	defer service.Close()
//	process, err := service.Start(ctx, server.Options{})
//	defer service.Discard(process)
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/proc"
)

const (
	// StopGrace is how long a process gets to exit when its probe is done with it.
	StopGrace           = 3 * time.Second
	defaultStartTimeout = 30 * time.Second
	// patience is how long rcf waits for a service to warm up, or for a start that is unlikely to end well.
	patience = 10 * time.Second
)

// A Spec says how to run a service.
type Spec struct {
	// Command and Env may hold $PORT. Build runs once, before the first start.
	Command, Build []string
	Dir            string
	Env            []string
	// StartTimeout has a default.
	StartTimeout time.Duration
	// Single allows only one copy at a time.
	Single bool
	// Greet waits for an HTTP answer. An open port is not enough: some servers open it before their workers are up.
	// A service that answers, but is not warm yet, gets some more time.
	Greet func(ctx context.Context, address string) (isWarm bool, err error)
}

// Options change one start.
type Options struct {
	// Set holds NAME=VALUE pairs, and Unset the names of variables to leave out.
	Set, Unset []string
	// MayFail returns a process that did not serve, in place of an error.
	MayFail bool
	// PortTaken has rcf listen on the service's port first.
	PortTaken bool
}

// A StartError is a service that did not come to answer requests.
type StartError struct{ Reason, Advice, Output string }

func (e *StartError) Error() string { return e.Reason }

var errPortLost = errors.New("another program took the port")

// A Service is the user's service, for one run of probes. It is safe for concurrent use.
type Service struct {
	spec  Spec
	turns turns
	// first and shared are locks, held for the first start and by the probe that has the shared process.
	first, shared chan struct{}
	// firstStart is how long the first start took. If it failed, broken says why, and no other is tried.
	firstStart time.Duration
	broken     error
	stopping   sync.WaitGroup
}

// New starts nothing yet.
func New(spec Spec) *Service {
	return &Service{spec: spec, turns: turns{single: spec.Single}, first: make(chan struct{}, 1), shared: make(chan struct{}, 1)}
}

func lock(ctx context.Context, held chan struct{}) error {
	select {
	case held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// prove builds the service and starts it once, alone and as configured. So migrations do not race,
// and a start that fails later fails because of what its probe changed.
func (s *Service) prove(ctx context.Context) error {
	if err := lock(ctx, s.first); err != nil {
		return err
	}
	defer func() { <-s.first }()
	if s.firstStart > 0 || s.broken != nil {
		return s.broken
	}
	err := s.build(ctx)
	if err == nil {
		var p *Process
		if p, err = s.startInTurn(ctx, Options{}, anyCompany, false); err == nil {
			s.firstStart = p.StartTime
			s.turns.update(func() { s.turns.spare, s.turns.spareIsNew = p, true })
		}
	}
	if ctx.Err() == nil {
		s.broken = err
	}
	return err
}

// FirstStart is how long the first copy took to answer, with no other in its way. Call it after a start.
func (s *Service) FirstStart() time.Duration { return s.firstStart }

// Start starts a new copy and waits until it answers. The caller must pass it to [Service.Discard].
func (s *Service) Start(ctx context.Context, options Options) (*Process, error) {
	if err := s.prove(ctx); err != nil {
		return nil, err
	}
	if options.MayFail {
		return s.startInTurn(ctx, options, provenCompany, false)
	}
	if options.Set == nil && options.Unset == nil && !options.PortTaken {
		if p := s.turns.takeNew(); p != nil {
			return p, nil
		}
	}
	return s.startAnother(ctx, options)
}

func (s *Service) startAnother(ctx context.Context, options Options) (*Process, error) {
	p, err := s.startInTurn(ctx, options, anyCompany, false)
	if _, failed := errors.AsType[*StartError](err); failed {
		// Another copy may hold a lock that it needs.
		return s.startInTurn(ctx, options, noCompany, true)
	}
	return p, err
}

// Borrow returns the process that probes take turns with. The caller must pass it to [Service.Return].
func (s *Service) Borrow(ctx context.Context) (p *Process, err error) {
	s.turns.update(func() { s.turns.borrowers++ })
	if err = s.prove(ctx); err == nil {
		err = lock(ctx, s.shared)
	}
	if err != nil {
		s.turns.update(func() { s.turns.borrowers-- })
		return nil, err
	}
	s.turns.update(func() { p, s.turns.spare, s.turns.spareIsNew = s.turns.spare, nil, false })
	if p != nil && p.Exit() != nil {
		s.Discard(p)
		p = nil
	}
	if p == nil {
		p, err = s.startAnother(ctx, Options{})
	}
	if err == nil {
		err = s.turns.lend(ctx)
	}
	if err != nil {
		s.endLoan(p)
		return nil, err
	}
	return p, nil
}

// Return gives a borrowed process back. One that was disturbed is stopped.
func (s *Service) Return(p *Process, disturbed bool) {
	if p.OnChange(nil); disturbed {
		s.Discard(p)
		p = nil
	}
	s.endLoan(p)
}

func (s *Service) endLoan(spare *Process) {
	s.turns.update(func() { s.turns.spare, s.turns.lent, s.turns.borrowers = spare, false, s.turns.borrowers-1 })
	<-s.shared
}

// Discard stops a process in the background.
func (s *Service) Discard(p *Process) {
	p.OnChange(nil)
	s.stopping.Go(func() { p.Stop(context.Background(), StopGrace) })
}

// Close returns once every process has ended.
func (s *Service) Close() {
	if s.turns.spare != nil {
		s.Discard(s.turns.spare)
	}
	s.stopping.Wait()
}

func (s *Service) build(ctx context.Context) error {
	if s.spec.Build == nil {
		return nil
	}
	failure := &StartError{Advice: `fix the build, or "build" in rcf/probes.json`}
	var log output
	child, err := proc.Start(s.command(s.spec.Build, s.spec.Env), proc.Streams{Stdout: func(r io.Reader) { log.read("", r, &launcherLines{}, func() {}) }})
	if err == nil {
		select {
		case <-child.Exited():
		case <-ctx.Done():
		}
		if err = child.End(0).Err(); err == nil {
			return nil
		}
	}
	failure.Reason, failure.Output = fmt.Sprintf("the build, %s, failed: %v", shellquote.Join(s.spec.Build...), err), log.last()
	return cmp.Or[error](context.Cause(ctx), failure)
}

func (s *Service) command(args, env []string) *exec.Cmd {
	program := args[0]
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(s.spec.Dir, program)
	}
	cmd := exec.Command(program, args[1:]...)
	cmd.Dir, cmd.Env = s.spec.Dir, append(slices.Clip(env), "PWD="+s.spec.Dir)
	return cmd
}

// startInTurn starts a copy when it may. With provesSingle, success shows that copies cannot run side by side.
func (s *Service) startInTurn(ctx context.Context, options Options, need need, provesSingle bool) (*Process, error) {
	turn, err := s.turns.take(ctx, need)
	if err != nil {
		return nil, err
	}
	p, err := s.startOnFreePort(ctx, options)
	if err != nil {
		turn.end()
		return nil, err
	}
	if p.release = append(p.release, turn.end); !options.MayFail {
		turn.served(provesSingle || len(p.otherPorts()) > 0)
	}
	return p, nil
}

func (s *Service) startOnFreePort(ctx context.Context, options Options) (*Process, error) {
	for range 3 {
		if p, err := s.startOnce(ctx, options); !errors.Is(err, errPortLost) {
			return p, err
		}
	}
	return nil, &StartError{
		Reason: "a process that rcf did not start listens on each port that the service was given",
		Advice: "run the service itself, not in a container or through a daemon: rcf sends requests only to its own child",
	}
}

func (s *Service) startOnce(ctx context.Context, options Options) (*Process, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	vacate := func() {}
	if options.PortTaken {
		if vacate, err = occupy(port); err != nil {
			return nil, errPortLost
		}
	}
	env := slices.DeleteFunc(slices.Concat(s.spec.Env, []string{"PORT=$PORT"}, options.Set), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(options.Unset, name)
	})
	p, err := launch(s.command(withPort(s.spec.Command, port), withPort(env, port)), port)
	if err != nil {
		vacate()
		return nil, &StartError{Reason: "cannot run the service: " + err.Error(), Advice: `install it, or fix the service's "command" in rcf/probes.json`}
	}
	p.release = append(p.release, vacate)

	limit := cmp.Or(s.spec.StartTimeout, defaultStartTimeout)
	if options.MayFail {
		limit = min(limit, patience) + 2*s.firstStart
	}
	err = s.awaitAnswer(ctx, p, limit, options.PortTaken)
	failure, failed := errors.AsType[*StartError](err)
	if err == nil || failed && options.MayFail {
		return p, nil
	}
	if p.Stop(ctx, time.Second); failed {
		failure.Output = p.output.last()
	}
	return nil, err
}

// withPort replaces $PORT, ${PORT} and ${PORT:-default}.
func withPort(texts []string, port int) []string {
	reference := regexp.MustCompile(`\$PORT\b|\$\{PORT(:?-[^}]*)?\}`)
	replaced := make([]string, len(texts))
	for i, text := range texts {
		replaced[i] = reference.ReplaceAllLiteralString(text, strconv.Itoa(port))
	}
	return replaced
}
