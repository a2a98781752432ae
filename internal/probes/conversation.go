package probes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/internal/probes/result"
)

const (
	// maxReceivedBytes bounds what one probe holds in memory.
	maxReceivedBytes  = 64 << 20
	codeUnknownMethod = -32601
)

// A conversation is what a trial's subjects have said, and what they are owed.
// Only the script's goroutine touches it: messages are served while the script waits.
type conversation struct {
	inbox    chan arrival
	received int
	// waitingFor is the method of the call in hand, whose id is lastID.
	waitingFor string
	lastID     int
	// result and refusal are the last answer.
	result, refusal value
	events, handled []value
	replies         map[string]*gojq.Query
	held            []request
}

// A request is one from the subject.
type request struct {
	from   *process
	id     json.RawMessage
	method string
	params value
}

// call sends a request, and serves the subjects until it is answered.
func (t *trial) call(ctx context.Context, to *process, method string, params value) error {
	t.lastID++
	t.waitingFor = method
	t.record(time.Now(), result.Called, method, to, params)
	to.send(message{ID: json.RawMessage(strconv.Itoa(t.lastID)), Method: method, Params: encode(params)})
	err := t.serveUntil(ctx, func() bool { return t.waitingFor == "" })
	if errors.Is(err, context.DeadlineExceeded) {
		return &stopError{Cause: result.SetUp, Check: "the subject hung", Expected: "an answer to " + method, Seen: t.outOfTime()}
	}
	return err
}

func (t *trial) refused(method string) error {
	return &stopError{Cause: result.SetUp, Check: "the subject refused " + method, Expected: "a result", Seen: string(encode(t.refusal))}
}

// serveUntil takes messages until done, which it asks whenever a call is answered or none are waiting.
func (t *trial) serveUntil(ctx context.Context, done func() bool) error {
	for !done() {
		calling := t.waitingFor != ""
		for more := true; more; more = !calling && len(t.inbox) > 0 {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case next := <-t.inbox:
				if err := t.receive(ctx, next); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (t *trial) receive(ctx context.Context, next arrival) error {
	if next.err != nil {
		return t.streamEnded(next.from, next.err)
	}
	if t.received += len(next.line); t.received > maxReceivedBytes {
		return brokeProtocol(fmt.Sprintf("at most %d MiB of messages", maxReceivedBytes>>20), "more")
	}
	var m message
	if json.Unmarshal(next.line, &m) != nil || m.Method == "" && (m.ID == nil || m.Version == "" && m.Result == nil && m.Error == nil) {
		return printedNoise(string(next.line))
	}
	params := decode(m.Params)
	switch {
	case m.Method == "":
		return t.receiveAnswer(next, m)
	case m.ID != nil:
		t.record(next.at, result.Asked, m.Method, next.from, params)
		if m.Method == protocol.MethodHandle {
			t.handled = append(t.handled, params)
		}
		return t.reply(ctx, request{next.from, m.ID, m.Method, params})
	case m.Method == protocol.MethodEvent:
		record, _ := params.(object)
		name, _ := record["event"].(string)
		t.record(next.at, result.Logged, name, next.from, params)
		t.events = append(t.events, params)
	default:
		t.record(next.at, result.Notified, m.Method, next.from, params)
	}
	return nil
}

func (t *trial) receiveAnswer(next arrival, m message) error {
	if t.waitingFor == "" || string(m.ID) != strconv.Itoa(t.lastID) {
		return brokeProtocol("one answer to each request, with its id", string(next.line))
	}
	if t.result, t.refusal = decode(m.Result), decode(m.Error); t.refusal != nil {
		t.result = nil
		t.record(next.at, result.Refused, t.waitingFor, next.from, t.refusal)
	} else {
		t.record(next.at, result.Answered, t.waitingFor, next.from, t.result)
	}
	t.waitingFor = ""
	return nil
}

// reply answers a request as the script has said to, or holds it.
func (t *trial) reply(ctx context.Context, r request) error {
	if r.from.killed {
		return nil
	}
	var answer message
	var err error
	var results []value
	switch query := t.replies[r.method]; {
	case query != nil:
		results, err = t.evaluate(ctx, query, r.params)
	case r.method == protocol.MethodHandle:
		results = []value{object{"outcome": protocol.OutcomeSucceed}}
	default:
		answer.Error = encode(object{"code": codeUnknownMethod, "message": "this probe has no reply to " + r.method})
	}
	switch raised, isRaised := errors.AsType[gojq.ValueError](err); {
	case isRaised:
		text, _ := raised.Value().(string)
		answer.Error = encode(object{"code": protocol.CodeFailed, "message": cmp.Or(text, raised.Error())})
	case err != nil:
		return fmt.Errorf("the reply to %s: %w", r.method, err)
	case len(results) > 0:
		answer.Result = encode(results[0])
	case answer.Error == nil:
		t.held = append(t.held, r)
		return nil
	}
	answer.ID = r.id
	t.record(time.Now(), result.Replied, r.method, r.from, decode(slices.Concat(answer.Result, answer.Error)))
	r.from.send(answer)
	return nil
}

// streamEnded says what is wrong when a process's stdout can be read no further.
func (t *trial) streamEnded(p *process, why error) error {
	p.ended = true
	if p.killed {
		return nil // its last line may be cut short
	}
	if noise, isNoise := errors.AsType[*protocol.NoiseError](why); isNoise {
		return printedNoise(noise.Start)
	}
	if !errors.Is(why, io.EOF) {
		return brokeProtocol("messages within the limits", why.Error())
	}
	stop := &stopError{Cause: result.SetUp, Check: "the subject died", Expected: "that it runs until its stdin closes", Seen: "it closed its stdout"}
	select {
	case <-p.Exited():
		stop.Seen = p.Exit().Error()
	case <-time.After(pipeGrace):
	}
	if t.waitingFor != "" {
		stop.Expected = "an answer to " + t.waitingFor
	}
	return stop
}

func printedNoise(line string) error {
	return &stopError{Cause: result.SetUp, Check: "the subject printed noise on stdout", Expected: "only JSON-RPC messages; logs belong on stderr", Seen: line}
}

func brokeProtocol(expected, seen string) error {
	return &stopError{Cause: result.SetUp, Check: "the subject broke the protocol", Expected: expected, Seen: seen}
}
