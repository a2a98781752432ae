package probes

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
)

const (
	// DefaultParallel is above the number of cores, since probes mostly wait.
	DefaultParallel = 12
	// heapGoal keeps garbage from doubling the memory that a faulty subject can make rcf hold.
	heapGoal = 140 << 20
)

// A Fallback says what a probe does without its subject.
type Fallback int

const (
	// ReferenceIfItFits judges the reference where the project runs on it, and otherwise fails the probe.
	ReferenceIfItFits Fallback = iota
	// NoReference always fails the probe.
	NoReference
	// ReferenceOrNothing judges the reference where there is one, and otherwise leaves the checks unjudged.
	ReferenceOrNothing
	// OnlyReference judges the reference even if the project has a subject.
	OnlyReference
)

// Options say how to run probes.
type Options struct {
	// Root is the folder where subjects start. If it is a project, reports go there.
	Root      string
	IsProject bool
	Config    Config
	Fallback  Fallback
	// Timeout is each probe's deadline, and Parallel how many run at once. Zero means the default.
	Timeout  time.Duration
	Parallel int
	// Tool names this program in the reports.
	Tool string
	Git  result.Git
	// Finished, if set, is called from any goroutine with each report once it is saved.
	Finished func(index int, report *result.Report)
}

// Run runs probes side by side, and returns their reports in the same order.
// A probe that does not pass is not an error. When Run returns, their processes and scratch folders are gone.
func Run(ctx context.Context, probes []*Probe, options Options) (reports []*result.Report, err error) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(heapGoal))
	defer proc.Tidy()
	run, err := engine.Start(ctx, language(), options.forEngine())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(options.Parallel, DefaultParallel))
	reports = make([]*result.Report, len(probes))
	for i, probe := range probes {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if reports[i], err = probe.run(ctx, run, options); err == nil && options.Finished != nil {
				options.Finished(i, reports[i])
			}
			return err
		})
	}
	return reports, group.Wait()
}

func (o Options) forEngine() engine.Options {
	options := engine.Options{
		Root: o.Root, Settings: o.Config.settings(), MayLackSubject: o.Fallback == ReferenceOrNothing,
		Timeout: cmp.Or(o.Timeout, time.Duration(o.Config.TimeoutMs)*time.Millisecond),
	}
	if o.Fallback == OnlyReference {
		dropForReference(options.Settings)
	}
	if o.IsProject {
		options.NotesDir = filepath.Join(o.Root, journal.StateFolder, "leftovers")
	}
	return options
}

func (p *Probe) run(ctx context.Context, run *engine.Run, options Options) (*result.Report, error) {
	suite := p.Suite
	report := &result.Report{
		Slug: suite.Slug, Probe: p.Name, RunAt: time.Now().UTC().Truncate(time.Millisecond), Git: options.Git,
		Engine:  result.Engine{Kind: result.WithoutSubject, Tool: options.Tool, Healthy: true},
		Verdict: result.Unjudged, Subject: result.Subject{Kind: result.NoSubject},
		Extra: result.Extra{
			Format: result.Format, BlueprintVersion: suite.Version, BlueprintDigest: suite.Digest, Description: p.Description, Anchors: p.Anchors,
			AnswersDigest: suite.AnswersDigest(),
		},
	}
	if p.UsesSubject {
		report.Engine.Kind = result.WithSubject
	}
	err := run.Play(ctx, engine.Probe{
		Script: p.script, Answers: suite.answers, Limits: suite.limits, Files: suite.files, Describe: suite.describe,
		MayUseReference: options.Fallback != NoReference && (options.Fallback != ReferenceIfItFits || suite.ReferenceFits),
	}, report)
	if err != nil {
		return nil, err
	}
	p.reportChanges(report)
	// Waivers are about the project's code.
	if options.Fallback != OnlyReference || report.Subject.Kind != result.ReferenceSubject {
		report.Waive(options.Config.Waivers, ConfigPath)
	}
	run.MaskTargets(report)
	if suite.Applied {
		err = report.Save(options.Root)
	}
	return report, err
}
