package probes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/probes/result"
)

// mainProcess names a process that the script does not.
const mainProcess = "main"

// subjectRequired is the one failure that no waiver excuses.
const subjectRequired = "a subject is required"

// startSubject starts a process, shakes hands with it and makes it the one in use.
func (t *trial) startSubject(ctx context.Context, name string) error {
	if _, err := t.running(name); err == nil {
		return fmt.Errorf("the subject's process %q is running already", name)
	}
	command, judged := t.options.Subject, &t.report.Subject
	judged.Kind = result.ProjectSubject
	if command == nil {
		if t.options.Reference == nil {
			judged.Kind = result.NoSubject
			return &stopError{Cause: result.SetUp, Check: subjectRequired, Expected: "a subject in " + ConfigPath, Seen: "none"}
		}
		command, judged.Kind = t.options.Reference, result.ReferenceSubject
	}
	judged.Command = nil
	for _, arg := range command {
		judged.Command = append(judged.Command, redact.URL(arg))
	}

	p, err := t.launch(name, command)
	if err != nil {
		return &stopError{Cause: result.SetUp, Check: "the subject did not start", Expected: "a running " + shellquote.Join(judged.Command...), Seen: err.Error()}
	}
	t.inUse = name
	t.record(time.Now(), result.Process, "started", p, nil)
	if err := t.call(ctx, p, protocol.MethodInitialize, t.greeting()); err != nil {
		return err
	}
	if t.refusal != nil {
		return t.refused(protocol.MethodInitialize)
	}
	var hello protocol.InitializeResult
	if answer := encode(t.result); json.Unmarshal(answer, &hello) != nil || hello.Protocol < 1 || hello.Protocol > protocol.Version {
		return brokeProtocol(fmt.Sprintf(`{"protocol": %d, "name": TEXT, "features": [TEXT...]} in answer to initialize`, protocol.Version), string(answer))
	}
	judged.Name, judged.Features = cmp.Or(t.excerpt(hello.Name), shellquote.Join(judged.Command...)), hello.Features
	t.subject = object{"name": judged.Name, "features": asValue(hello.Features)}
	return nil
}

func (t *trial) launch(name string, command []string) (*process, error) {
	p, err := startProcess(name, t.scratch.command(t.options.Root, command), t.inbox, &t.stderr)
	if err == nil {
		t.processes = append(t.processes, p)
	}
	return p, err
}

func (t *trial) greeting() value {
	return asValue(protocol.InitializeParams{Protocol: protocol.Version, Namespace: t.namespace, ScratchDir: t.scratch.storage()})
}

func (t *trial) running(name string) (*process, error) {
	for _, p := range t.processes {
		if p.name == name && !p.killed {
			return p, nil
		}
	}
	return nil, fmt.Errorf("the subject has no running process %q", name)
}

// killSubject returns once all that the process wrote is in the history.
func (t *trial) killSubject(ctx context.Context, p *process) error {
	p.killed = true
	p.kill()
	if err := t.serveUntil(ctx, func() bool { return p.ended }); err != nil {
		return err
	}
	p.End(0)
	t.record(time.Now(), result.Process, "killed", p, nil)
	return nil
}

// endSubjects kills all processes but one, and leaves that one to delete the storage that they shared.
func (t *trial) endSubjects(grace time.Duration) {
	if len(t.processes) > 0 && !slices.ContainsFunc(t.processes, func(p *process) bool { return !p.killed }) {
		t.startCleaner(grace)
	}
	defer close(t.inbox)
	go func() {
		for range t.inbox { // what is said now is not judged
		}
	}()
	var last *process
	for _, p := range slices.Backward(t.processes) {
		if last == nil && !p.killed {
			last = p
			continue
		}
		p.kill()
		p.End(0)
	}
	if last != nil {
		last.dismiss(grace)
		last.End(0)
	}
}

// startCleaner starts a process that learns the namespace, and so deletes it when it is dismissed.
func (t *trial) startCleaner(grace time.Duration) {
	p, err := t.launch(mainProcess, t.processes[0].args)
	if err != nil {
		return
	}
	p.send(message{ID: json.RawMessage("0"), Method: protocol.MethodInitialize, Params: encode(t.greeting())})
	for late := time.After(grace); ; {
		select {
		case <-late:
			return
		case next := <-t.inbox:
			if next.from == p {
				return
			}
		}
	}
}
