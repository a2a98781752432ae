package probe

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/engine"
)

// AfterApply is the result of running the probes of the blueprints that were just applied.
type AfterApply struct {
	// Run is nil if none ran.
	Run *runJSON `json:"probes,omitzero"`
	// Untrusted blueprints have probes that were not run, because they are not from the shelf.
	Untrusted []string `json:"untrusted,omitzero"`
}

// AfterApplyOptions are the flags of add and update that affect probes.
type AfterApplyOptions struct{ Trust, Quiet bool }

// RunAfterApply runs the probes of trusted blueprints. The blueprints stay applied even if it returns an error.
func RunAfterApply(ctx context.Context, env *ui.Env, sources []apply.Source, options AfterApplyOptions) (result AfterApply, err error) {
	if os.Getenv(engine.InProbeVariable) != "" {
		return result, nil
	}
	var trusted []string
	for _, source := range sources {
		if options.Trust || source.Trusted || env.Shelf.Holds(source.Blueprint) {
			trusted = append(trusted, source.Slug)
		} else if probes.Read(source.Blueprint).Probes != nil {
			result.Untrusted = append(result.Untrusted, source.Slug)
		}
	}
	if result.Untrusted != nil && !env.JSON {
		env.Stdout.Markedf(ui.Yellow, "[note]", "the probes of %s were not run, because probes can run any command and these are not from the shelf or a trusted library. Review them, then run: %s",
			strings.Join(result.Untrusted, ", "), probeRunCommand(env, result.Untrusted))
	}
	run, err := runApplied(ctx, env, trusted, options.Quiet)
	if err != nil {
		env.PrintError(err) // always exit 1: exits 2 and 3 would mean that nothing was applied
	} else if run != nil {
		result.Run = new(run.describe())
	}
	if err == nil && (run == nil || !run.failed()) {
		return result, nil
	}
	env.Stderr.Markedf(ui.Red, "[error]", "some probes did not pass, but the blueprints are still applied; to try again: %s", probeRunCommand(env, trusted))
	return result, ui.ExitFailed
}

func probeRunCommand(env *ui.Env, slugs []string) string {
	return env.Command(append([]string{"probe", "run"}, slugs...)...)
}

// runApplied returns nil if the blueprints have no probes.
func runApplied(ctx context.Context, env *ui.Env, slugs []string, quiet bool) (*probeRun, error) {
	if slugs == nil {
		return nil, nil
	}
	choice, err := chooseProbes(ctx, env, slugs)
	if err := cmp.Or(choice.ForgetReports(), err); err != nil || len(choice.Probes) == 0 {
		return nil, err
	}
	return runChosenProbes(ctx, env, choice, runOptions{quiet: quiet, fallback: probes.ReferenceOrNothing})
}
