package probes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/protocol"
)

// A value is JSON as jq holds it: nil, a bool, a number, a string, a []value or an object.
type (
	value  = any
	object = map[string]value
)

// The name of the variable that holds an expression's usual input.
const stateVariable = "state"

var builtinDefinitions = sync.OnceValue(func() []*gojq.FuncDef {
	definitions, err := parseDefinitions(`
		def succeed: {outcome: "succeed"};
		def throw($message): {outcome: "throw", $message};
		def hang: empty;
		def requests($method): [$state.history[] | select((.kind == "request" or .kind == "notice") and .name == $method).data];`, nil)
	if err != nil {
		panic(err)
	}
	return definitions
})

// parseDefinitions reads a file of jq functions, which may use the earlier ones.
func parseDefinitions(source string, earlier []*gojq.FuncDef) ([]*gojq.FuncDef, error) {
	query, err := gojq.Parse(source + "\n.")
	if err != nil {
		return nil, err
	}
	if _, err := compile(query, earlier, nil, nil); err != nil {
		return nil, err
	}
	return query.FuncDefs, nil
}

// compile binds an expression to the trial that its functions look at. Without one, the code cannot be run.
func compile(query *gojq.Query, definitions []*gojq.FuncDef, variables []string, t *trial) (*gojq.Code, error) {
	whole := *query
	whole.FuncDefs = slices.Concat(definitions, query.FuncDefs)
	names := []string{"$" + stateVariable}
	for _, name := range variables {
		names = append(names, "$"+name)
	}
	return gojq.Compile(&whole,
		gojq.WithVariables(names),
		gojq.WithFunction("file", 1, 1, func(_ value, args []value) value { return fileText(t.scratch.work(), args[0]) }),
		gojq.WithFunction("files", 0, 0, func(value, []value) value { return filePaths(t.scratch.work()) }),
		gojq.WithFunction("subjectStderr", 0, 0, func(value, []value) value { return t.stderr.String() }),
		gojq.WithFunction("millis", 0, 0, millis),
		gojq.WithFunction("timestamp", 0, 0, timestamp),
	)
}

// evaluate returns all that an expression yields.
func (t *trial) evaluate(ctx context.Context, query *gojq.Query, input value) ([]value, error) {
	code, compiled := t.compiled[query]
	if !compiled {
		var err error
		if code, err = compile(query, t.probe.script.definitions, t.probe.script.variables, t); err != nil {
			return nil, err
		}
		t.compiled[query] = code
	}
	variables := []value{t.state()}
	for _, name := range t.probe.script.variables {
		variables = append(variables, t.kept[name])
	}
	var outputs []value
	for results := code.RunWithContext(ctx, input, variables...); len(outputs) <= protocol.MaxMessages; {
		output, more := results.Next()
		if !more {
			return outputs, nil
		}
		if err, failed := output.(error); failed {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return nil, fmt.Errorf("the expression yields more than %d values", protocol.MaxMessages)
}

// evaluateOne is evaluate for an expression over the state that must yield one value.
func (t *trial) evaluateOne(ctx context.Context, query *gojq.Query) (value, error) {
	outputs, err := t.evaluate(ctx, query, t.state())
	if err != nil {
		return nil, err
	}
	if len(outputs) != 1 {
		return nil, fmt.Errorf("%s yields %d values instead of one", query, len(outputs))
	}
	return outputs[0], nil
}

// decode reads JSON that is known to be valid, or absent. Numbers keep their digits.
func decode(text []byte) (decoded value) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded)
	return decoded
}

func encode(v value) []byte {
	text, _ := gojq.Marshal(v) // it has a form for every value
	return text
}

// asValue converts a Go value to jq's form.
func asValue[T any](typed T) value { return decode(jsondoc.Compact(typed)) }

func fileText(dir string, name value) value {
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

func filePaths(dir string) value {
	paths := []value{}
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

func millis(input value, _ []value) value {
	text, _ := input.(string)
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return fmt.Errorf("millis needs an RFC 3339 time, not %s", gojq.Preview(input))
	}
	return int(moment.UnixMilli())
}

func timestamp(input value, _ []value) value {
	ms, isNumber := gojq.ToFloat64(input)
	if !isNumber {
		return fmt.Errorf("timestamp needs milliseconds, not %s", gojq.Preview(input))
	}
	return time.UnixMilli(int64(ms)).UTC().Format("2006-01-02T15:04:05.000Z")
}
