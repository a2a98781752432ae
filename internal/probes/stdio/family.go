// Package stdio is the family of script commands for a subject that speaks JSON-RPC on stdin and stdout.
// docs/protocol.md describes the subject's side.
package stdio

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/engine"
)

// Name is the key of the subject's command in rcf/probes.json, and the name of its stderr's stream.
const Name = "subject"

const schema = `{
	"type": "array",
	"minItems": 1,
	"items": [{"type": "string", "minLength": 1}],
	"additionalItems": {"type": "string"},
	"description": "a program and its arguments, such as [\"node\", \"rcf/subject.mjs\"]"
}`

const definitions = `
def succeed: {outcome: "succeed"};
def throw($message): {outcome: "throw", $message};
def hang: empty;
def requests($method): [$state.history[] | select((.kind == "request" or .kind == "notice") and .name == $method).data];
def subjectStderr: output("subject");`

// Family returns the family.
func Family() *engine.Family {
	const start = "subject start"
	params := []int{1}
	return &engine.Family{
		Name: Name, Schema: jsondoc.Raw(schema), Judges: "jobs", Noun: "adapter", Setup: "STACK",
		Optional:  "an adapter is optional; docs/protocol.md in rcf's repository says how to write one",
		Reference: jsondoc.Raw(`["rcf", "subject"]`), Definitions: definitions,
		Commands: map[string]engine.Command{
			start:          {Usage: "[NAME] [VARIABLE=VALUE...]", Most: engine.Any, Vet: vetStart, Run: engine.Do((*session).start)},
			"subject use":  {Usage: "NAME", Least: 1, Most: 1, After: start, Run: engine.Do((*session).use)},
			"subject kill": {Usage: "[NAME]", Most: 1, After: start, Run: engine.Do((*session).kill)},
			"call":         {Usage: "METHOD [EXPR]", Least: 1, Most: 2, Expressions: params, After: start, Run: engine.Do((*session).callEach)},
			"try":          {Usage: "METHOD [EXPR]", Least: 1, Most: 2, Expressions: params, After: start, Run: engine.Do((*session).callEach)},
			"on":           {Usage: "METHOD EXPR", Least: 2, Most: 2, Expressions: params, Run: engine.Do((*session).setReply)},
		},
		Begin: func(_ context.Context, run *engine.Run, setting jsondoc.Raw) (engine.Scope, error) {
			return newScope(run, setting)
		},
		Sweep: sweep,
	}
}

// splitStart takes the arguments of subject start apart.
func splitStart(args []string) (name string, variables []string) {
	if len(args) > 0 && !strings.Contains(args[0], "=") {
		return args[0], args[1:]
	}
	return mainProcess, args
}

func vetStart(args []string) (mistake, fix string) {
	_, variables := splitStart(args)
	if at := slices.IndexFunc(variables, func(variable string) bool { return strings.Index(variable, "=") < 1 }); at >= 0 {
		return fmt.Sprintf("%q does not set a variable", variables[at]), "write VARIABLE=VALUE"
	}
	return "", ""
}

// A scope is the subject's command.
type scope []string

func newScope(run *engine.Run, setting jsondoc.Raw) (scope, error) {
	var command []string
	err := json.Unmarshal(setting, &command)
	return run.Portable(command), err
}
