package jobs

import (
	"errors"
	"fmt"

	"github.com/rcf/rcf/jobs/internal/store"
)

// Errors to test for with [errors.Is]. Anything else comes from the database or the context.
var (
	// ErrInvalid marks a bad configuration, definition, cron expression, input or argument.
	ErrInvalid = errors.New("invalid argument")
	// ErrNotFound marks a job or run that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrState marks a call that the state of the run, or of the client, does not allow.
	ErrState = errors.New("not allowed in this state")
	// ErrNewerSchema marks a database that a later release has migrated. It is not changed.
	ErrNewerSchema = store.ErrNewer
	// ErrDatabaseGone marks an SQLite file that was deleted or replaced after [Open].
	// Every write and [Client.Health] return it, until a new client is opened.
	ErrDatabaseGone = store.ErrGone
)

// ErrTerminated is for a handler to return when a signal from outside ended its work, as when systemd
// stops every process of a service. If the worker is stopping too, the run is queued again and the
// attempt does not count. An at-most-once run is parked in any case.
var ErrTerminated = errors.New("terminated")

// DefinitionError is how [Open] refuses a job. It is an [ErrInvalid].
type DefinitionError struct {
	Job   string
	Index int // its place in Config.Jobs
	Err   error
}

func (e *DefinitionError) Error() string { return fmt.Sprintf("job %q: %v", e.Job, e.Err) }
func (e *DefinitionError) Unwrap() error { return e.Err }

// classedError matches one of the errors above, without adding its text to the message.
type classedError struct{ class, err error }

func (e *classedError) Error() string   { return e.err.Error() }
func (e *classedError) Unwrap() []error { return []error{e.class, e.err} }

func errorf(class error, format string, args ...any) error {
	return &classedError{class, fmt.Errorf(format, args...)}
}

func invalidf(format string, args ...any) error { return errorf(ErrInvalid, format, args...) }

// locationError marks a database that was named wrongly as the caller's mistake.
func locationError(err error) error {
	if errors.Is(err, store.ErrLocation) {
		return &classedError{ErrInvalid, err}
	}
	return err
}

// The codes with which a run can fail, besides those given to [Permanent].
const (
	CodeHandlerError   = "handler_error"   // the handler returned an error
	CodePanic          = "panic"           // the handler panicked
	CodeTimeout        = "timeout"         // the handler ran out of time
	CodeInvalidInput   = "invalid_input"   // the input does not fit a typed handler
	CodePermanent      = "permanent_error" // Permanent was given no usable code
	CodeBudgetExceeded = "budget_exceeded" // the day's spend ceiling was reached
	CodeWorkerLost     = "worker_lost"     // the worker died during the attempt
	CodeAmbiguous      = "ambiguous"       // an at-most-once run may or may not have acted
	CodeCancelled      = "cancelled"       // the run was cancelled
	CodeExpired        = "expired"         // the run's expiry passed before it could start
)

// Permanent returns an error that fails the run at once, with no retry. The code goes into the
// run log, so it must be a fixed word of at most 64 letters, digits and "_.:-"; any other
// becomes [CodePermanent]. With [CodeAmbiguous], an at-most-once run is parked instead.
// err may be nil.
func Permanent(code string, err error) error {
	if !isWord(code, 64) {
		code = CodePermanent
	}
	if err == nil {
		err = errors.New(code)
	}
	return &permanentError{code, err}
}

type permanentError struct {
	code string
	err  error
}

func (e *permanentError) Error() string { return e.err.Error() }
func (e *permanentError) Unwrap() error { return e.err }
