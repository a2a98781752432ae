package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/probes/result"
)

// comparisons has the text that goes before the expected value, for each operator.
var comparisons = map[gojq.Operator]string{
	gojq.OpEq: "", gojq.OpNe: "anything but ",
	gojq.OpLt: "less than ", gojq.OpLe: "at most ", gojq.OpGt: "more than ", gojq.OpGe: "at least ",
}

// An explainer finds the piece of an expression that makes its check fail.
type explainer struct {
	trial *Trial
	input Value
	// before holds the definitions and pipes that lead to the piece being looked at.
	before []*gojq.Query
	// piped is set once one of those pipes has changed the input.
	piped bool
}

// explain fills in what was expected and seen, unless the expression said so itself.
func (t *Trial) explain(ctx context.Context, found outcome, query *gojq.Query, input Value) outcome {
	if found.verdict == result.Fail && found.seen == "" {
		found.expected, found.seen = (&explainer{trial: t, input: input}).explain(ctx, query)
	}
	return found
}

func (e *explainer) explain(ctx context.Context, query *gojq.Query) (expected, seen string) {
	for {
		e.before = append(e.before, &gojq.Query{FuncDefs: query.FuncDefs, Left: identity()})
		inner := e.descend(ctx, query)
		if inner == nil {
			break
		}
		query = inner
	}
	if wording, compares := comparisons[query.Op]; compares {
		if _, err := e.evaluate(ctx, query.Right); err == nil {
			return wording + e.show(ctx, query.Right), e.show(ctx, query.Left)
		}
	}
	if _, err := e.evaluate(ctx, query); err == nil && e.piped {
		return query.String(), e.show(ctx, identity())
	}
	return query.String(), e.show(ctx, query)
}

// descend returns the piece of a query that is at fault, or nil if that is the whole.
func (e *explainer) descend(ctx context.Context, query *gojq.Query) *gojq.Query {
	switch term := query.Term; {
	case query.Op == gojq.OpPipe && query.Patterns == nil && e.onlyAnnotates(ctx, query):
		return query.Left
	case query.Op == gojq.OpPipe:
		e.before = append(e.before, &gojq.Query{Left: query.Left, Patterns: query.Patterns})
		e.piped = e.piped || query.Patterns == nil
		return query.Right
	case query.Op == gojq.OpAnd && e.holds(ctx, query.Left):
		return query.Right
	case query.Op == gojq.OpAnd:
		return query.Left
	case term == nil || term.SuffixList != nil:
		return nil
	case term.Type == gojq.TermTypeQuery:
		return term.Query
	case term.Type == gojq.TermTypeIf:
		return e.branch(ctx, term.If)
	}
	return nil
}

// onlyAnnotates reports whether a pipe hands a failed verdict to the likes of advise.
func (e *explainer) onlyAnnotates(ctx context.Context, pipe *gojq.Query) bool {
	left, err := e.evaluate(ctx, pipe.Left)
	if err != nil || !slices.ContainsFunc(left, func(output Value) bool { return output == false || isVerdict(output) }) {
		return false
	}
	whole, _ := e.evaluate(ctx, pipe)
	return slices.ContainsFunc(whole, isVerdict)
}

// branch returns the branch that is taken, unless that says only "false".
func (e *explainer) branch(ctx context.Context, choice *gojq.If) *gojq.Query {
	taken := choice.Else
	for _, option := range slices.Concat([]*gojq.IfElif{{Cond: choice.Cond, Then: choice.Then}}, choice.Elif) {
		outputs, err := e.evaluate(ctx, option.Cond)
		if err != nil || len(outputs) != 1 {
			return nil
		}
		if isTruthy(outputs[0]) {
			taken = option.Then
			break
		}
	}
	if taken == nil || taken.String() == "false" {
		return nil
	}
	return taken
}

func isTruthy(value Value) bool { return value != nil && value != false }

func (e *explainer) inPlace(piece *gojq.Query) *gojq.Query {
	for _, outer := range slices.Backward(e.before) {
		piece = &gojq.Query{FuncDefs: outer.FuncDefs, Left: outer.Left, Patterns: outer.Patterns, Op: gojq.OpPipe, Right: piece}
	}
	return piece
}

func (e *explainer) evaluate(ctx context.Context, piece *gojq.Query) ([]Value, error) {
	return e.trial.evaluate(ctx, e.inPlace(piece), e.input)
}

func (e *explainer) holds(ctx context.Context, piece *gojq.Query) bool {
	return e.trial.judge(ctx, e.inPlace(piece), e.input).verdict == result.Pass
}

// show formats what a piece yields.
func (e *explainer) show(ctx context.Context, piece *gojq.Query) string {
	outputs, err := e.evaluate(ctx, piece)
	if err != nil {
		return "an error: " + err.Error()
	}
	if len(outputs) == 0 {
		return "no value"
	}
	var text strings.Builder
	for i, output := range outputs {
		if text.Len() > maxExcerptBytes+maskMargin {
			break
		}
		if i > 0 {
			text.WriteString(", ")
		}
		text.Write(Encode(output))
	}
	return text.String()
}
