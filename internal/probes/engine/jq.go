package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

const (
	// stateVariable holds an expression's usual input, and targetVariable the target of an each.
	stateVariable  = "state"
	targetVariable = "target"
	maxOutputs     = 100_000
)

// An Expression is an argument that is jq.
type Expression struct{ query *gojq.Query }

func identity() *gojq.Query { return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}} }

// compile binds a query to the trial that its functions look at. Without one, the code cannot be run.
func compile(query *gojq.Query, definitions Definitions, variables []string, t *Trial) (*gojq.Code, error) {
	whole := *query
	whole.FuncDefs = slices.Concat(definitions.usedBy(query), query.FuncDefs)
	names := []string{"$" + stateVariable}
	for _, name := range variables {
		names = append(names, "$"+name)
	}
	return gojq.Compile(&whole,
		gojq.WithVariables(names),
		gojq.WithFunction("file", 1, 1, func(_ Value, args []Value) Value { return fileText(t.WorkDir(), args[0]) }),
		gojq.WithFunction("files", 0, 0, func(Value, []Value) Value { return filePaths(t.WorkDir()) }),
		gojq.WithFunction("output", 1, 1, func(_ Value, args []Value) Value { return t.Output(Text(args[0])).String() }),
		gojq.WithFunction("millis", 0, 0, millis),
		gojq.WithFunction("timestamp", 0, 0, timestamp),
	)
}

// Evaluate returns all that an expression yields for an input, which is usually [Trial.State].
func (t *Trial) Evaluate(ctx context.Context, expression *Expression, input Value) ([]Value, error) {
	return t.evaluate(ctx, expression.query, input)
}

func (t *Trial) evaluate(ctx context.Context, query *gojq.Query, input Value) ([]Value, error) {
	script := t.probe.Script
	code, compiled := t.compiled[query]
	if !compiled {
		var err error
		if code, err = compile(query, script.definitions, script.variables, t); err != nil {
			return nil, err
		}
		t.compiled[query] = code
	}
	variables := []Value{t.State()}
	for _, name := range script.variables {
		variables = append(variables, t.probe.kept[name])
	}
	var outputs []Value
	for results := code.RunWithContext(ctx, input, variables...); len(outputs) <= maxOutputs; {
		output, more := results.Next()
		if !more {
			return outputs, nil
		}
		if err, failed := output.(error); failed {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return nil, fmt.Errorf("the expression yields more than %d values", maxOutputs)
}

// EvaluateOne evaluates an expression over the state, and fails unless it yields one value.
func (t *Trial) EvaluateOne(ctx context.Context, expression *Expression) (Value, error) {
	outputs, err := t.Evaluate(ctx, expression, t.State())
	if err != nil {
		return nil, err
	}
	if len(outputs) != 1 {
		return nil, fmt.Errorf("%s yields %d values instead of one", expression.query, len(outputs))
	}
	return outputs[0], nil
}

func fileText(dir string, name Value) Value {
	path, isText := name.(string)
	if !isText {
		return fmt.Errorf("file needs a path, not %s", gojq.Preview(name))
	}
	text, err := jsondoc.ReadPath(filepath.Join(dir, path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(text) > jsondoc.MaxSize:
		return diag.Faults{jsondoc.TooLarge(path)}
	}
	return string(jsondoc.Text(text))
}

func filePaths(dir string) Value {
	paths := []Value{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		return err
	}
	return paths
}

func millis(input Value, _ []Value) Value {
	text, _ := input.(string)
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return fmt.Errorf("millis needs an RFC 3339 time, not %s", gojq.Preview(input))
	}
	return int(moment.UnixMilli())
}

func timestamp(input Value, _ []Value) Value {
	ms, isNumber := gojq.ToFloat64(input)
	if !isNumber {
		return fmt.Errorf("timestamp needs milliseconds, not %s", gojq.Preview(input))
	}
	return time.UnixMilli(int64(ms)).UTC().Format("2006-01-02T15:04:05.000Z")
}
