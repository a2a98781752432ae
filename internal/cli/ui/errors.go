package ui

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/redact"
)

// An ExitCode returned as an error ends the command silently, because the verb has already printed the reason.
type ExitCode int

// The exit codes.
const (
	ExitOK ExitCode = iota
	// ExitFailed is for a probe that did not pass, or an I/O or internal failure.
	ExitFailed
	// ExitBadInput is for wrong usage, or a bad source, blueprint or answer.
	ExitBadInput
	// ExitRefused is for a refused change, or a project with validation issues.
	ExitRefused
)

func (c ExitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

// A UsageError is a mistake in the command line. The verb's usage line is printed after it.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Usagef formats a [UsageError].
func Usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

// A NoProjectError says where no project was found.
type NoProjectError string

func (e NoProjectError) Error() string { return string(e) }

// GateKind is rcf-lite's JSON name for a refusal by a gate.
const GateKind = "requiresAppliedCapabilities"

// A Refusal is an error that says why rcf will not continue, and what the user can run instead.
type Refusal struct {
	// Tag starts the first line, in brackets, and never changes. Kind is its name in JSON, if that differs.
	Tag, Kind string
	Message   string
	Details   []string
	// Ways get past the refusal. The message ends with the last one's command.
	Ways []Way
	// Evidence, if set, is the details as data.
	Evidence any
	// Conflicts go at the top level of the JSON, where rcf-lite has them.
	Conflicts []jsondoc.Raw
}

func (r *Refusal) Error() string { return r.Message }

// A Way is a command, and what it does.
type Way struct {
	Description string `json:"description"`
	Command     string `json:"command"`
}

// Try returns a [Way].
func Try(description, command string) Way { return Way{description, command} }

// FailureJSON is what --json prints when a command fails.
type FailureJSON struct {
	OK      bool      `json:"ok"`
	Refused bool      `json:"refused"`
	Error   ErrorJSON `json:"error"`

	ConflictCount int           `json:"conflictCount,omitzero"`
	Conflicts     []jsondoc.Raw `json:"conflicts,omitzero"`
}

// ErrorJSON is the error in a [FailureJSON].
type ErrorJSON struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Tag     string `json:"tag,omitzero"`
	Details any    `json:"details,omitzero"`
	Ways    []Way  `json:"ways,omitzero"`
}

// Is reports whether err is or wraps an E.
func Is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Message returns an error's text for the user.
func Message(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	return new(redact.Secrets).Mask(err.Error()) // it may repeat a URL that the user typed
}

// PrintError prints any error on stderr.
func (s *Streams) PrintError(err error) {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		s.printRefusal(refusal)
	} else if faults, ok := errors.AsType[diag.Faults](err); ok {
		s.PrintFaults(faults)
	} else {
		s.Stderr.Markedf(Red, "[error]", "%s", Message(err))
	}
}

func (s *Streams) printRefusal(refusal *Refusal) {
	if s.JSON && refusal.Kind == GateKind {
		// Scripts written for rcf-lite parse all of stderr as this one line.
		message := fmt.Sprintf("[%s] %s. %s", refusal.Tag, refusal.Message, strings.Join(refusal.Details, "; "))
		s.Stderr.json(FailureJSON{Refused: true, Error: ErrorJSON{Kind: GateKind, Message: message}})
		return
	}
	s.Stderr.Markedf(Red, "["+refusal.Tag+"]", "%s", refusal.Message)
	for _, detail := range refusal.Details {
		s.Stderr.Linef("  %s", detail)
	}
	for _, way := range refusal.Ways {
		s.Stderr.Linef("%s:", way.Description)
		s.Stderr.Linef("  %s", way.Command)
	}
}
