package service

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/probes/service/relay"
	"github.com/rcf/rcf/internal/probes/service/server"
)

// The kinds of entry that this family adds to a history.
const (
	sentEntry       result.EntryKind = "send"
	responseEntry   result.EntryKind = "response"
	outputEntry     result.EntryKind = "output"
	signalEntry     result.EntryKind = "signal"
	dependencyEntry result.EntryKind = "dependency"
)

// A session is one part of a script. It has one process at a time.
type session struct {
	*scope
	trial *engine.Trial
	nonce string
	// hadTrouble is set once the service has exited by itself, or a route that should work has not.
	hadTrouble bool

	current *instance
	// response is that of the last request, and responses are by name.
	last      *exchange
	response  engine.Value
	responses engine.Object
	// ended has a channel for each request that was sent, by name, which is closed when it ends.
	ended map[string]chan struct{}
	// calls ends the requests that are still open when the part does.
	calls    context.Context
	endCalls context.CancelFunc
}

// An instance is a process, with what the script has seen of it.
type instance struct {
	*server.Process
	// borrowed marks the process that probes share, and disturbed one that the next probe should not get.
	borrowed, disturbed bool
	signalled           bool
	pending             int
	kept                []net.Conn
	relay               *relay.Relay
	relayed             string
	// changed is set while a look at the process is waiting in the inbox.
	changed atomic.Bool

	// linesRead counts the process's lines that are in lines, or that came before it was borrowed.
	linesRead int
	lines     []engine.Value
	outputCut bool
	exit      *server.Exit
	// facts add to the scope's.
	facts engine.Object
}

func (s *scope) Open(ctx context.Context, trial *engine.Trial) (engine.Session, error) {
	subject := result.Subject{Command: s.config.Command}
	if nodeEnv, usesNode := s.facts["nodeEnv"].(string); usesNode {
		subject.Name = "Node, with NODE_ENV " + nodeEnv
	}
	trial.Judged(Name, subject)
	opened := &session{scope: s, trial: trial, nonce: randomHex(), responses: engine.Object{}, ended: map[string]chan struct{}{}}
	opened.calls, opened.endCalls = context.WithCancel(ctx)
	return opened, nil
}

// randomHex has the length of a UUID's last group.
func randomHex() string {
	var random [6]byte
	rand.Read(random[:])
	return hex.EncodeToString(random[:])
}

func (s *session) State(state engine.Object) {
	service := maps.Clone(s.facts)
	service["nonce"], service["running"], service["lines"] = s.nonce, false, engine.List(nil)
	if p := s.current; p != nil {
		maps.Copy(service, p.facts)
		service["running"], service["lines"], service["outputCut"] = p.exit == nil, engine.List(p.lines), p.outputCut
		if p.relay != nil {
			service["relay"] = engine.Object{"connections": p.relay.Connections(), "unreachable": p.relay.Unreachable(), "local": p.relay.IsLocal()}
		}
	}
	state["service"], state["response"], state["responses"] = service, s.response, s.responses
}

func (s *session) Has(feature string) bool {
	_, isRoute := s.config.Routes[feature]
	return isRoute || feature == "signals" && runtime.GOOS != "windows"
}

// Stderr leaves out the log of a service that only broke a rule. The history has it.
func (s *session) Stderr() string {
	if !s.hadTrouble {
		return ""
	}
	return s.trial.Output(Name).String()
}

func (s *session) Close(context.Context) {
	s.endCalls()
	s.letGo()
}

// letGo hands the current process back, or has it stopped.
func (s *session) letGo() {
	p := s.current
	if p == nil {
		return
	}
	s.look(p)
	s.current = nil
	p.closeKept()
	if p.relay != nil {
		p.relay.Close()
	}
	if p.borrowed {
		s.service.Return(p.Process, p.disturbed || p.pending > 0)
	} else {
		s.service.Discard(p.Process)
	}
}

func (p *instance) closeKept() {
	for _, conn := range p.kept {
		conn.Close()
	}
	p.kept = nil
}

// adopt makes a process the current one.
func (s *session) adopt(p *instance) {
	s.current = p
	p.facts = engine.Object{
		"port": p.Port, "address": p.Address, "startedAt": epochMs(p.Started),
		"startMs": int(s.service.FirstStart().Milliseconds()),
	}
	s.trial.Record(p.Started, result.Process, "started", "", engine.Object{"port": p.Port, "shared": p.borrowed})
	look := func() error { s.look(p); return nil } //nolint:unparam // the shape of posted work
	p.OnChange(func() {
		if !p.changed.Swap(true) {
			go s.trial.Post(look)
		}
	})
	s.look(p)
}

func epochMs(at time.Time) int { return int(at.UnixMilli()) }

// look brings the state up to date with what a process has done.
func (s *session) look(p *instance) {
	if p != s.current {
		return
	}
	p.changed.Store(false)
	// The exit comes first, so that the lines which led to it are there too.
	exit := p.Exit()
	lines, cut := p.Lines()
	for _, line := range lines[p.linesRead:] {
		text := strings.ToValidUTF8(line.Text, "\uFFFD")
		decoded, err := s.trial.Decode([]byte(text))
		// A line that is too large or too deep to hold cannot be judged.
		if cut = cut || err != nil; err == nil {
			p.lines = append(p.lines, engine.Object{"text": text, "json": decoded, "stream": line.Stream, "at": epochMs(line.At), "byLauncher": line.ByLauncher})
		}
		s.trial.Record(line.At, outputEntry, line.Stream, "", text)
		_, _ = s.trial.Output(Name).Write([]byte(text + "\n")) // it cannot fail
	}
	p.linesRead, p.outputCut = len(lines), p.outputCut || cut
	if exit != nil {
		p.facts["exit"] = describeExit(exit)
		if p.exit == nil {
			s.trial.Record(exit.At, result.Process, "exited", "", p.facts["exit"])
		}
		p.exit, s.hadTrouble = exit, s.hadTrouble || !p.signalled
	}
}

func describeExit(exit *server.Exit) engine.Object {
	described := engine.Object{
		"code": exit.Code, "signal": nil, "at": epochMs(exit.At),
		"left": list(exit.Left), "outlived": list(exit.Outlived), "portOpen": exit.PortOpen,
	}
	if exit.Signal != 0 {
		described["code"], described["signal"] = nil, signalName(exit.Signal)
	}
	return described
}
