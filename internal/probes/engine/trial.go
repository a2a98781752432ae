package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/probes/result"
)

const inboxSize = 256

// A Trial is one part of one probe, while it is played. Its methods are for the script's goroutine,
// except where they say otherwise.
type Trial struct {
	// Run is what all probes share.
	Run *Run

	probe    *playing
	dir      string
	sessions []opened
	// anchor and line are where the script is, and target is that of a repeated part.
	anchor, target string
	line           int
	compiled       map[*gojq.Query]*gojq.Code
	history        []Value
	budget         budget

	inbox chan func() error
	// written has a token if a stream has had output since the script last looked.
	written chan struct{}
	closed  chan struct{}

	mu      sync.Mutex
	streams map[string]*Tail
}

type opened struct {
	Session
	family *Family
}

func (t *Trial) sessionOf(family *Family) Session {
	return t.sessions[slices.IndexFunc(t.sessions, func(s opened) bool { return s.family == family })].Session
}

func (t *Trial) has(feature string) bool {
	return slices.ContainsFunc(t.sessions, func(s opened) bool { return s.Has(feature) })
}

// State is the usual input of an expression.
func (t *Trial) State() Object {
	probe := t.probe
	state := Object{"history": List(t.history), "answers": probe.answers(), "applied": probe.Answers, "limits": probe.Limits}
	for _, session := range t.sessions {
		session.State(state)
	}
	return state
}

// Post has the script's goroutine call work when a command next waits. An error from work ends the part.
// Any other goroutine may call it. It blocks while the inbox is full, and drops the work once the part has ended.
func (t *Trial) Post(work func() error) {
	select {
	case t.inbox <- work:
	case <-t.closed:
	}
}

// Wait does the work that is posted until done, which it asks after each piece and after any output.
// Its error is the work's, or ctx's.
func (t *Trial) Wait(ctx context.Context, done func() bool) error { return t.serve(ctx, 1, nil, done) }

// serve does up to batch pieces of work between two calls of done, which may be costly.
func (t *Trial) serve(ctx context.Context, batch int, ticks <-chan time.Time, done func() bool) error {
	for !done() {
		for taken := 0; taken == 0 || taken < batch && len(t.inbox) > 0; taken++ {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-ticks:
			case <-t.written:
			case work := <-t.inbox:
				if err := work(); err != nil {
					return err
				}
			}
			if err := t.budget.err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// atMs converts a time to what a history has: milliseconds since the probe began.
func (t *Trial) atMs(at time.Time) int { return int(at.Sub(t.probe.began).Milliseconds()) }

// Record adds to the history. process may be empty.
func (t *Trial) Record(at time.Time, kind result.EntryKind, name, process string, data Value) {
	entry := Object{"atMs": t.atMs(at), "kind": string(kind), "name": name, "data": data}
	if process != "" {
		entry["process"] = process
	}
	t.history = append(t.history, entry)
	_ = t.budget.charge(objectCost + valueCost) // the next wait reports it
}

// Output returns the stream that a script reads as output(NAME). Any goroutine may call it, and write to it.
func (t *Trial) Output(name string) *Tail {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.streams[name] == nil {
		t.streams[name] = &Tail{written: t.written}
	}
	return t.streams[name]
}

// Judged names a family's subject in the report, in place of what it said before. The engine sets Kind and Key.
func (t *Trial) Judged(family string, subject result.Subject) {
	subject.Key, subject.Kind = family, result.ProjectSubject
	if t.Run.options.Settings[family] == nil {
		subject.Kind = result.ReferenceSubject
	}
	t.Run.Secrets.AddCommand(subject.Command)
	subjects := &t.probe.report.Subjects
	if at := slices.IndexFunc(*subjects, func(s result.Subject) bool { return s.Key == family }); at >= 0 {
		(*subjects)[at] = subject
	} else {
		*subjects = append(*subjects, subject)
	}
}

// OutOfTime is what to report as seen when the probe's deadline has passed.
func (t *Trial) OutOfTime() string {
	return fmt.Sprintf("none within the probe's deadline of %s, which --timeout or timeoutMs sets", t.probe.timeout)
}

// conclude adds the result of a check.
func (t *Trial) conclude(name, target string, found outcome) {
	p := t.probe
	p.made[checkID{t.anchor, name, t.target}] = true
	hasSubject := slices.ContainsFunc(t.sessions, func(s opened) bool { return s.family.Judges != "" })
	p.judgedSubject = p.judgedSubject || hasSubject && found.verdict != result.Unjudged
	added := result.Result{
		Anchor: t.anchor, Verdict: found.verdict, Check: name, Target: target,
		Basis: p.excerpt(found.basis), Reason: p.excerpt(found.reason), Fix: p.excerpt(found.fix),
	}
	if found.verdict != result.Fail {
		p.report.Add(added)
		return
	}
	p.fail(added, result.Failure{Cause: result.BrokenRule, Check: name, Expected: found.expected, Seen: found.seen, Line: t.line})
}

// lookUp finds what $NAME stands for in an argument.
func (t *Trial) lookUp(name string) (string, bool) {
	switch name {
	case "BLUEPRINT":
		return t.blueprintDir(), true
	case "PROJECT":
		return t.Run.Root, true
	}
	value, known := t.probe.kept[name]
	if !known {
		value, known = t.probe.answers()[name]
	}
	return Text(value), known
}

// skips returns why a guard keeps its line from running, or "".
func (t *Trial) skips(g guard) string {
	switch {
	case g.name == "":
	case g.isKept && isTruthy(t.probe.kept[g.name]) == g.negate:
		return fmt.Sprintf("it does not apply, since $%s is %s", g.name, gojq.Preview(t.probe.kept[g.name]))
	case !g.isKept && g.negate && t.has(g.name):
		return "it is only for a subject without the feature " + g.name
	case !g.isKept && !g.negate && !t.has(g.name):
		return lacks(g.name)
	}
	return ""
}

func (t *Trial) step(l line) Step {
	step := Step{Name: l.name.text, Args: texts(l.args), family: l.command.family, expressions: l.expressions}
	for i, arg := range l.args {
		if l.expressions[i] == nil {
			step.Args[i] = arg.expand(t.lookUp)
		}
	}
	if l.isCheck() && step.Args[0] != l.args[0].text {
		step.Args[0] = t.probe.excerpt(step.Args[0])
	}
	return step
}
