package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/probes/result"
)

const (
	maxTargets = 10_000
	// awaitTick is how often await looks again unasked, for a file or the time.
	awaitTick = 50 * time.Millisecond
	// explainTime is how long past the deadline an await may take to explain its failure.
	explainTime = 150 * time.Millisecond
)

func builtinCommands() map[string]Command {
	return map[string]Command{
		"part":   {Usage: "NAME [TARGETS]", Least: 1, Most: 2, Expressions: []int{1}},
		"anchor": {Usage: "ID", Least: 1, Most: 1, Run: (*Trial).setAnchor},
		"check":  {Usage: "NAME EXPR", Least: 2, Most: 2, Expressions: []int{1}, Run: (*Trial).check},
		"await":  {Usage: "NAME EXPR [MS]", Least: 2, Most: 3, Expressions: []int{1, 2}, Run: (*Trial).await},
		"wait":   {Usage: "EXPR MS", Least: 2, Most: 2, Expressions: []int{0, 1}, Run: (*Trial).wait},
		"each":   {Usage: "NAME TARGETS EXPR", Least: 3, Most: 3, Expressions: []int{1, 2}, Run: (*Trial).each},
		"keep":   {Usage: "NAME EXPR", Least: 2, Most: 2, Expressions: []int{1}, Run: (*Trial).keep},
		"given":  {Usage: "EXPR [WHY]", Least: 1, Most: 2, Expressions: []int{0}, Run: (*Trial).given},
		"need":   {Usage: "FEATURE...", Least: 1, Most: Any, Run: (*Trial).need},
	}
}

func (t *Trial) setAnchor(_ context.Context, s Step) error {
	t.anchor = s.Arg(0)
	return nil
}

func (t *Trial) check(ctx context.Context, s Step) error {
	return t.checkOne(ctx, s.Arg(0), t.target, s.Expression(1).query, t.State())
}

func (t *Trial) checkOne(ctx context.Context, name, target string, query *gojq.Query, input Value) error {
	found := t.explain(ctx, t.judge(ctx, query, input), query, input)
	if found.verdict == result.Fail && ctx.Err() != nil {
		return ctx.Err()
	}
	t.conclude(name, target, found)
	return nil
}

func (t *Trial) each(ctx context.Context, s Step) error {
	targets, err := t.targets(ctx, s.Expression(1))
	if skip, isSkip := errors.AsType[*Skip](err); isSkip {
		t.conclude(s.Arg(0), t.target, outcome{verdict: result.Unjudged, reason: skip.Reason, fix: skip.Fix})
		return nil
	}
	for i := 0; err == nil && i < len(targets); i++ {
		restore := t.probe.aim(targets[i])
		err = t.checkOne(ctx, s.Arg(0), targets[i].name, s.Expression(2).query, targets[i].value)
		restore()
	}
	return err
}

type target struct {
	name  string
	value Value
}

// targets reads an expression that yields targets, or one list of them. With none, its error is a [Skip].
func (t *Trial) targets(ctx context.Context, expression *Expression) ([]target, error) {
	values, err := t.Evaluate(ctx, expression, t.State())
	if err != nil {
		return nil, err
	}
	if len(values) == 1 {
		if list, isList := values[0].([]Value); isList {
			values = list
		} else if found := outcomeOf(values[0]); found.verdict == result.Unjudged {
			return nil, &Skip{found.reason, found.fix}
		}
	}
	if len(values) == 0 {
		return nil, &Skip{Reason: "the subject has nothing of the kind that it checks"}
	}
	if len(values) > maxTargets {
		return nil, fmt.Errorf("there are more than %d targets", maxTargets)
	}
	targets := make([]target, len(values))
	for i, value := range values {
		name := value
		if fields, isObject := value.(Object); isObject {
			name = fields["name"]
		}
		if name == nil || name == "" {
			return nil, fmt.Errorf("a target must be text or an object with a name, not %s", gojq.Preview(value))
		}
		targets[i] = target{Text(name), value}
	}
	return targets, nil
}

// aim sets $target until restore is called.
func (p *playing) aim(at target) (restore func()) {
	earlier, wasKept := p.kept[targetVariable]
	p.kept[targetVariable] = at.value
	return func() {
		if p.kept[targetVariable] = earlier; !wasKept {
			delete(p.kept, targetVariable)
		}
	}
}

// limit reads the milliseconds of an await or a wait, which may be left out.
func (t *Trial) limit(ctx context.Context, expression *Expression) (time.Duration, error) {
	if expression == nil {
		return MaxTimeout, nil
	}
	given, err := t.EvaluateOne(ctx, expression)
	if err != nil {
		return 0, err
	}
	ms, isNumber := gojq.ToFloat64(given)
	if !isNumber {
		return 0, fmt.Errorf("the limit must be in milliseconds, not %s", gojq.Preview(given))
	}
	return time.Duration(min(ms, float64(MaxTimeout.Milliseconds()))) * time.Millisecond, nil
}

// waitFor returns the last outcome of a query, with context.DeadlineExceeded if it has not passed within the limit.
func (t *Trial) waitFor(ctx context.Context, query *gojq.Query, limit time.Duration) (found outcome, err error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err = t.serve(limited, inboxSize, time.Tick(awaitTick), func() bool {
		found = t.judge(ctx, query, t.State())
		return found.verdict == result.Pass
	})
	return found, err
}

func (t *Trial) wait(ctx context.Context, s Step) error {
	limit, err := t.limit(ctx, s.Expression(1))
	if err == nil {
		_, err = t.waitFor(ctx, s.Expression(0).query, limit)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return ctx.Err()
	}
	return err
}

func (t *Trial) await(ctx context.Context, s Step) error {
	limit, err := t.limit(ctx, s.Expression(2))
	if err != nil {
		return err
	}
	query := s.Expression(1).query
	found, err := t.waitFor(ctx, query, limit)
	if err == nil {
		t.conclude(s.Arg(0), t.target, found)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}

	waited := limit.String()
	if ctx.Err() != nil {
		waited = "the probe's deadline of " + t.probe.timeout.String()
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), explainTime)
		defer cancel()
	}
	found = t.judge(ctx, query, t.State())
	if found.verdict != result.Fail {
		t.conclude(s.Arg(0), t.target, found)
		return nil
	}
	if found.seen == "" {
		found = t.explain(ctx, found, query, t.State())
		found.seen = t.probe.excerpt(found.seen) + ", after " + waited
	}
	t.conclude(s.Arg(0), t.target, found)
	return errStopped
}

func (t *Trial) keep(ctx context.Context, s Step) error {
	kept, err := t.EvaluateOne(ctx, s.Expression(1))
	if err == nil {
		t.probe.kept[s.Arg(0)] = kept
	}
	return err
}

func (t *Trial) given(ctx context.Context, s Step) error {
	output, err := t.EvaluateOne(ctx, s.Expression(0))
	if err != nil {
		return err
	}
	if found := outcomeOf(output); found.verdict != result.Pass {
		return &Skip{cmp.Or(found.reason, s.Arg(1), "this does not hold: "+s.Arg(0)), found.fix}
	}
	return nil
}

func (t *Trial) need(_ context.Context, s Step) error {
	for _, arg := range s.Args {
		if either := strings.Split(arg, "|"); !slices.ContainsFunc(either, t.has) {
			return &Skip{Reason: lacks(strings.Join(either, " or "))}
		}
	}
	return nil
}

func lacks(feature string) string { return "the subject lacks the feature " + feature }
