package subject

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/jobs"
)

// Probe holds what a probe needs the service to put in its configuration.
type Probe struct {
	// Jobs replace the service's own. Their handlers ask rcf what to do.
	Jobs []jobs.Job
	// RunLog takes the run log as the service writes it, one JSON record a line.
	RunLog io.Writer
	// Verbose asks that the service's own loggers write every level, so that the probe can look for leaks.
	Verbose bool
}

// Serve answers rcf on stdin and stdout until stdin closes or ctx ends, and then deletes what the
// probe stored. name identifies the subject in reports. While Serve runs, [os.Stdout] points to
// stderr, so that a stray print does not break the protocol.
//
// configure is called at most once, and must return the probe's jobs and no others. Serve uses
// its result unchanged, except for these fields:
//   - Database, unless it is a PostgreSQL URL, becomes an SQLite file in a scratch folder.
//   - Schema becomes a scratch schema.
//   - Clock becomes the one that rcf moves, and the sink in Alerts one that calls rcf.
//   - ExternalCron is turned on if the probe acts as the timer.
//   - Limits.MinTimeout is lowered if the probe tests timeouts, so that it does not wait whole seconds.
//   - Logger logs every level if the probe is Verbose.
//
// Checks of the queue provider's ceilings are unjudged unless Limits.Provider is set.
func Serve(ctx context.Context, name string, configure func(Probe) (jobs.Config, error)) error {
	wire := os.Stdout
	os.Stdout = os.Stderr
	defer func() { os.Stdout = wire }()
	// If rcf dies, a write to it must not end this process before the schema is dropped.
	signal.Ignore(syscall.SIGPIPE)
	return serve(ctx, os.Stdin, wire, &session{name: name, configure: configure})
}

func serve(ctx context.Context, in io.Reader, out io.Writer, s *session) error {
	stream := &wire{Stream: protocol.NewStream(in, leftOpen{out}), broken: make(chan error, 1)}
	conn := jsonrpc2.NewConn(ctx, stream, jsonrpc2.AsyncHandler(jsonrpc2.HandlerWithError(s.answer)),
		// It would only report late answers to interrupted handlers, and what Serve returns.
		jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	<-conn.DisconnectNotify()
	err := s.end(context.WithoutCancel(ctx))
	select {
	case unreadable := <-stream.broken:
		return errors.Join(unreadable, err)
	default:
		return err
	}
}

// wire records why reading ended, which jsonrpc2 only logs.
type wire struct {
	*protocol.Stream
	broken chan error
}

func (w *wire) ReadObject(message any) error {
	err := w.Stream.ReadObject(message)
	if err != nil && !errors.Is(err, io.EOF) {
		w.broken <- err
	}
	return err
}

// leftOpen keeps stdout open until the process exits, so that its closing tells rcf that cleanup is done.
type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }
