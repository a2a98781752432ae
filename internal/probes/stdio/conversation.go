package stdio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
)

const (
	// eachMethod, in place of a method, lets the expression name one for each request.
	eachMethod        = "-"
	codeUnknownMethod = -32601
	// exitTime is how long to wait for the exit status of a subject whose stdout has closed.
	exitTime = 500 * time.Millisecond
)

// A conversation is what a session's processes have said, and their requests that wait for a reply.
type conversation struct {
	// waitingFor is the method of the pending call, whose id is lastID.
	waitingFor string
	lastID     int
	// result and refusal are the last answer.
	result, refusal engine.Value
	events, handled []engine.Value
	replies         map[string]*engine.Expression
	held            []request
}

// A request is one from the subject.
type request struct {
	from   *process
	id     json.RawMessage
	method string
	params engine.Value
}

// callEach serves both call and try.
func (s *session) callEach(ctx context.Context, step engine.Step) error {
	target, err := s.running(s.inUse)
	if err != nil {
		return err
	}
	requests := []engine.Value{engine.Object{}}
	if expression := step.Expression(1); expression != nil {
		if requests, err = s.trial.Evaluate(ctx, expression, s.trial.State()); err != nil {
			return err
		}
	}
	for _, request := range requests {
		method, params, err := splitRequest(step.Arg(0), request)
		if err != nil {
			return err
		}
		if err := s.call(ctx, target, method, params); err != nil {
			return err
		}
		if s.refusal != nil && step.Name == "call" {
			return s.refused(method)
		}
	}
	return nil
}

func splitRequest(method string, request engine.Value) (string, engine.Object, error) {
	params, isObject := request.(engine.Object)
	if method == eachMethod {
		if method, _ = params["method"].(string); method == "" {
			return "", nil, fmt.Errorf("a request needs a method, and %s has none", gojq.Preview(request))
		}
		if request = params["params"]; request == nil {
			request = engine.Object{}
		}
		params, isObject = request.(engine.Object)
	}
	if !isObject {
		return "", nil, fmt.Errorf("the params of %s must be an object, not %s", method, gojq.Preview(request))
	}
	return method, params, nil
}

// call sends a request, and waits for its answer.
func (s *session) call(ctx context.Context, to *process, method string, params engine.Value) error {
	s.lastID++
	s.waitingFor = method
	s.trial.Record(time.Now(), result.Called, method, to.name, params)
	to.send(message{ID: json.RawMessage(strconv.Itoa(s.lastID)), Method: method, Params: engine.Encode(params)})
	err := s.trial.Wait(ctx, func() bool { return s.waitingFor == "" })
	if errors.Is(err, context.DeadlineExceeded) {
		return &engine.Stop{Check: "the subject hung", Expected: "an answer to " + method, Seen: s.trial.OutOfTime()}
	}
	return err
}

func (s *session) refused(method string) error {
	return &engine.Stop{Check: "the subject refused " + method, Expected: "a result", Seen: string(engine.Encode(s.refusal))}
}

// listen posts each line from a process, and then the end of its lines.
func (s *session) listen(from *process, stdout io.Reader) {
	lines := protocol.NewStream(s.trial.Meter(stdout), nil)
	for {
		var line json.RawMessage
		if err := lines.ReadObject(&line); err != nil {
			s.trial.Post(func() error { return s.streamEnded(from, err) })
			return
		}
		at := time.Now()
		s.trial.Post(func() error { return s.receive(from, at, line) })
	}
}

func (s *session) receive(from *process, at time.Time, line json.RawMessage) error {
	var m message
	if json.Unmarshal(line, &m) != nil || m.Method == "" && (m.ID == nil || m.Version == "" && m.Result == nil && m.Error == nil) {
		return printedOtherText(string(line))
	}
	if m.Method == "" {
		if s.waitingFor == "" || string(m.ID) != strconv.Itoa(s.lastID) {
			return brokeProtocol("one answer to each request, with its id", string(line))
		}
		return s.receiveAnswer(from, at, m)
	}
	params, err := s.trial.Decode(m.Params)
	switch {
	case err != nil:
		return err
	case m.ID != nil:
		s.trial.Record(at, result.Asked, m.Method, from.name, params)
		if m.Method == protocol.MethodHandle {
			s.handled = append(s.handled, params)
		}
		return s.reply(s.ctx, request{from, m.ID, m.Method, params})
	case m.Method == protocol.MethodEvent:
		record, _ := params.(engine.Object)
		name, _ := record["event"].(string)
		s.trial.Record(at, result.Logged, name, from.name, params)
		s.events = append(s.events, params)
	default:
		s.trial.Record(at, result.Notified, m.Method, from.name, params)
	}
	return nil
}

func (s *session) receiveAnswer(from *process, at time.Time, m message) (err error) {
	method := s.waitingFor
	s.waitingFor, s.result = "", nil
	if s.refusal, err = s.trial.Decode(m.Error); s.refusal != nil || err != nil {
		s.trial.Record(at, result.Refused, method, from.name, s.refusal)
		return err
	}
	s.result, err = s.trial.Decode(m.Result)
	s.trial.Record(at, result.Answered, method, from.name, s.result)
	return err
}

func (s *session) setReply(ctx context.Context, step engine.Step) error {
	s.replies[step.Arg(0)] = step.Expression(1)
	held := s.held
	s.held = nil
	for _, request := range held {
		if request.method != step.Arg(0) {
			s.held = append(s.held, request)
		} else if err := s.reply(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// reply answers a request as the script has said to, or holds it.
func (s *session) reply(ctx context.Context, r request) error {
	if r.from.killed {
		return nil
	}
	var results []engine.Value
	var refusal engine.Value
	var err error
	switch expression := s.replies[r.method]; {
	case expression != nil:
		results, err = s.trial.Evaluate(ctx, expression, r.params)
	case r.method == protocol.MethodHandle:
		results = []engine.Value{engine.Object{"outcome": protocol.OutcomeSucceed}}
	default:
		refusal = engine.Object{"code": codeUnknownMethod, "message": "this probe has no reply to " + r.method}
	}
	if raised, isRaised := errors.AsType[gojq.ValueError](err); isRaised {
		text, _ := raised.Value().(string)
		refusal = engine.Object{"code": protocol.CodeFailed, "message": cmp.Or(text, raised.Error())}
	} else if err != nil {
		return fmt.Errorf("the reply to %s: %w", r.method, err)
	}
	switch {
	case refusal != nil:
		s.trial.Record(time.Now(), result.Replied, r.method, r.from.name, refusal)
		r.from.send(message{ID: r.id, Error: engine.Encode(refusal)})
	case len(results) > 0:
		s.trial.Record(time.Now(), result.Replied, r.method, r.from.name, results[0])
		r.from.send(message{ID: r.id, Result: engine.Encode(results[0])})
	default:
		s.held = append(s.held, r)
	}
	return nil
}

// streamEnded says what is wrong when a process's stdout can be read no further.
func (s *session) streamEnded(p *process, why error) error {
	p.ended = true
	if p.killed {
		return nil // its last line may be cut short
	}
	if noise, isNoise := errors.AsType[*protocol.NoiseError](why); isNoise {
		return printedOtherText(noise.Start)
	}
	if _, isStop := errors.AsType[*engine.Stop](why); isStop {
		return why
	}
	if !errors.Is(why, io.EOF) && !errors.Is(why, os.ErrClosed) {
		return brokeProtocol("messages within the limits", why.Error())
	}
	stop := &engine.Stop{Check: "the subject died", Expected: "that it runs until its stdin closes", Seen: "it closed its stdout"}
	select {
	case <-p.Exited():
		stop.Seen = p.Exit().Error()
	case <-time.After(exitTime):
	}
	if s.waitingFor != "" {
		stop.Expected = "an answer to " + s.waitingFor
	}
	return stop
}

func printedOtherText(line string) error {
	return &engine.Stop{Check: "the subject printed something other than JSON-RPC on stdout", Seen: line, Fix: "send its logs to stderr"}
}

func brokeProtocol(expected, seen string) error {
	return &engine.Stop{Check: "the subject broke the protocol", Expected: expected, Seen: seen}
}
