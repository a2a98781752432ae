package engine

import (
	"context"
	"math"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/result"
)

// A Family is a set of script commands, and the kind of subject that they drive.
type Family struct {
	// Name is the key of its setting in rcf/probes.json, and Schema the JSON Schema of that setting.
	// A family with no Judges has no setting.
	Name   string
	Schema jsondoc.Raw
	// Judges is what its subject is, such as "jobs". If a project sets up one of two families
	// that judge the same, the parts of a script that need the other are skipped.
	Judges string
	// Noun names its subject in a message, and Setup is the arguments to rcf probe init that set one up.
	Noun, Setup string
	// Optional, if set, is said in place of Setup to a project that has another family's subject of the same kind.
	Optional string
	// Reference, if set, is the setting that makes it judge rcf's reference.
	Reference jsondoc.Raw
	// Timeout, if set, is the default deadline of a probe that uses it.
	Timeout time.Duration

	// Commands are by name, which is one word or two, such as "subject start". No two families may share one.
	Commands map[string]Command
	// Definitions are jq functions. Every script sees those of all families.
	Definitions string

	// Begin is called once in a run, when a probe first needs the family. The setting has passed Schema.
	// ctx ends with the run. An error fails each probe that needs the family; see [Stop] and [Skip].
	Begin func(ctx context.Context, run *Run, setting jsondoc.Raw) (Scope, error)
	// Sweep, if set, deletes what a [Trial.Note] of an earlier run with the same setting stands for.
	Sweep func(ctx context.Context, run *Run, setting jsondoc.Raw, note string)
}

func (f *Family) missing() result.MissingSubject {
	return result.MissingSubject{Noun: f.Noun, Setup: f.Setup}
}

// A Scope is what a family keeps for a whole run. Probes call Open at the same time.
// If it has the method Close(), that is called when the run ends.
type Scope interface {
	// Open is called at the start of each part that has one of the family's commands. ctx has the probe's deadline.
	Open(ctx context.Context, trial *Trial) (Session, error)
}

// A Session is a family's side of one part of a script.
type Session interface {
	// State adds the family's keys to the input of an expression. It is called often, so keep it cheap.
	State(state Object)
	// Has reports whether the subject has a feature, for need and [FEATURE].
	Has(feature string) bool
	// Close ends all that the session started, at the latest when ctx ends. Nothing more can be posted.
	Close(ctx context.Context)
	// Stderr is the output to show with a failure. It is called after Close.
	Stderr() string
}

// Any is the Most of a command that takes any number of arguments.
const Any = math.MaxInt

// A Command is what a line of a script may start with.
type Command struct {
	// Usage shows its arguments. It takes from Least to Most of them.
	Usage       string
	Least, Most int
	// Expressions are the indexes of the arguments that are jq.
	Expressions []int
	// After, if set, is a command that must come earlier in the part.
	After string
	// Vet, if set, finds a mistake when the script is read. The arguments are not expanded yet.
	Vet func(args []string) (mistake, fix string)
	Run Action
}

// An Action runs a command. An error ends the part: as a mistake in the script, unless it is a [Stop] or a [Skip].
type Action func(*Trial, context.Context, Step) error

// Do makes an Action of a method of the family's session.
func Do[S Session](method func(S, context.Context, Step) error) Action {
	return func(t *Trial, ctx context.Context, step Step) error {
		return method(t.sessionOf(step.family).(S), ctx, step)
	}
}

// A Step is a command with its arguments.
type Step struct {
	Name string
	// Args have had $NAME expanded, where they are neither quoted nor jq.
	Args []string

	family      *Family
	expressions map[int]*Expression
}

// Arg returns an argument, or "" for one that was left out.
func (s Step) Arg(index int) string {
	if index >= len(s.Args) {
		return ""
	}
	return s.Args[index]
}

// Expression returns an argument that is jq, or nil for one that was left out.
func (s Step) Expression(index int) *Expression { return s.expressions[index] }

// A Stop is an error that ends a part with a failure.
type Stop struct {
	// Cause is result.SetUp if it is empty.
	Cause result.Cause
	// Check says what went wrong. The other fields are optional.
	Check, Expected, Seen, Fix string
	// Stderr is shown in place of a session's.
	Stderr string
}

func (s *Stop) Error() string { return s.Check + ": " + s.Seen }

// A Skip is an error that ends a part, and leaves its remaining checks unjudged.
type Skip struct{ Reason, Fix string }

func (s *Skip) Error() string { return s.Reason }
