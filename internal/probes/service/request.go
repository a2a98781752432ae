package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/service/server"
	"github.com/rcf/rcf/internal/probes/service/wire"
)

const (
	maxPending = 200
	// A history has this much of a body, a summary less, and the state all of a sent one up to its own limit.
	recordedBytes, summaryBytes, maxSentBodyBytes = 2000, 200, 1 << 20
	// headStart is how long a service gets to begin on a request that it has read.
	headStart = 100 * time.Millisecond
)

// An exchange is a request on its way.
type exchange struct {
	call
	request wire.Request
	// taken is set once the service has begun on it, and done once it has ended.
	taken, done bool
	wasRefused  bool
	// skip says why no rule can be judged by it.
	skip *engine.Skip
}

// request runs the commands request, which waits for each answer in turn, and send, which does not.
func (s *session) request(ctx context.Context, step engine.Step) error {
	described := []engine.Value{engine.Object{}}
	if expression := step.Expression(1); expression != nil {
		var err error
		if described, err = s.trial.Evaluate(ctx, expression, s.trial.State()); err != nil {
			return err
		}
	}
	inBackground := step.Name == "send"
	var exchanges []*exchange
	for _, fields := range described {
		c, err := readCall(step.Arg(0), fields)
		if err != nil {
			return err
		}
		e := &exchange{call: c}
		s.last = e
		if err := s.begin(ctx, e, inBackground); err != nil {
			return err
		}
		exchanges = append(exchanges, e)
		if err := s.trial.Wait(ctx, func() bool { return inBackground || e.done }); err != nil {
			return err
		}
	}
	for _, e := range exchanges {
		if err := s.trial.Wait(ctx, func() bool { return e.taken || e.done }); err != nil {
			return err
		}
		if step.Arg(0) == "-" {
			continue
		}
		if e.skip != nil {
			return e.skip
		}
		if p := s.current; e.wasRefused && p.exit != nil && !p.signalled {
			return &engine.Stop{Check: "the service exited", Seen: fmt.Sprintf("it had ended (%v) before %s", p.exit.Exit, e.line()), Fix: "fix what its output reports"}
		}
	}
	return nil
}

func (s *session) begin(ctx context.Context, e *exchange, inBackground bool) error {
	p, err := s.process(ctx)
	if err != nil {
		return err
	}
	if p.pending == maxPending {
		return fmt.Errorf("more than %d requests are open at once", maxPending)
	}
	e.request, err = e.build(&s.config, p.Address)
	if e.skip, e.done = errors.AsType[*engine.Skip](err); e.done {
		s.look(p)
		s.store(e, engine.Object{"headers": engine.Object{}, "summary": e.skip.Reason})
		return nil
	} else if err != nil {
		return err
	}

	p.pending++
	s.trial.Record(time.Now(), sentEntry, e.Name, "", engine.Object{
		"method": e.request.Method, "path": e.request.Target, "headers": headerValue(e.request.Header), "body": shorten(e.request.Body, recordedBytes),
	})
	s.store(e, engine.Object{"pending": true, "headers": engine.Object{}, "sentAt": epochMs(time.Now()), "summary": e.line() + " has no answer yet"})
	if e.taken = e.During != "" || e.ForMs > 0; !e.taken && inBackground || e.HangUp != "" {
		e.request.Written = func(ctx context.Context, conn net.Conn) {
			server.Pause(ctx, headStart/4)
			server.Poll(ctx, usualTimeout, func() bool { return ctx.Err() != nil || !server.IsUnread(conn) })
			server.Pause(ctx, headStart)
			s.trial.Post(func() error { e.taken = true; return nil })
		}
	}
	other, wasSignalled := s.ended[e.During], p.signalled
	ended := make(chan struct{})
	s.ended[e.Name] = ended
	go func() {
		var last attempt
		if other != nil {
			last = e.slowestUntil(s.calls, p.Process, other)
		} else {
			last = e.repeat(s.calls, p.Process)
		}
		if close(ended); last.Open != nil {
			context.AfterFunc(s.calls, func() { last.Open.Close() })
		}
		if errors.Is(last.Err, wire.ErrRefused) && !wasSignalled {
			// The port closes before the news of an exit arrives.
			server.Poll(s.calls, 5*time.Second, func() bool { return p.Exit() != nil })
		}
		s.trial.Post(func() error { return s.finish(p, e, last) })
	}()
	return nil
}

func (e *exchange) line() string {
	return e.request.Method + " " + shorten([]byte(e.request.Target), summaryBytes)
}

func (s *session) finish(p *instance, e *exchange, last attempt) error {
	reply, sent, ended := last.Reply, last.sent, last.ended
	e.done, e.skip, e.wasRefused = true, e.excuse(reply, s.refusal.Load()), errors.Is(reply.Err, wire.ErrRefused)
	p.pending--
	p.disturbed = p.disturbed || reply.Err != nil || reply.Status >= http.StatusInternalServerError
	s.hadTrouble = s.hadTrouble || e.Route != "fails" && reply.Status == http.StatusInternalServerError
	if reply.Open != nil {
		p.kept = append(p.kept, reply.Open)
	}
	s.look(p)
	response := engine.Object{"headers": headerValue(reply.Header), "body": shorten(reply.Body, recordedBytes), "ms": int(ended.Sub(sent).Milliseconds())}
	if reply.Status != 0 {
		response["status"] = reply.Status
	}
	if reply.Err != nil {
		response["error"] = reply.Err.Error()
	}
	s.trial.Record(ended, responseEntry, e.Name, "", maps.Clone(response))

	decoded, err := s.trial.Decode(reply.Body)
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, s.trial.Meter(bytes.NewReader(reply.Body))); err != nil {
		return err
	}
	maps.Copy(response, engine.Object{
		"body": shorten(reply.Body, wire.MaxBodyBytes), "json": decoded, "summary": e.summary(reply),
		"sentAt": epochMs(sent), "endedAt": epochMs(ended), "closed": errors.Is(reply.Err, wire.ErrClosed),
	})
	s.store(e, response)
	return nil
}

// store makes a response the last one, and the one that has its name.
func (s *session) store(e *exchange, response engine.Object) {
	response["name"] = e.Name
	if e.request.Method != "" {
		response["method"], response["path"], response["sentBody"] = e.request.Method, e.request.Target, shorten(e.request.Body, maxSentBodyBytes)
	}
	if e.skip != nil {
		response["unjudged"], response["fix"] = e.skip.Reason, e.skip.Fix
	}
	// A script may have kept the old object.
	s.responses = maps.Clone(s.responses)
	s.responses[e.Name] = response
	// An earlier request that ends late does not take the place of the last.
	if s.last == e {
		s.response = response
	}
}

// excuse finds the answers that say nothing about the service's rules, only that the request did not get through.
func (e *exchange) excuse(reply wire.Reply, general *refusal) *engine.Skip {
	gave := fmt.Sprintf("%s gave %d", e.line(), reply.Status)
	switch status := reply.Status; {
	case status == http.StatusTooManyRequests && e.UntilStatus != status:
		return &engine.Skip{Reason: gave, Fix: `raise the service's rate limit for the probes, in its "env"`}
	case errors.Is(reply.Err, wire.ErrLargeBody) && status < http.StatusBadRequest && (e.Route == "ok" || e.Route == "slow"):
		return &engine.Skip{Reason: e.summary(reply), Fix: fmt.Sprintf("name a route with a smaller answer as service.routes.%s", e.Route)}
	case errors.Is(reply.Err, wire.ErrEncoded):
		return &engine.Skip{Reason: e.summary(reply), Fix: `set "Accept-Encoding" to "identity" or "gzip" in the service's "headers"`}
	case e.request.IsSentToHTTPS(reply):
		return &engine.Skip{
			Reason: gave + ", a redirect to HTTPS",
			Fix:    `add what your proxy sends to the service's "headers", such as "X-Forwarded-Proto": "https", or turn the redirect off in its "env"`,
		}
	case general != nil && status == general.status:
		return &engine.Skip{
			Reason: fmt.Sprintf("%s, and so does a plain GET %s", gave, general.target),
			Fix:    `make service.routes.ok answer 200; if the service checks the host's name, as Django does, add "Host" to its "headers"`,
		}
	case !e.hasCredentials():
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return &engine.Skip{Reason: gave, Fix: `give the service credentials in rcf/probes.json, such as "headers": {"Authorization": "Bearer ${TEST_TOKEN}"}`}
	case e.isAsNamed && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed):
		return &engine.Skip{Reason: gave, Fix: fmt.Sprintf("correct service.routes.%s in rcf/probes.json", e.Route)}
	case e.isAsNamed && e.request.Method == http.MethodGet && status/100 == 3:
		return &engine.Skip{Reason: gave + ", a redirect", Fix: fmt.Sprintf(`make service.routes.%s the final path, or add credentials to "headers"`, e.Route)}
	}
	return nil
}

// summary says in a line what happened.
func (e *exchange) summary(reply wire.Reply) string {
	switch {
	case reply.Status == 0:
		return fmt.Sprintf("%s: %v", e.line(), reply.Err)
	case reply.Err != nil:
		return fmt.Sprintf("%s gave %d, but %v", e.line(), reply.Status, reply.Err)
	}
	summary := fmt.Sprintf("%s gave %d", e.line(), reply.Status)
	if kind, _, _ := strings.Cut(reply.Header.Get("Content-Type"), ";"); kind != "" {
		summary += " (" + kind + ")"
	}
	if start := strings.Fields(shorten(reply.Body, summaryBytes)); len(start) > 0 {
		summary += ": " + strings.Join(start, " ")
	}
	return summary
}

func shorten(text []byte, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(string(text[:limit]), "\uFFFD") + "…"
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// headerValue has each name in lower case, and joins the values of a repeated header.
func headerValue(header http.Header) engine.Object {
	value := engine.Object{}
	for name, texts := range header {
		value[strings.ToLower(name)] = strings.ToValidUTF8(strings.Join(texts, ", "), "\uFFFD")
	}
	return value
}
