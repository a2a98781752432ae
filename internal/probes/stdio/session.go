package stdio

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
)

// mainProcess names a process that the script does not.
const mainProcess = "main"

// A session is the subject's processes in one part of a script. They share their storage.
type session struct {
	// ctx has the probe's deadline, for the replies that are worked out while the script waits.
	ctx       context.Context
	trial     *engine.Trial
	command   []string
	greeting  protocol.InitializeParams
	processes []*process
	inUse     string
	hello     protocol.InitializeResult
	described engine.Value
	// cleaned is set once the subject may have stored something, and is called when it has deleted that.
	cleaned func()
	conversation
}

func (command scope) Open(ctx context.Context, trial *engine.Trial) (engine.Session, error) {
	s := &session{ctx: ctx, trial: trial, command: command, conversation: conversation{replies: map[string]*engine.Expression{}}}
	s.greeting = protocol.InitializeParams{Protocol: protocol.Version, Namespace: newNamespace(), ScratchDir: filepath.Join(trial.Dir(), "subject")}
	return s, os.Mkdir(s.greeting.ScratchDir, 0o777)
}

func newNamespace() string { return "rcf_" + strings.ToLower(rand.Text()[:12]) }

func (s *session) State(state engine.Object) {
	state["result"], state["error"], state["subject"] = s.result, s.refusal, s.described
	state["events"], state["handled"] = engine.List(s.events), engine.List(s.handled)
}

func (s *session) Has(feature string) bool { return slices.Contains(s.hello.Features, feature) }

func (s *session) Stderr() string { return s.trial.Output(Name).String() }

// start starts a process, shakes hands with it and makes it the one in use.
func (s *session) start(ctx context.Context, step engine.Step) error {
	name, variables := splitStart(step.Args)
	if _, err := s.running(name); err == nil {
		return fmt.Errorf("the subject's process %q is already running", name)
	}
	t, commandLine := s.trial, shellquote.Join(s.command...)
	t.Judged(Name, result.Subject{Name: s.hello.Name, Command: s.command, Features: s.hello.Features})
	cmd := t.Command(t.Run.Root, s.command)
	cmd.Env = append(cmd.Env, variables...)
	p, err := startProcess(name, cmd, t.Output(Name), s.listen)
	if err != nil {
		return &engine.Stop{Check: "the subject did not start", Expected: "a running " + commandLine, Seen: err.Error()}
	}
	s.processes, s.inUse = append(s.processes, p), name
	if s.cleaned == nil {
		s.cleaned = t.Note(Name, s.greeting.Namespace)
	}
	t.Record(time.Now(), result.Process, "started", name, nil)
	if err := s.call(ctx, p, protocol.MethodInitialize, engine.AsValue(s.greeting)); err != nil {
		return err
	}
	if s.refusal != nil {
		return s.refused(protocol.MethodInitialize)
	}
	var hello protocol.InitializeResult
	if answer := engine.Encode(s.result); json.Unmarshal(answer, &hello) != nil || hello.Protocol < 1 || hello.Protocol > protocol.Version {
		return brokeProtocol(fmt.Sprintf(`{"protocol": %d, "name": TEXT, "features": [TEXT...]} in answer to initialize`, protocol.Version), string(answer))
	}
	hello.Name = cmp.Or(hello.Name, commandLine)
	s.hello, s.described = hello, engine.Object{"name": hello.Name, "features": engine.AsValue(hello.Features)}
	t.Judged(Name, result.Subject{Name: hello.Name, Command: s.command, Features: hello.Features})
	return nil
}

func (s *session) running(name string) (*process, error) {
	for _, p := range s.processes {
		if p.name == name && !p.killed {
			return p, nil
		}
	}
	return nil, fmt.Errorf("the subject has no running process %q", name)
}

func (s *session) use(_ context.Context, step engine.Step) error {
	s.inUse = step.Arg(0)
	_, err := s.running(s.inUse)
	return err
}

// kill returns once all that the process wrote is in the history.
func (s *session) kill(ctx context.Context, step engine.Step) error {
	p, err := s.running(cmp.Or(step.Arg(0), s.inUse))
	if err != nil {
		return err
	}
	p.killed = true
	p.kill()
	if err := s.trial.Wait(ctx, func() bool { return p.ended }); err != nil {
		return err
	}
	_ = p.End(0)
	s.trial.Record(time.Now(), result.Process, "killed", p.name, nil)
	return nil
}

// Close kills all processes but one, and leaves that one to delete the storage that they shared.
func (s *session) Close(ctx context.Context) {
	var last *process
	for _, p := range slices.Backward(s.processes) {
		if last == nil && !p.killed {
			last = p
		} else {
			_ = p.End(0)
		}
	}
	switch {
	case s.processes == nil:
	case last == nil && clean(ctx, s.trial.Command(s.trial.Run.Root, s.command), s.greeting):
		s.cleaned()
	case last != nil && (last.dismiss(ctx) || s.described == nil):
		s.cleaned()
	}
}
