package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/probes/service/server"
)

// stopGrace is how long service stop lets a service finish, and write its last lines.
const stopGrace = 10 * time.Second

type startOptions struct {
	server.Options
	// relay is the variable of the dependency to put behind a relay.
	relay string
}

func parseStart(args []string) (options startOptions, err error) {
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "--port-taken":
			options.PortTaken = true
		case arg == "--unset" && len(args) > 1:
			args = args[1:]
			options.Unset = append(options.Unset, args[0])
		case arg == "--relay" && len(args) > 1:
			args = args[1:]
			options.relay = args[0]
		case strings.Index(arg, "=") > 0 && !strings.HasPrefix(arg, "-"):
			options.Set = append(options.Set, arg)
		default:
			return options, fmt.Errorf("%q is not a way to start the service", arg)
		}
	}
	return options, nil
}

func vetStart(args []string) (mistake, fix string) {
	// An argument such as $setting is known only when the script runs.
	if _, err := parseStart(args); err != nil && !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "$") }) {
		return err.Error(), "write VARIABLE=VALUE, --unset VARIABLE, --relay VARIABLE or --port-taken"
	}
	return "", ""
}

func (s *session) start(ctx context.Context, step engine.Step) error {
	options, err := parseStart(step.Args)
	if err != nil {
		return err
	}
	s.letGo()
	options.MayFail = step.Name == "service try"
	p := &instance{relayed: options.relay}
	if p.relayed != "" {
		var settings []string
		if p.relay, settings, err = s.openRelay(p.relayed); err != nil {
			return err
		}
		options.Set = append(options.Set, settings...)
	}
	if p.Process, err = s.service.Start(ctx, options.Options); err != nil {
		if p.relay == nil {
			return s.asStop(err)
		}
		p.relay.Close()
		if failure, isStart := errors.AsType[*server.StartError](err); isStart && s.service.FirstStart() > 0 {
			return &engine.Skip{Reason: fmt.Sprintf("the service does not start with %s behind a relay, as happens with TLS: %s", p.relayed, failure.Reason)}
		}
		return s.asStop(err)
	}
	s.adopt(p)
	if p.relay != nil {
		p.facts["dependencies"] = s.config.dependencies(p.relayed, p.relay.Address())
	}
	return nil
}

// asStop makes a failure to start the service's own, with its last output.
func (s *session) asStop(err error) error {
	failure, isStart := errors.AsType[*server.StartError](err)
	if !isStart {
		return err
	}
	// A report shows only the end, and the cause may be further up.
	for line := range strings.Lines(strings.ToValidUTF8(failure.Output, "\uFFFD")) {
		s.trial.Record(time.Now(), outputEntry, "output", "", strings.TrimSuffix(line, "\n"))
	}
	return &engine.Stop{Check: "the service did not start", Seen: failure.Reason, Fix: failure.Advice, Stderr: failure.Output}
}

// process returns the current process. A part that has started none gets the one that probes share.
func (s *session) process(ctx context.Context) (*instance, error) {
	if s.current == nil {
		borrowed, err := s.service.Borrow(ctx)
		if err != nil {
			return nil, s.asStop(err)
		}
		earlier, _ := borrowed.Lines()
		s.adopt(&instance{Process: borrowed, borrowed: true, linesRead: len(earlier)})
	}
	return s.current, nil
}

func (s *session) stop(ctx context.Context, _ engine.Step) error {
	p, err := s.process(ctx)
	if err != nil {
		return err
	}
	s.look(p)
	p.disturbed, p.signalled = true, true
	p.closeKept()
	s.trial.Record(time.Now(), result.Process, "stopped", "", nil)
	p.Stop(ctx, stopGrace)
	s.look(p)
	return ctx.Err()
}

func vetSignal(args []string) (mistake, fix string) {
	if _, err := findSignal(args[0]); err != nil && !strings.Contains(args[0], "$") {
		return err.Error(), "use one of " + strings.Join(slices.Sorted(maps.Keys(signals())), ", ")
	}
	return "", ""
}

func findSignal(name string) (syscall.Signal, error) {
	signal, known := signals()[strings.TrimPrefix(name, "SIG")]
	if !known {
		return 0, fmt.Errorf("unknown signal %q", name)
	}
	return signal, nil
}

func signalName(signal syscall.Signal) string {
	for name, known := range signals() {
		if known == signal {
			return name
		}
	}
	return strconv.Itoa(int(signal))
}

func (s *session) signal(ctx context.Context, step engine.Step) error {
	signal, err := findSignal(step.Arg(0))
	if err != nil {
		return err
	}
	if !s.Has("signals") {
		return &engine.Skip{Reason: "this system has no signals"}
	}
	p, err := s.process(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	p.disturbed, p.signalled, p.facts["signalledAt"] = true, true, epochMs(now)
	s.trial.Record(now, signalEntry, signalName(signal), "", nil)
	p.Signal(signal)
	return nil
}
