package define

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/library"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/workspace"
)

type lintOptions struct{ strict bool }

func newLintCommand(env *ui.Env) *cobra.Command {
	var options lintOptions
	cmd := &cobra.Command{
		Use:   "lint SOURCE",
		Short: "Check a blueprint and its probes for mistakes, without applying it",
		Long: `Check a blueprint and its probes for mistakes, without applying it.

Its references are resolved in this project, or in a new one if there is none.
A library's folder checks its library.json and all of its blueprints.`,
		Example:           "  rcf define blueprint lint ./billing --strict",
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: ui.CompleteSources(env),
		RunE:              func(cmd *cobra.Command, args []string) error { return runLint(cmd.Context(), env, args[0], options) },
	}
	cmd.Flags().BoolVar(&options.strict, "strict", false, "exit 3 on a warning, such as an unknown key or a TODO")
	ui.BindJSON(cmd, env)
	return cmd
}

func runLint(ctx context.Context, env *ui.Env, typed string, options lintOptions) error {
	findings, todos, err := inspect(ctx, env, typed)
	if err != nil {
		return err
	}
	faults, code := slices.Concat(findings, todos), ui.ExitOK
	if faults.Err() != nil {
		code = ui.ExitBadInput
	} else if options.strict && len(faults) > 0 {
		code = ui.ExitRefused
	}
	env.PrintFaults(faults)
	switch {
	case env.JSON:
		env.PrintJSON(struct {
			OK       bool        `json:"ok"`
			Findings diag.Faults `json:"findings"`
			Todos    diag.Faults `json:"todos"`
		}{code == ui.ExitOK, findings, todos})
	case len(faults) == 0:
		env.Stdout.Linef("%s is clean.", typed)
	default:
		env.Stderr.Linef("%d finding(s).", len(faults))
	}
	if code != ui.ExitOK {
		return code
	}
	return nil
}

// inspect loads and checks a blueprint or a whole library, inside a project or not.
func inspect(ctx context.Context, env *ui.Env, typed string) (findings, todos diag.Faults, err error) {
	ws, err := env.WorkspaceOrNew()
	if err != nil {
		return nil, nil, err
	}
	blueprints, findings, isLibrary, err := library.ForLint(env, typed)
	if err != nil {
		return nil, nil, err
	}
	if !isLibrary {
		bp, origin, err := env.Finder(ws.Root).Find(ctx, typed)
		if faults, isBad := errors.AsType[diag.Faults](err); isBad {
			return faults, nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		blueprints, findings = []*blueprint.Blueprint{bp}, library.BandFaults(ws.Root, bp, origin)
	}
	draft, err := ws.Draft(ctx, workspace.Options{Create: true})
	if err != nil {
		return nil, nil, err
	}
	findings = append(findings, draft.Lint(blueprints...)...)
	for _, bp := range blueprints {
		findings, todos = append(findings, probes.Lint(bp)...), append(todos, bp.Placeholders()...)
	}
	return findings, todos, nil
}
