package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/probes/result"
)

const (
	// closeTime is how long subjects get to clean up. After the deadline or Ctrl-C they get closeTimeLate.
	closeTime     = 5 * time.Second
	closeTimeLate = 500 * time.Millisecond
)

// errStopped ends a part whose failure is already in the report.
var errStopped = errors.New(result.StoppedEarly)

// A Probe is a script, with what it sees of its blueprint and the project.
type Probe struct {
	Script *Script
	// Answers and Limits are by slug. The report's slug picks the blueprint's own.
	Answers, Limits Object
	// Files are the blueprint's, by path.
	Files map[string][]byte
	// Describe returns the text of a criterion.
	Describe func(anchor string) string
	// MayUseReference lets the reference stand in for a subject that is not set up.
	MayUseReference bool
}

// playing is a probe while its parts are played, one after the other.
type playing struct {
	Probe
	run     *Run
	report  *result.Report
	began   time.Time
	timeout time.Duration
	kept    Object
	// made holds the checks that have a result, and passedOver those that did not run.
	made       map[checkID]bool
	passedOver []passedOver
	// broken holds the families whose subject could not be judged, so that it is reported once.
	broken []*Family
	// judgedSubject is set once a check of a subject has passed or failed.
	judgedSubject bool
}

type checkID struct{ anchor, name, target string }

type passedOver struct {
	checkID
	Skip
	// otherWay is set if the check belongs to a way of probing that the project does not use.
	otherWay bool
}

// Play runs a probe, and adds its results and evidence to the report, whatever the probe does.
// Its error is ctx's, or a scratch folder that could not be removed.
func (r *Run) Play(ctx context.Context, probe Probe, report *result.Report) (err error) {
	p := &playing{Probe: probe, run: r, report: report, began: time.Now(), timeout: r.timeoutOf(probe.Script), kept: Object{}, made: map[checkID]bool{}}
	limited, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	if faults := probe.Script.Faults; faults != nil {
		p.fail(result.Result{}, result.Failure{Cause: result.BadScript, Check: "the script has a mistake", Seen: faults[0].Advice(), Line: faults[0].Line})
	} else {
		for _, part := range probe.Script.parts {
			err = errors.Join(err, p.playPart(limited, part))
		}
	}
	p.addPassedOver()
	// A part that only runs programs must not make a pass of a probe that could not judge its subject.
	if probe.Script.UsesSubject() && !p.judgedSubject && report.Verdict == result.Pass {
		report.Verdict = result.Unjudged
	}
	p.finishEvidence()
	return errors.Join(ctx.Err(), err)
}

func (p *playing) answers() Object {
	own, _ := p.Answers[p.report.Slug].(Object)
	return own
}

// canPlay passes over a part whose subject is missing or broken.
func (p *playing) canPlay(ctx context.Context, part *part) bool {
	for _, family := range part.subjects() {
		if slices.Contains(p.broken, family) {
			p.passOver(part.lines, "", Skip{Reason: result.StoppedEarly}, false)
			return false
		}
		if !p.hasSubject(family) {
			p.passOverMissing(part, family)
			return false
		}
	}
	if ctx.Err() != nil && p.report.Verdict == result.Fail {
		p.passOver(part.lines, "", Skip{Reason: result.StoppedEarly}, false)
		return false
	}
	return true
}

// hasSubject is false of the reference once the project has set up any subject of the same kind.
func (p *playing) hasSubject(family *Family) bool {
	isSet := func(f *Family) bool { return p.run.options.Settings[f.Name] != nil }
	return isSet(family) || family.Reference != nil && p.MayUseReference && !slices.ContainsFunc(p.run.alike(family), isSet)
}

func (p *playing) passOverMissing(part *part, family *Family) {
	alike := p.run.alike(family)
	skip := Skip{"the project has no " + family.Noun, "rcf probe init " + family.Setup}
	otherWay := slices.ContainsFunc(alike, p.hasSubject)
	if p.fitsReference(alike) {
		return // the project runs on the reference, or the report already says that its code was not judged
	}
	if otherWay {
		skip.Fix = cmp.Or(family.Optional, skip.Fix)
	}
	p.passOver(part.lines, "", skip, otherWay)
	if otherWay || slices.Contains(p.report.Missing, family.missing()) {
		return
	}
	var keys, commands []string
	for _, wanted := range alike {
		p.report.Missing = append(p.report.Missing, wanted.missing())
		keys, commands = append(keys, `"`+wanted.Name+`"`), append(commands, "rcf probe init "+wanted.Setup)
	}
	if !p.run.options.MayLackSubject {
		p.fail(result.Result{Fix: strings.Join(commands, ", or ")}, result.Failure{
			Cause: result.SetUp, Check: result.SubjectRequired, Expected: strings.Join(keys, " or ") + " in rcf/probes.json", Seen: "none",
		})
	}
}

// fitsReference reports whether another part of the script runs on one of these families, whose reference could stand in.
func (p *playing) fitsReference(families []*Family) bool {
	return slices.ContainsFunc(families, func(f *Family) bool {
		uses := func(other *part) bool { return slices.Contains(other.families, f) }
		return p.MayUseReference && f.Reference != nil && p.hasSubject(f) && slices.ContainsFunc(p.Script.parts, uses)
	})
}

// playPart plays a part once or, if it has targets, once for each. Its first trial finds out which they are.
func (p *playing) playPart(ctx context.Context, part *part) (err error) {
	var targets []target
	for round := 0; len(part.lines) > 0 && round < max(1, len(targets)) && p.canPlay(ctx, part); round++ {
		err = errors.Join(err, p.playTrial(ctx, part, func(t *Trial) (rest []line, err error) {
			if part.targets == nil {
				return t.play(ctx, part.lines)
			}
			if round == 0 {
				if targets, err = t.targets(ctx, part.targets); err != nil {
					return part.lines, err
				}
			}
			t.target = targets[round].name
			defer p.aim(targets[round])()
			return t.play(ctx, part.lines)
		}))
	}
	return err
}

func (p *playing) playTrial(ctx context.Context, part *part, play func(*Trial) ([]line, error)) error {
	t := &Trial{
		Run: p.run, probe: p, anchor: cmp.Or(part.anchor, result.NoAnchor), line: part.lines[0].name.line,
		compiled: map[*gojq.Query]*gojq.Code{}, budget: budget{run: &p.run.held}, streams: map[string]*Tail{},
		inbox: make(chan func() error, inboxSize), written: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	defer t.budget.release()
	start, failures := time.Now(), len(p.report.Extra.Failures)
	rest, err := part.lines, t.open(ctx, part)
	if err == nil {
		rest, err = play(t)
	}
	stderr := p.explainEnd(t, part, err, len(p.report.Extra.Failures) > failures)
	skip, isSkip := errors.AsType[*Skip](err)
	if !isSkip {
		skip = &Skip{Reason: result.StoppedEarly}
	}
	p.passOver(rest, t.target, *skip, false)

	t.close(ctx)
	if len(p.report.Extra.Failures) > failures && p.report.Extra.Stderr == "" {
		p.report.Extra.Stderr = p.lastLines(cmp.Or(stderr, t.stderr()))
	}
	p.keepHistory(part.name, t.atMs(start), t.history)
	return removeAll(t.dir)
}

func (t *Trial) open(ctx context.Context, part *part) error {
	if err := t.makeFolders(); err != nil {
		return &Stop{Check: "there is no scratch folder", Seen: err.Error()}
	}
	for _, family := range part.families {
		scope, err := t.Run.scopeOf(ctx, family)
		var session Session
		if err == nil {
			session, err = scope.Open(ctx, t)
		}
		if _, isStop := errors.AsType[*Stop](err); err != nil && !isStop && ctx.Err() == nil {
			if _, isSkip := errors.AsType[*Skip](err); !isSkip {
				err = &Stop{Check: "the " + family.Noun + " could not be set up", Seen: err.Error()}
			}
		}
		if err != nil {
			return err
		}
		t.sessions = append(t.sessions, opened{session, family})
	}
	return nil
}

// play returns the lines that it did not get through, and why.
func (t *Trial) play(ctx context.Context, lines []line) ([]line, error) {
	for i, l := range lines {
		if reason := t.skips(l.guard); reason != "" {
			t.probe.passOver(lines[i:i+1], t.target, Skip{Reason: reason}, false)
			continue
		}
		t.line = l.name.line
		if err := l.command.Run(t, ctx, t.step(l)); err != nil {
			return lines[i:], err
		}
	}
	return nil, nil
}

// close gives sessions less time to clean up as the deadline nears, so that a probe ends soon after it.
func (t *Trial) close(ctx context.Context) {
	close(t.closed)
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTime)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(closeTimeLate, cancel) })()
	for _, session := range slices.Backward(t.sessions) {
		session.Close(closing)
	}
}

// stderr prefers a subject's to a program's.
func (t *Trial) stderr() string {
	var ofSubject, other string
	for _, session := range t.sessions {
		if session.family.Judges != "" {
			ofSubject = cmp.Or(ofSubject, session.Stderr())
		} else {
			other = cmp.Or(other, session.Stderr())
		}
	}
	return cmp.Or(ofSubject, other)
}

// explainEnd reports why a part ended early, and returns any output that came with the reason.
func (p *playing) explainEnd(t *Trial, part *part, err error, hasFailed bool) (stderr string) {
	_, isSkip := errors.AsType[*Skip](err)
	stop, isStop := errors.AsType[*Stop](err)
	switch {
	case err == nil || isSkip || errors.Is(err, errStopped):
		return ""
	case isStop:
	case errors.Is(err, context.DeadlineExceeded):
		stop = &Stop{Check: "the probe ran out of time", Expected: "its end", Seen: t.OutOfTime()}
	case hasFailed:
		return "" // the expression has most likely tripped over what broke the rule
	default:
		stop = &Stop{Cause: result.BadScript, Check: "the script has a mistake", Seen: err.Error()}
	}
	added, cause := result.Result{Target: t.target, Fix: p.excerpt(stop.Fix)}, cmp.Or(stop.Cause, result.SetUp)
	switch cause {
	case result.BrokenRule:
		added.Anchor = t.anchor
	case result.SetUp:
		p.broken = append(p.broken, part.subjects()...)
	}
	p.fail(added, result.Failure{Cause: cause, Check: p.excerpt(stop.Check), Expected: stop.Expected, Seen: stop.Seen, Line: t.line})
	return stop.Stderr
}

func (p *playing) fail(added result.Result, failure result.Failure) {
	failure.Expected, failure.Seen, failure.File = p.excerpt(failure.Expected), p.excerpt(failure.Seen), p.Script.File
	if failure.Cause == result.BrokenRule {
		failure.Criterion = p.Describe(added.Anchor)
	}
	p.report.AddFailure(added, failure)
}

func (p *playing) passOver(lines []line, target string, why Skip, otherWay bool) {
	for _, l := range lines {
		if l.isCheck() {
			p.passedOver = append(p.passedOver, passedOver{checkID{l.anchor, l.args[0].text, target}, why, otherWay})
		}
	}
}

// addPassedOver makes the checks that did not run unjudged, unless they were made another way.
func (p *playing) addPassedOver() {
	covered := map[string]bool{}
	for made := range p.made {
		covered[made.anchor] = true
	}
	for _, check := range p.passedOver {
		covered[check.anchor] = covered[check.anchor] || !check.otherWay
	}
	for _, check := range p.passedOver {
		if !p.made[check.checkID] && (!check.otherWay || !covered[check.anchor]) {
			p.made[check.checkID] = true
			p.report.Add(result.Result{Anchor: check.anchor, Verdict: result.Unjudged, Check: check.name, Target: check.target, Reason: p.excerpt(check.Reason), Fix: p.excerpt(check.Fix)})
		}
	}
}
