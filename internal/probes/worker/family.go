// Package worker is the family of probe commands that judge an app's production worker.
//
//	worker run
//	each 'a failure is retried' '.worker.jobs' '.runs.throw.attempts > 1'
//
// It starts the user's own command against a scratch broker, with a kit injected that lists the
// jobs and replaces their bodies. Each command is a drill, which does one thing to every job. A drill
// runs once in a run, however many probes read it. Nothing here knows a stack: see package kits.
//
// docs/workers.md is for users, and docs/kits.md describes the messages.
package worker

import (
	"context"
	_ "embed"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
)

// Name is the family's key in rcf/probes.json.
const Name = "worker"

//go:embed settings.schema.json
var schema []byte

//go:embed worker.jq
var definitions string

// Family returns the worker commands.
func Family() *engine.Family {
	commands := map[string]engine.Command{}
	for _, drill := range []string{"list", "run", "hang", "crash", "stop"} {
		commands[Name+" "+drill] = engine.Command{Run: engine.Do(func(s *session, ctx context.Context, _ engine.Step) error {
			return s.observe(ctx, drill)
		})}
	}
	return &engine.Family{
		Name: Name, Schema: schema, Judges: "jobs", Noun: "worker", Setup: "STACK --worker COMMAND", Timeout: 5 * time.Minute,
		Commands: commands, Definitions: definitions, Begin: begin, Sweep: sweep,
	}
}

type scope struct {
	*app
	noting sync.Once
	forget func()
}

func begin(ctx context.Context, run *engine.Run, setting jsondoc.Raw) (engine.Scope, error) {
	var settings Settings
	if err := json.Unmarshal(setting, &settings); err != nil {
		return nil, err
	}
	for name, value := range settings.Env {
		run.Secrets.AddEnvironment(name + "=" + value)
	}
	for _, line := range slices.Concat(settings.Commands, settings.Producers) {
		words, _ := shellquote.Split(line) // a line that is not valid is refused below
		run.Secrets.AddCommand(words)
	}
	run.Secrets.AddEnvironment(BrokerVariable + "=" + settings.Broker)
	a, err := newApp(ctx, run.Root, settings)
	if err != nil {
		return nil, err
	}
	run.AddEnvFiles(a.dir())
	return &scope{app: a, forget: func() {}}, nil
}

func sweep(_ context.Context, _ *engine.Run, _ jsondoc.Raw, folder string) {
	if strings.HasPrefix(folder, scratchPrefix) {
		_ = os.RemoveAll(filepath.Join(scratchBase(), folder)) // it may be another user's
	}
}

func (s *scope) Open(_ context.Context, trial *engine.Trial) (engine.Session, error) {
	s.noting.Do(func() { s.forget = trial.Note(Name, filepath.Base(s.scratch)) })
	subject := result.Subject{Name: strings.Join(s.Commands, "; ")}
	if words := strings.Fields(subject.Name); shellquote.Join(words...) == subject.Name {
		subject.Command = words
	}
	trial.Judged(Name, subject)
	return &session{app: s.app, found: make([]findings, len(s.commands))}, nil
}

func (s *scope) Close() {
	s.app.Close()
	s.forget()
}

// A session holds the findings of the drills that its script has asked for, by command.
type session struct {
	*app
	found []findings
	state engine.Value
}

func (s *session) observe(ctx context.Context, drill string) error {
	for _, c := range s.commands {
		if c.survey.start(); c.drills[drill] != nil {
			c.drills[drill].start()
		}
	}
	surveys := make([]survey, len(s.commands))
	for i, c := range s.commands {
		var err error
		if surveys[i], err = c.survey.wait(ctx); err != nil {
			return err
		}
		if c.drills[drill] == nil {
			continue
		}
		found, err := c.drills[drill].wait(ctx)
		if err != nil {
			return err
		}
		for name, runs := range found.runs {
			for _, kind := range slices.Sorted(maps.Keys(runs)) {
				s.found[i].add(name, kind, runs[kind])
			}
		}
		if found.shutdown != nil {
			s.found[i].shutdown = found.shutdown
		}
	}
	state, err := s.describe(surveys, s.found)
	s.state = engine.AsValue(state)
	return err
}

func (s *session) State(state engine.Object) { state[Name] = s.state }

func (s *session) Has(string) bool { return false }

func (s *session) Close(context.Context) {}

func (s *session) Stderr() string { return "" }
