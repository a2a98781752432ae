package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/probes"
)

func newLintCommand(a *app) *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "lint SOURCE",
		Short: "Find what is wrong with a blueprint and its probes, without applying it",
		Long: `Find what is wrong with a blueprint and its probes, without applying it.

Its references are resolved in this project, or in a new one if there is none.`,
		Example:           "  rcf define blueprint lint ./billing --strict",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeSources,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.lint(cmd.Context(), args[0], strict) },
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 3 on a warning, such as an unknown key")
	a.bindJSON(cmd)
	return cmd
}

func (a *app) lint(ctx context.Context, typed string, strict bool) error {
	faults, err := a.inspect(ctx, typed)
	if err != nil {
		return err
	}
	code := exitOK
	if faults.Err() != nil {
		code = exitBadInput
	} else if strict && len(faults) > 0 {
		code = exitRefused
	}
	a.printFaults(faults)
	switch {
	case a.json:
		a.printJSON(struct {
			OK       bool        `json:"ok"`
			Findings diag.Faults `json:"findings"`
		}{code == exitOK, faults})
	case len(faults) == 0:
		a.stdout.linef("%s is clean.", typed)
	default:
		a.stderr.linef("%d finding(s).", len(faults))
	}
	if code != exitOK {
		return code
	}
	return nil
}

// inspect loads and checks a blueprint, inside a project or not.
func (a *app) inspect(ctx context.Context, typed string) (diag.Faults, error) {
	anywhere := changeOptions{create: true}
	root, err := a.rootFor(anywhere)
	if err != nil {
		return nil, err
	}
	bp, _, err := a.finder(root).Find(ctx, typed)
	faults, isBad := errors.AsType[diag.Faults](err)
	if isBad {
		return faults, nil
	} else if err != nil {
		return nil, err
	}
	draft, err := a.peek(ctx, root, anywhere)
	if err != nil {
		return nil, err
	}
	return append(draft.Lint(bp), probes.Lint(bp)...), nil
}
