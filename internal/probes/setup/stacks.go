// Package setup plans what rcf probe init writes. It writes nothing itself.
//
//	stack, ok := setup.Find("bullmq")
//	plan, err := setup.Adapter(project.Files, stack, setup.Options{})
//
// Each way to set up probes is one function that builds a [Plan].
package setup

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// The files are copies of those in examples/, and a test keeps them equal.
// The underscore stops Go from building the ones that are Go source.
//
//go:embed _stacks
var stackFiles embed.FS

const module = "github.com/rcf/rcf"

// A Stack is a kind of job system that has an example. Its paths are from the project's root.
type Stack struct {
	Name, About string
	// Adapter lists the files that make the subject. The first is where it calls the application.
	Adapter []string
	// Starter is the job code that the adapter calls until it is pointed at a project's own.
	Starter string
	// Setup is what must be done before the adapter can run.
	Setup []Step
	// Blueprints are the suggested arguments for rcf define blueprint add.
	Blueprints []string
}

// A Step is something for the user to do, with its command if it has one.
type Step struct {
	Description string `json:"description"`
	Command     string `json:"command,omitzero"`
}

// Stacks lists the stacks by name.
func Stacks() []Stack {
	return []Stack{{
		Name: "bullmq", About: "Node with BullMQ, on Redis",
		Adapter: []string{"rcf/subject.mjs", "rcf/rpc.mjs"}, Starter: "src/jobs.mjs",
		Setup: []Step{
			{"install any of these that the project does not have (only the starter needs cron-parser)", "npm install bullmq ioredis cron-parser"},
			{"start a Redis for tests at REDIS_URL, or on 127.0.0.1:6379", ""},
		},
		Blueprints: []string{"messaging-queue-external", "jobs-background", "--answer", "queue-name=BullMQ"},
	}, {
		Name: "cloudflare", About: "a Worker with Queues and Cron Triggers, in local workerd",
		Adapter: []string{"rcf/subject-worker.mjs", "rcf/subject.mjs", "rcf/rpc.mjs"}, Starter: "src/jobs.mjs",
		Setup: []Step{{"install miniflare (later versions need Node 22)", "npm install --save-dev --save-exact miniflare@4.20260426.0"}},
		Blueprints: []string{
			"messaging-queue-cloudflare", "platform-cloudflare-cron-triggers", "jobs-background", "--answer", "scheduler-mode=workerCron",
		},
	}, {
		Name: "go", About: "a Go service on rcf's jobs library",
		Adapter: []string{"rcf/subject/main.go"}, Starter: "work/work.go",
		Setup: []Step{
			{"use the library from your checkout of rcf", "go mod edit -replace " + module + "=PATH/TO/rcf && go mod tidy"},
			{"build the adapter before running probes, also in CI; otherwise they all build it at the same time", "go run ./rcf/subject < /dev/null"},
		},
		Blueprints: []string{"messaging-queue-sql", "jobs-background"},
	}, {
		Name: "python", About: "Python, with the standard library only",
		Adapter: []string{"rcf/subject.py"}, Starter: "jobqueue.py",
		Blueprints: []string{"messaging-queue-external", "jobs-background"},
	}}
}

// Find returns the stack with this name.
func Find(name string) (Stack, bool) {
	stacks := Stacks()
	if i := slices.IndexFunc(stacks, func(s Stack) bool { return s.Name == name }); i >= 0 {
		return stacks[i], true
	}
	return Stack{}, false
}

// rival reports whether a file is another stack's adapter. It compares the first line, so edits do not matter.
func (s Stack) rival(name string, content []byte) (Stack, bool) {
	opening, _, _ := bytes.Cut(content, []byte("\n"))
	opens := func(stack Stack) bool {
		theirs, _ := stackFiles.ReadFile(path.Join("_stacks", stack.Name, name))
		first, _, _ := bytes.Cut(theirs, []byte("\n"))
		return slices.Contains(stack.Adapter, name) && bytes.Equal(first, opening)
	}
	stacks := Stacks()
	if i := slices.IndexFunc(stacks, opens); i >= 0 && !opens(s) {
		return stacks[i], true
	}
	return Stack{}, false
}

// errNoModule means that a Go file cannot be written, because its imports need the project's module path.
var errNoModule = errors.New("there is no go.mod with a module line beside rcf/")

// file returns one of the example's files with its imports changed to suit the project.
func (s Stack) file(name string, project fs.FS) ([]byte, error) {
	content, err := stackFiles.ReadFile(path.Join("_stacks", s.Name, name))
	if err != nil || path.Ext(name) != ".go" {
		return content, err
	}
	goMod, err := jsondoc.ReadFile(project, "go.mod")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	theirs := modfile.ModulePath(jsondoc.Text(goMod))
	if theirs == "" {
		return nil, errNoModule
	}
	return bytes.ReplaceAll(content, []byte(module+"/examples/go"), []byte(theirs)), nil
}
