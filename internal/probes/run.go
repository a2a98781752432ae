package probes

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rcf/rcf/internal/probes/result"
)

// Limits on a run. Probes mostly wait, so more of them run at once than there are cores.
const (
	DefaultTimeout  = time.Minute
	MaxTimeout      = 24 * time.Hour
	DefaultParallel = 12
)

// Options say how to run probes.
type Options struct {
	// Root is the project's folder: subjects start there, and reports go there.
	Root string
	// Subject is the command to judge. Without one, Reference is judged, and without that a probe that needs one fails.
	Subject, Reference []string
	Waivers            []result.Waiver
	// Timeout is each probe's deadline, and Parallel how many run at once. Zero means the default.
	Timeout  time.Duration
	Parallel int
	// Tool names this program in the reports.
	Tool string
	// Finished, if set, is called from any goroutine with each report once it is saved.
	Finished func(index int, report *result.Report)
}

// Run runs probes side by side, and returns their reports in the same order.
// A probe that does not pass is no error. When Run returns, their processes and scratch folders are gone.
func Run(ctx context.Context, probes []*Probe, options Options) ([]*result.Report, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(options.Parallel, DefaultParallel))
	reports := make([]*result.Report, len(probes))
	for i, probe := range probes {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			report, err := runProbe(ctx, probe, options)
			if err != nil {
				return err
			}
			waive(report, options.Waivers)
			if probe.Suite.Applied {
				if err := report.Save(options.Root); err != nil {
					return err
				}
			}
			if reports[i] = report; options.Finished != nil {
				options.Finished(i, report)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return reports, nil
}
