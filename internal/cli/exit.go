package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/cli/ui"
)

// finish prints the error that a verb ended with, if any, and returns the exit code.
func finish(env *ui.Env, verb *cobra.Command, err error) ui.ExitCode {
	if err == nil && env.Stdout.Err() != nil {
		err = fmt.Errorf("print the result: %w", env.Stdout.Err())
	}
	if err == nil {
		return ui.ExitOK
	}
	if code, ok := errors.AsType[ui.ExitCode](err); ok {
		return code
	}
	// A bad flag stops the parser before it reaches --json.
	env.JSON = env.JSON || slices.Contains(env.Args, "--json")
	err = env.ExplainUnrecorded(err)
	env.PrintError(err)
	switch {
	case ui.Is[ui.UsageError](err):
		env.Stderr.Linef("usage: %s (see --help)", verb.UseLine())
	case ui.Is[ui.NoProjectError](err):
		env.Stderr.Linef("to start a project there: %s", env.Command("init"))
	}
	code, described := classify(err)
	if env.JSON {
		failure := ui.FailureJSON{Refused: code != ui.ExitFailed, Error: described}
		if refusal, ok := errors.AsType[*ui.Refusal](err); ok {
			failure.ConflictCount, failure.Conflicts = len(refusal.Conflicts), refusal.Conflicts
		}
		env.PrintJSON(failure)
	}
	return code
}

// classify gives an error its exit code and its JSON form.
func classify(err error) (ui.ExitCode, ui.ErrorJSON) {
	if r, ok := errors.AsType[*ui.Refusal](err); ok {
		return ui.ExitRefused, ui.ErrorJSON{Kind: cmp.Or(r.Kind, r.Tag), Message: r.Message, Tag: r.Tag, Details: r.Evidence, Ways: r.Ways}
	}
	if faults, ok := errors.AsType[diag.Faults](err); ok {
		return ui.ExitBadInput, ui.ErrorJSON{Kind: "validation", Message: faults.Error(), Details: faults}
	}
	code, kind := ui.ExitBadInput, "badInput"
	switch {
	case ui.Is[ui.UsageError](err):
		kind = "usage"
	case ui.Is[ui.NoProjectError](err):
		kind = "noProject"
	case !ui.Is[diag.InputError](err) && !ui.Is[*journal.EscapeError](err):
		code, kind = ui.ExitFailed, "failure"
	}
	return code, ui.ErrorJSON{Kind: kind, Message: ui.Message(err)}
}
