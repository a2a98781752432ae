package jobs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// Limits on a value that the validator reads. It does exact arithmetic on numbers, and copies the
// path to each value.
const (
	longestNumber   = 400
	largestExponent = 400
	deepestNesting  = 200
	longestPath     = 4096
)

// inputSchema is a compiled JSON Schema that checks any input in bounded time and memory.
type inputSchema struct {
	root  *jsonschema.Schema
	meter meter
}

func compileSchema(text []byte) (compiled *inputSchema, err error) {
	defer func() {
		// The compiler panics on a bad key in patternProperties, which older drafts do not check.
		if failure := recover(); failure != nil {
			compiled, err = nil, invalidf("the input schema cannot be compiled: %v%s", failure, patternAdvice)
		}
	}()
	if _, err := decodeBounded(text); err != nil {
		return nil, invalidf("the input schema %v", err)
	}
	const name = "job:///inputSchema"
	compiler := jsonschema.NewCompiler()
	compiler.LoadURL = func(string) (io.ReadCloser, error) {
		return nil, errors.New("a $ref must point inside the schema")
	}
	compiled = &inputSchema{}
	if err = compiler.AddResource(name, bytes.NewReader(text)); err == nil {
		compiled.root, err = compiler.Compile(name)
	}
	if err != nil {
		faults := schemaFaults(err)
		if strings.Contains(strings.ReplaceAll(faults, "'", ""), "is not valid regex") {
			return nil, invalidf("the input schema has a pattern that cannot be used: %s%s", faults, patternAdvice)
		}
		return nil, invalidf("the input schema is not a JSON Schema: %s", faults)
	}
	compiled.meter.attach(compiled.root, map[*jsonschema.Schema]bool{})
	return compiled, nil
}

const patternAdvice = `; patterns use Go's RE2 syntax, in which lookahead, lookbehind, backreferences and repeat counts over 1000 are not supported, and \u00e9 is written \x{e9}`

// check returns an error that reads on from "the input".
func (s *inputSchema) check(input []byte) error {
	value, err := decodeBounded(input)
	if err != nil {
		return err
	}
	err = s.meter.run(func() error { return s.root.Validate(value) })
	if err != nil && !errors.Is(err, errTooCostly) {
		return fmt.Errorf("breaks its schema: %s", schemaFaults(err))
	}
	return err
}

func decodeBounded(text []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("is not JSON: %w", err)
	}
	return value, checkBounds(value, 0, 0)
}

func checkBounds(value any, depth, pathLength int) error {
	if depth > deepestNesting || pathLength > longestPath {
		return fmt.Errorf("is nested more than %d deep, or has a path of keys over %d bytes; flatten it", deepestNesting, longestPath)
	}
	switch value := value.(type) {
	case json.Number:
		_, digits, _ := strings.Cut(strings.ToLower(string(value)), "e")
		if exponent, _ := strconv.Atoi(digits); len(value) > longestNumber || exponent > largestExponent || exponent < -largestExponent {
			return fmt.Errorf("has the number %.40s, which is over %d characters or has an exponent past ±%d; write it as a string", value, longestNumber, largestExponent)
		}
	case []any:
		for _, item := range value {
			if err := checkBounds(item, depth+1, pathLength); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, member := range value {
			if err := checkBounds(member, depth+1, pathLength+len(key)); err != nil {
				return err
			}
		}
	}
	return nil
}

// schemaFaults lists the first few places where a value does not match a schema.
func schemaFaults(err error) string {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	const most = 5
	var faults []string
	seen := map[*jsonschema.ValidationError]bool{}
	var collect func(*jsonschema.ValidationError)
	collect = func(fault *jsonschema.ValidationError) {
		if seen[fault] || len(faults) == most {
			return
		}
		seen[fault] = true
		text := fmt.Sprintf("at %.200s: %.300s", cmp.Or(fault.InstanceLocation, "/"), fault.Message)
		if len(fault.Causes) == 0 && !slices.Contains(faults, text) {
			faults = append(faults, text)
		}
		for _, cause := range fault.Causes {
			collect(cause)
		}
	}
	collect(root)
	return strings.Join(faults, "; ")
}
