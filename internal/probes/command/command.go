// Package command is the family of the script command run, which judges any program by its output.
package command

import (
	"context"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
)

// endGrace is how long a program that is cut short has between SIGTERM and SIGKILL.
const endGrace = 300 * time.Millisecond

// Family returns the family.
func Family() *engine.Family {
	return &engine.Family{
		Name: "command", Noun: "program",
		Commands: map[string]engine.Command{
			"run": {Usage: "PROGRAM [ARG...]", Least: 1, Most: engine.Any, Run: engine.Do((*session).run)},
		},
		Begin: func(context.Context, *engine.Run, jsondoc.Raw) (engine.Scope, error) { return scope{}, nil },
	}
}

type scope struct{}

func (scope) Open(_ context.Context, trial *engine.Trial) (engine.Session, error) {
	return &session{trial: trial}, trial.CopyBlueprint()
}

type session struct {
	trial *engine.Trial
	// last is how the last program ended.
	last   engine.Value
	stderr string
}

func (s *session) State(state engine.Object) { state["run"] = s.last }
func (s *session) Has(string) bool           { return false }
func (s *session) Close(context.Context)     {}
func (s *session) Stderr() string            { return s.stderr }

func (s *session) run(ctx context.Context, step engine.Step) error {
	t, commandLine := s.trial, shellquote.Join(step.Args...)
	var stdout, stderr engine.Tail
	program, err := proc.Start(t.Command(t.WorkDir(), step.Args), proc.Streams{Stdout: proc.CopyTo(&stdout), Stderr: proc.CopyTo(&stderr)})
	if err != nil {
		return &engine.Stop{Check: "a program did not start", Expected: "a running " + commandLine, Seen: err.Error()}
	}
	exited := false
	go func() {
		<-program.Exited()
		t.Post(func() error { exited = true; return nil })
	}()
	err = t.Wait(ctx, func() bool { return exited })
	exit := program.End(endGrace)
	s.stderr = stderr.String()
	s.last = engine.Object{"exitCode": exit.Code, "stdout": stdout.String(), "stderr": s.stderr}
	t.Record(time.Now(), result.Ran, step.Arg(0), "", s.last)
	if ctx.Err() != nil {
		return &engine.Stop{Check: "a program hung", Expected: "the end of " + commandLine, Seen: t.OutOfTime()}
	}
	return err
}
