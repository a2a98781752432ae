package engine

import (
	"cmp"
	"context"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/probes/result"
)

// verdictKey marks an object as a verdict that one of verdictDefinitions made.
const verdictKey = "$verdict"

const verdictDefinitions = `
def unjudged($reason): {"$verdict": "unjudged", $reason};
def failed($seen): {"$verdict": "fail", $seen};
def failed($expected; $seen): {"$verdict": "fail", $expected, $seen};
def _verdict: if type == "object" and has("$verdict") then . else {"$verdict": (if . == true then "pass" else "fail" end)} end;
def advise($fix): _verdict | .fix //= $fix;
def basis($basis): _verdict | .basis //= $basis;`

// An outcome is what a check's expression says.
type outcome struct {
	verdict                            result.Verdict
	expected, seen, reason, fix, basis string
}

// judge takes the worst of what an expression yields. Only true passes.
// An expression that raises an error fails: it has met a value of a shape that it did not expect.
func (t *Trial) judge(ctx context.Context, query *gojq.Query, input Value) outcome {
	outputs, err := t.evaluate(ctx, query, input)
	if err != nil || len(outputs) == 0 {
		return outcome{verdict: result.Fail}
	}
	worst := outcomeOf(outputs[0])
	for _, output := range outputs[1:] {
		if next := outcomeOf(output); worst.verdict != result.Fail && next.verdict != result.Pass && next.verdict != worst.verdict {
			worst = next
		}
	}
	return worst
}

func outcomeOf(output Value) outcome {
	if output == true {
		return outcome{verdict: result.Pass}
	}
	fields, _ := output.(Object)
	text := func(key string) string {
		if fields[key] == nil {
			return ""
		}
		return Text(fields[key])
	}
	found := outcome{result.Verdict(text(verdictKey)), text("expected"), text("seen"), text("reason"), text("fix"), text("basis")}
	switch found.verdict {
	case result.Pass:
		return outcome{verdict: result.Pass, basis: found.basis}
	case result.Unjudged:
		found.reason = cmp.Or(found.reason, "the probe gives no reason")
		return found
	case result.Fail:
		return found
	}
	return outcome{verdict: result.Fail}
}

func isVerdict(output Value) bool {
	fields, _ := output.(Object)
	return fields[verdictKey] != nil
}
