package subject

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"sync"

	"github.com/rcf/rcf/internal/base/protocol"
)

// runLog forwards each line that is written to it as an event.
type runLog struct {
	notify  func(method string, params any)
	mu      sync.Mutex
	partial []byte
}

func (l *runLog) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range bytes.Lines(text) {
		l.partial = append(l.partial, line...)
		if bytes.HasSuffix(line, []byte("\n")) {
			l.forward(bytes.TrimSpace(l.partial))
			l.partial = nil
		}
	}
	return len(text), nil
}

func (l *runLog) forward(line []byte) {
	switch {
	case len(line) == 0:
	case line[0] == '{' && json.Valid(line):
		l.notify(protocol.MethodEvent, json.RawMessage(line))
	default:
		// A line that is not a record may still leak, so the probes must see it.
		l.notify(protocol.MethodEvent, map[string]string{"text": string(line)})
	}
}

// undeliveredMessage is how the library reports a missing or failing sink; see [jobs.AlertSink].
const undeliveredMessage = "alert not delivered"

// diagnostics wraps the service's log handler. It tells rcf about each undelivered alert that is
// logged and, when verbose, enables every level.
type diagnostics struct {
	slog.Handler
	rcf     peer
	verbose bool
}

func (d diagnostics) Enabled(ctx context.Context, level slog.Level) bool {
	return d.verbose || d.Handler.Enabled(ctx, level)
}

func (d diagnostics) Handle(ctx context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if record.Message == undeliveredMessage && attr.Key == "job" {
			d.rcf.notify(protocol.MethodUndelivered, protocol.JobRef{JobName: attr.Value.String()})
		}
	}
	return d.Handler.Handle(ctx, record)
}
