package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/probes"
)

// appliedProbes says what became of the probes of the blueprints that were applied.
type appliedProbes struct {
	// Run is nil if none ran.
	Run *probeRunJSON `json:"probes,omitzero"`
	// Untrusted blueprints have probes that were not run, since they are code and not from the shelf.
	Untrusted []string `json:"untrusted,omitzero"`
}

// probeApplied runs the probes that may run unasked. Its error is for blueprints that stay applied.
func (a *app) probeApplied(ctx context.Context, sources []apply.Source, options applyOptions) (result appliedProbes, err error) {
	if options.noProbes || options.dryRun || os.Getenv(probes.InProbeVariable) != "" {
		return result, nil
	}
	var trusted []string
	for _, source := range sources {
		if options.trust || a.shelf.Holds(source.Blueprint) {
			trusted = append(trusted, source.Slug)
		} else if probes.Read(source.Blueprint).Probes != nil {
			result.Untrusted = append(result.Untrusted, source.Slug)
		}
	}
	if result.Untrusted != nil && !a.json {
		a.stdout.markedf(yellow, "[note]", "the probes of %s were not run: they are code, and not from the shelf. Read them, then: %s",
			strings.Join(result.Untrusted, ", "), a.probeRunCommand(result.Untrusted))
	}
	run, err := a.runProbes(ctx, trusted, options.quiet)
	if err != nil {
		_, _ = a.explain(err) // whatever it is, the blueprints are applied, which only exit 1 says
	} else if run != nil {
		result.Run = new(run.describe())
	}
	if err == nil && (run == nil || !run.failed()) {
		return result, nil
	}
	a.stderr.markedf(red, "[error]", "not every probe passed, but each blueprint stays applied; to try again: %s", a.probeRunCommand(trusted))
	return result, exitFailed
}

func (a *app) probeRunCommand(slugs []string) string {
	return a.command(append([]string{"probe", "run"}, slugs...)...)
}

// runProbes returns no run if the blueprints have no probes.
func (a *app) runProbes(ctx context.Context, slugs []string, quiet bool) (*probeRun, error) {
	if slugs == nil {
		return nil, nil
	}
	choice, err := a.chooseProbes(ctx, slugs)
	if err := cmp.Or(choice.forgetReports(), err); err != nil || len(choice.probes) == 0 {
		return nil, err
	}
	return a.runChosenProbes(ctx, choice, probeRunOptions{quiet: quiet})
}
