package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/probes/result"
)

// A command is a word that a script's line may start with.
type command struct {
	usage       string
	least, most int
	// takesExpressions makes each argument after the first a jq expression.
	takesExpressions bool
	// vet finds mistakes when the script is read. An error from run ends the script.
	vet func(*parser, step)
	run func(*trial, context.Context, step) error
}

// eachMethod, in place of a method, lets the expression name one for each request.
const eachMethod = "-"

var commands = sync.OnceValue(func() map[string]command {
	return map[string]command{
		"anchor":  {"ID", 1, 1, false, (*parser).vetAnchor, (*trial).setAnchor},
		"check":   {"NAME EXPR", 2, 2, true, (*parser).vetCheck, (*trial).check},
		"await":   {"NAME EXPR [MS]", 2, 3, true, (*parser).vetCheck, (*trial).await},
		"keep":    {"NAME EXPR", 2, 2, true, (*parser).vetKeep, (*trial).keep},
		"subject": {"start|use|kill [NAME]", 1, 2, false, (*parser).vetSubject, (*trial).controlSubject},
		"need":    {"FEATURE...", 1, math.MaxInt, false, (*parser).wantSubject, (*trial).need},
		"call":    {"METHOD [EXPR]", 1, 2, true, (*parser).wantSubject, (*trial).callEach},
		"try":     {"METHOD [EXPR]", 1, 2, true, (*parser).wantSubject, (*trial).callEach},
		"on":      {"METHOD EXPR", 2, 2, true, nil, (*trial).setReply},
		"run":     {"PROGRAM [ARG...]", 1, math.MaxInt, false, nil, (*trial).runProgram},
	}
})

func (t *trial) setAnchor(_ context.Context, s step) error {
	t.anchor = s.arg(0)
	return nil
}

func (t *trial) check(ctx context.Context, s step) error {
	if t.holds(ctx, s.queries[1]) {
		t.pass(s.arg(0))
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	expected, seen := t.explain(ctx, s.queries[1])
	t.fail(result.Failure{Cause: result.BrokenRule, Check: s.arg(0), Expected: expected, Seen: seen})
	return nil
}

func (t *trial) await(ctx context.Context, s step) error {
	began, limited := time.Now(), ctx
	if limit := s.queries[2]; limit != nil {
		given, err := t.evaluateOne(ctx, limit)
		if err != nil {
			return err
		}
		ms, isNumber := gojq.ToFloat64(given)
		if !isNumber {
			return fmt.Errorf("await needs milliseconds, not %s", gojq.Preview(given))
		}
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, time.Duration(min(ms, float64(MaxTimeout.Milliseconds())))*time.Millisecond)
		defer cancel()
	}
	err := t.serveUntil(limited, func() bool { return t.holds(ctx, s.queries[1]) })
	if err == nil {
		t.pass(s.arg(0))
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	waited := time.Since(began).Round(100 * time.Millisecond)
	// The deadline may be spent, and the explanation is worth a moment more.
	overtime, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	expected, seen := t.explain(overtime, s.queries[1])
	return &stopError{Cause: result.BrokenRule, Check: s.arg(0), Expected: expected, Seen: fmt.Sprintf("%s, after %s", seen, waited)}
}

func (t *trial) keep(ctx context.Context, s step) error {
	kept, err := t.evaluateOne(ctx, s.queries[1])
	if err == nil {
		t.kept[s.arg(0)] = kept
	}
	return err
}

func (t *trial) controlSubject(ctx context.Context, s step) error {
	action, name := s.arg(0), s.arg(1)
	if action == "start" {
		return t.startSubject(ctx, cmp.Or(name, mainProcess))
	}
	chosen, err := t.running(cmp.Or(name, t.inUse))
	switch {
	case err != nil:
		return err
	case action == "kill":
		return t.killSubject(ctx, chosen)
	}
	t.inUse = name
	return nil
}

func (t *trial) need(_ context.Context, s step) error {
	for _, arg := range s.args {
		if either := strings.Split(arg.text, "|"); !slices.ContainsFunc(either, t.hasFeature) {
			return &stopError{
				Cause: result.SetUp, Check: "the subject lacks a feature",
				Expected: strings.Join(either, " or "), Seen: cmp.Or(strings.Join(t.report.Subject.Features, ", "), "no features"),
			}
		}
	}
	return nil
}

func (t *trial) hasFeature(name string) bool { return slices.Contains(t.report.Subject.Features, name) }

// callEach serves both call and try.
func (t *trial) callEach(ctx context.Context, s step) error {
	target, err := t.running(t.inUse)
	if err != nil {
		return err
	}
	requests := []value{object{}}
	if query := s.queries[1]; query != nil {
		if requests, err = t.evaluate(ctx, query, t.state()); err != nil {
			return err
		}
	}
	for _, request := range requests {
		method, params, err := splitRequest(s.arg(0), request)
		if err != nil {
			return err
		}
		if err := t.call(ctx, target, method, params); err != nil {
			return err
		}
		if t.refusal != nil && s.name.text == "call" {
			return t.refused(method)
		}
	}
	return nil
}

func splitRequest(method string, request value) (string, object, error) {
	params, isObject := request.(object)
	if method == eachMethod {
		if method, _ = params["method"].(string); method == "" {
			return "", nil, fmt.Errorf("a request needs a method, and %s has none", gojq.Preview(request))
		}
		if request = params["params"]; request == nil {
			request = object{}
		}
		params, isObject = request.(object)
	}
	if !isObject {
		return "", nil, fmt.Errorf("the params of %s must be an object, not %s", method, gojq.Preview(request))
	}
	return method, params, nil
}

func (t *trial) setReply(ctx context.Context, s step) error {
	t.replies[s.arg(0)] = s.queries[1]
	held := t.held
	t.held = nil
	for _, request := range held {
		if request.method != s.arg(0) {
			t.held = append(t.held, request)
		} else if err := t.reply(ctx, request); err != nil {
			return err
		}
	}
	return nil
}
