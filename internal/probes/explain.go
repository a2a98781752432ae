package probes

import (
	"context"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// holds reports whether an expression yields true, and nothing else.
// One that fails does not hold: it has met a value of a shape that it did not expect.
func (t *trial) holds(ctx context.Context, query *gojq.Query) bool {
	outputs, err := t.evaluate(ctx, query, t.state())
	return err == nil && len(outputs) > 0 && !slices.ContainsFunc(outputs, func(output value) bool { return output != true })
}

// comparisons words what each operator expects of its left side.
var comparisons = map[gojq.Operator]string{
	gojq.OpEq: "", gojq.OpNe: "anything but ",
	gojq.OpLt: "less than ", gojq.OpLe: "at most ", gojq.OpGt: "more than ", gojq.OpGe: "at least ",
}

// explain says why a check does not hold, by evaluating the parts of its expression.
func (t *trial) explain(ctx context.Context, query *gojq.Query) (expected, seen string) {
	// before holds the definitions and pipes that lead to the part being looked at.
	var before []*gojq.Query
	inPlace := func(part *gojq.Query) *gojq.Query {
		for _, outer := range slices.Backward(before) {
			part = &gojq.Query{FuncDefs: outer.FuncDefs, Left: outer.Left, Patterns: outer.Patterns, Op: gojq.OpPipe, Right: part}
		}
		return part
	}
	identity := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}}
	piped := false
	for {
		before = append(before, &gojq.Query{FuncDefs: query.FuncDefs, Left: identity})
		wording, compares := comparisons[query.Op]
		switch {
		case compares:
			return wording + t.show(ctx, inPlace(query.Right)), t.show(ctx, inPlace(query.Left))
		case query.Op == gojq.OpPipe:
			before = append(before, &gojq.Query{Left: query.Left, Patterns: query.Patterns})
			piped, query = piped || query.Patterns == nil, query.Right
		case query.Op == gojq.OpAnd && t.holds(ctx, inPlace(query.Left)):
			query = query.Right
		case query.Op == gojq.OpAnd:
			query = query.Left
		case query.Term != nil && query.Term.Type == gojq.TermTypeQuery && query.Term.SuffixList == nil:
			query = query.Term.Query
		case piped:
			return query.String(), t.show(ctx, inPlace(identity))
		default:
			return query.String(), t.show(ctx, inPlace(query))
		}
	}
}

// show spells what an expression yields.
func (t *trial) show(ctx context.Context, query *gojq.Query) string {
	outputs, err := t.evaluate(ctx, query, t.state())
	if err != nil {
		return "an error: " + err.Error()
	}
	if len(outputs) == 0 {
		return "no value"
	}
	texts := make([]string, len(outputs))
	for i, output := range outputs {
		texts[i] = string(encode(output))
	}
	return strings.Join(texts, ", ")
}
