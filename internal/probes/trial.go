package probes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/probes/result"
)

// A trial is one run of one probe.
type trial struct {
	probe   *Probe
	options Options
	report  *result.Report
	began   time.Time
	scratch scratch

	// anchor and line are where the script is.
	anchor   string
	line     int
	kept     map[string]value
	compiled map[*gojq.Query]*gojq.Code
	history  []value
	lastRun  value

	namespace string
	processes []*process
	inUse     string
	subject   value
	stderr    tail
	conversation
}

// A stopError is a failure that ends a script. Any other error in one is the script's own mistake.
type stopError result.Failure

func (e *stopError) Error() string { return e.Check }

// runProbe returns a report whatever the probe does. Its error is ctx's, or a scratch folder that stays.
func runProbe(ctx context.Context, probe *Probe, options Options) (*result.Report, error) {
	t := &trial{
		probe: probe, options: options, began: time.Now(), anchor: result.NoAnchor,
		kept: map[string]value{}, compiled: map[*gojq.Query]*gojq.Code{},
		namespace:    "rcf_" + strings.ToLower(rand.Text()[:12]),
		conversation: conversation{inbox: make(chan arrival, 256), replies: map[string]*gojq.Query{}},
	}
	t.report = &result.Report{
		Slug: probe.Suite.Slug, Probe: probe.Name, RunAt: t.began.UTC().Truncate(time.Millisecond),
		Engine: result.Engine{Kind: "cli", Tool: options.Tool, Healthy: true}, Verdict: result.Pass, Subject: result.Subject{Kind: result.NoSubject},
		Extra: result.Extra{
			Format: result.Format, BlueprintVersion: probe.Suite.Version, BlueprintDigest: probe.Suite.Digest,
			Description: probe.Description, Anchors: probe.Anchors,
		},
	}
	if probe.UsesSubject {
		t.report.Engine.Kind = "subject"
	}

	limited, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	t.conclude(t.play(limited))
	grace := exitGrace
	if ctx.Err() != nil {
		grace = interruptGrace
	}
	t.endSubjects(grace)
	t.gatherEvidence()
	err := t.scratch.remove()
	t.report.Extra.DurationMs = time.Since(t.began).Milliseconds()
	return t.report, errors.Join(ctx.Err(), err)
}

func (t *trial) play(ctx context.Context) error {
	if faults := t.probe.script.faults; faults != nil {
		t.line = faults[0].Line
		return errors.New(faults[0].Advice())
	}
	if err := t.scratch.create(t.probe, t.options.Root); err != nil {
		return &stopError{Cause: result.SetUp, Check: "there is no scratch folder", Seen: err.Error()}
	}
	for _, s := range t.probe.script.steps {
		if s.feature != "" && t.hasFeature(s.feature) == s.lacking {
			continue
		}
		t.line = s.name.line
		if err := commands()[s.name.text].run(t, ctx, s); err != nil {
			return err
		}
	}
	if t.line = 0; len(t.report.Results) == 0 {
		return &stopError{Cause: result.SetUp, Check: "nothing was checked", Expected: "a subject with the features that the checks ask for", Seen: string(encode(t.subject))}
	}
	return nil
}

// conclude reports why a script ended early.
func (t *trial) conclude(err error) {
	stop, isStop := errors.AsType[*stopError](err)
	switch {
	case isStop:
		t.fail(result.Failure(*stop))
	case errors.Is(err, context.DeadlineExceeded):
		t.fail(result.Failure{Cause: result.SetUp, Check: "the probe ran out of time", Expected: "its end", Seen: t.outOfTime()})
	case err != nil && t.report.Verdict == result.Pass:
		// After a broken rule, an expression that fails has most likely tripped over it.
		t.fail(result.Failure{Cause: result.BadScript, Check: "the script has a mistake", Seen: err.Error()})
	}
}

func (t *trial) outOfTime() string {
	return fmt.Sprintf("none within the probe's deadline of %s, which --timeout or timeoutMs sets", t.options.Timeout)
}

// state is the input of an expression.
func (t *trial) state() value {
	list := func(items []value) []value {
		if items == nil {
			return []value{}
		}
		return slices.Clip(items)
	}
	suite := t.probe.Suite
	return object{
		"result": t.result, "error": t.refusal, "events": list(t.events), "handled": list(t.handled), "history": list(t.history),
		"run": t.lastRun, "subject": t.subject, "answers": suite.answers[suite.Slug], "applied": suite.answers,
	}
}

func (t *trial) pass(check string) {
	t.report.Results = append(t.report.Results, result.Result{Anchor: t.anchor, Verdict: result.Pass, Detail: check})
}

func (t *trial) fail(failure result.Failure) {
	failure.Check, failure.Expected, failure.Seen = t.excerpt(failure.Check), t.excerpt(failure.Expected), t.excerpt(failure.Seen)
	failure.File, failure.Line = t.probe.File, t.line
	anchor := result.NoAnchor
	if failure.Cause == result.BrokenRule {
		anchor, failure.Criterion = t.anchor, t.probe.Suite.describe(t.anchor)
	}
	t.report.AddFailure(anchor, failure)
}
