package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
)

// An exitCode returned as an error ends the command without a word: the verb has said it all.
type exitCode int

const (
	exitOK exitCode = iota
	// exitFailed is a probe that did not pass, or an I/O or internal failure.
	exitFailed
	// exitBadInput is wrong usage, or a bad source, blueprint or answer.
	exitBadInput
	// exitRefused is a change that is refused, or a tree that is found wanting.
	exitRefused
)

func (c exitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

// A usageError is a command line that makes no sense.
type usageError struct {
	cmd     *cobra.Command
	message string
}

func (e *usageError) Error() string { return e.message }

func misuse(cmd *cobra.Command, format string, args ...any) error {
	return &usageError{cmd, fmt.Sprintf(format, args...)}
}

type noProjectError string

func (e noProjectError) Error() string { return string(e) }

// A refusalError exits with exitRefused.
type refusalError struct {
	// tag leads the first line, in brackets, and never changes. kind is its name in JSON, if that is another.
	tag, kind string
	message   string
	details   []string
	// ways get past the refusal. The message ends with the last one's command.
	ways []way
	// evidence, if set, is the details as data.
	evidence any
	// conflicts go at the top of the JSON, where rcf-lite has them.
	conflicts []conflictJSON
}

func (e *refusalError) Error() string { return e.message }

// A way is a command, and what it does.
type way struct {
	Description string `json:"description"`
	Command     string `json:"command"`
}

// failureJSON is what --json prints when a command fails.
type failureJSON struct {
	OK      bool      `json:"ok"`
	Refused bool      `json:"refused"`
	Error   errorJSON `json:"error"`

	ConflictCount int            `json:"conflictCount,omitzero"`
	Conflicts     []conflictJSON `json:"conflicts,omitzero"`
}

type errorJSON struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Tag     string `json:"tag,omitzero"`
	Details any    `json:"details,omitzero"`
	Ways    []way  `json:"ways,omitzero"`
}

// report prints a command's error, and returns its exit code.
func (a *app) report(err error) int {
	if err == nil && a.stdout.err != nil {
		err = fmt.Errorf("print the result: %w", a.stdout.err)
	}
	if err == nil {
		return int(exitOK)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	// A flag that could not be parsed stops the parser before it gets to --json.
	a.json = a.json || slices.Contains(a.args, "--json")
	code, described := a.explain(err)
	failure := failureJSON{Refused: code != exitFailed, Error: described}
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		failure.ConflictCount, failure.Conflicts = len(refusal.conflicts), refusal.conflicts
	}
	if a.json && !a.printedJSON {
		a.printJSON(failure)
	}
	return int(code)
}

// explain prints an error for people, and describes it for programs.
func (a *app) explain(err error) (exitCode, errorJSON) {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		a.printRefusal(refusal)
		return exitRefused, errorJSON{cmp.Or(refusal.kind, refusal.tag), refusal.message, refusal.tag, refusal.evidence, refusal.ways}
	}
	if faults, ok := errors.AsType[diag.Faults](err); ok {
		a.printFaults(faults)
		return exitBadInput, errorJSON{Kind: "validation", Message: faults.Error(), Details: faults}
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	a.stderr.markedf(red, "[error]", "%v", err)
	described := errorJSON{Kind: "usage", Message: err.Error()}
	if usage, ok := errors.AsType[*usageError](err); ok {
		a.stderr.linef("usage: %s (see --help)", usage.cmd.UseLine())
		return exitBadInput, described
	}
	switch {
	case is[noProjectError](err):
		a.stderr.linef("to start a project there: %s", a.command("init"))
		described.Kind = "noProject"
	case is[diag.InputError](err), is[*journal.EscapeError](err):
		described.Kind = "badInput"
	default:
		described.Kind = "failure"
		return exitFailed, described
	}
	return exitBadInput, described
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func (a *app) printRefusal(refusal *refusalError) {
	if a.json && refusal.kind == gateKind {
		// Scripts written for rcf-lite parse the whole of stderr as this one line.
		message := fmt.Sprintf("[%s] %s. %s", refusal.tag, refusal.message, strings.Join(refusal.details, "; "))
		a.stderr.json(failureJSON{Refused: true, Error: errorJSON{Kind: gateKind, Message: message}})
		return
	}
	a.stderr.markedf(red, "["+refusal.tag+"]", "%s", refusal.message)
	for _, detail := range refusal.details {
		a.stderr.linef("  %s", detail)
	}
	for _, way := range refusal.ways {
		a.stderr.linef("%s:", way.Description)
		a.stderr.linef("  %s", way.Command)
	}
}

// printFaults prints the errors, then the warnings.
func (a *app) printFaults(faults diag.Faults) {
	for _, fault := range faults {
		if !fault.Warning {
			a.stderr.markedf(red, "[error]", "%s", fault)
		}
	}
	for _, fault := range faults {
		if fault.Warning {
			a.stderr.markedf(yellow, "[warning]", "%s", fault)
		}
	}
}
