// Package result is what a probe found: its report, as JSON, and the waivers that excuse a failure.
package result

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// Format is the version of the reports that this program writes. rcf-lite's have none.
const Format = 2

// A Verdict is the outcome of a check or of a whole probe.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	// Warn is a failure that a waiver excuses.
	Warn Verdict = "warn"
	Fail Verdict = "fail"
	// Unjudged is a check that could not be made, or a probe that made none.
	Unjudged Verdict = "unjudged"
)

// A probe has the first of these that any of its results has.
var byPrecedence = []Verdict{Fail, Warn, Pass, Unjudged}

// NoAnchor is the anchor of a result that is not about a criterion, such as a setup error.
const NoAnchor = "unknown"

// A Report is one run of one probe. Up to Verdict it has rcf-lite's shape.
type Report struct {
	Slug    string    `json:"slug"`
	Probe   string    `json:"probeName"`
	RunAt   time.Time `json:"runAt"`
	Engine  Engine    `json:"engine"`
	Results []Result  `json:"results"`
	Verdict Verdict   `json:"aggregateVerdict"`
	// Subject is the first of Subjects, or has the kind NoSubject.
	Subject  Subject   `json:"subject"`
	Subjects []Subject `json:"subjects,omitzero"`
	Git      Git       `json:"git,omitzero"`
	Extra    Extra     `json:"extra"`

	// Missing holds the subjects that the probe needed and did not get.
	Missing []MissingSubject `json:"-"`
}

// A MissingSubject is a kind of subject, with the arguments to rcf probe init that set one up.
type MissingSubject struct{ Noun, Setup string }

// Git is the state of the project's repository when a probe ran.
type Git struct {
	Commit string `json:"commit"`
	// Dirty is set if the project had changes that were not committed.
	Dirty bool `json:"dirty"`
}

// ID is the probe as users name it: SLUG/PROBE.
func (r *Report) ID() string { return r.Slug + "/" + r.Probe }

// The kinds of engine: a probe that needs a subject, and one that only runs programs.
const (
	WithSubject    = "subject"
	WithoutSubject = "cli"
)

// An Engine is what ran the probe. It is not healthy after a setup error.
type Engine struct {
	Kind    string `json:"kind"`
	Tool    string `json:"tool"`
	Healthy bool   `json:"healthy"`
}

func (g Git) String() string {
	text := "commit " + g.Commit[:min(len(g.Commit), 12)]
	if g.Dirty {
		text += ", with uncommitted changes"
	}
	return text
}

// A Result is one named check. Detail is its name, and for a failure also what was seen.
type Result struct {
	Anchor  string  `json:"anchorAcId"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Check is the check's name, where Detail holds more than that.
	Check string `json:"check,omitzero"`
	// Target is what the check was about, such as a job.
	Target string `json:"target,omitzero"`
	// Basis says how the verdict was reached: observed, setting or source.
	Basis string `json:"basis,omitzero"`
	// Reason says why the check is unjudged.
	Reason string `json:"reason,omitzero"`
	// Fix says what would make it pass, or let it be judged.
	Fix string `json:"fix,omitzero"`
	// Waiver is the one that excuses it.
	Waiver *Waiver `json:"waiver,omitzero"`
}

// Name is the name of the result's check.
func (r Result) Name() string { return cmp.Or(r.Check, r.Detail) }

// A SubjectKind says whose code a probe judged.
type SubjectKind string

// NoSubject is for a probe that starts none, such as one that only runs commands.
const (
	ProjectSubject   SubjectKind = "project"
	ReferenceSubject SubjectKind = "reference"
	NoSubject        SubjectKind = "none"
)

// A Subject is the code that a probe judged. Name and Features are its own words.
type Subject struct {
	Kind SubjectKind `json:"kind"`
	// Key is where rcf/probes.json names it: subject, worker or service.
	Key      string   `json:"key,omitzero"`
	Name     string   `json:"name,omitzero"`
	Command  []string `json:"command,omitzero"`
	Features []string `json:"features,omitzero"`
}

func (s Subject) String() string {
	// It is for reading, so a masked secret and $PORT are not escaped.
	command := strings.NewReplacer(`\*`, "*", `\$`, "$").Replace(shellquote.Join(s.Command...))
	switch {
	case s.Kind == ReferenceSubject:
		return "rcf's reference subject"
	case s.Name != "" && command != "" && s.Name != command:
		return s.Name + " (" + command + ")"
	}
	return cmp.Or(s.Name, command)
}

// Extra is a report's evidence.
type Extra struct {
	Format           int    `json:"formatVersion"`
	BlueprintVersion string `json:"blueprintVersion"`
	// BlueprintDigest is that of the files that the probe came from.
	BlueprintDigest string `json:"blueprintDigest"`
	// AnswersDigest is that of the project's answers to the blueprint. Older reports have none.
	AnswersDigest string `json:"answersDigest,omitzero"`
	// Description is the comment that the script opens with.
	Description string `json:"description,omitzero"`
	// Anchors are all the criteria that the script names, whether or not it got that far.
	Anchors    []string  `json:"anchors"`
	DurationMs int64     `json:"durationMs"`
	Failures   []Failure `json:"failures,omitzero"`
	// Waiver is the first that names this probe, whether or not it applied.
	Waiver *Waiver `json:"waiver,omitzero"`
	// Stderr is the end of the subject's, or without one of the last program's, in a probe that did not pass.
	Stderr  string  `json:"stderrTail,omitzero"`
	History []Entry `json:"history"`
	// HistoryOmitted counts the entries that were left out of the middle of a long history.
	HistoryOmitted int `json:"historyOmitted,omitzero"`
	// Kept holds the values that the script kept, each as a key of extra itself.
	Kept map[string]jsondoc.Raw `json:",embed"`
}

// A Cause tells a broken rule from the other reasons for not passing.
type Cause string

// The causes of a failure.
const (
	// BrokenRule is a check that did not hold.
	BrokenRule Cause = "rule"
	// SetUp is a subject that could not be judged: it is missing, did not start, broke the protocol, hung or died.
	SetUp Cause = "setup"
	// BadScript is a mistake in the probe itself.
	BadScript Cause = "script"
	// BadWaiver is a waiver that has expired, or whose probe passes.
	BadWaiver Cause = "waiver"
	// Changed is a probe, or a file that it may use, that is not as the blueprint had it.
	Changed Cause = "changed"
)

// StoppedEarly is the Reason of the checks that come after a failure which ended the script.
const StoppedEarly = "the probe stopped before this check"

// SubjectRequired is the Check of the failure of a probe whose subject is not set up.
const SubjectRequired = "a subject is required"

// A Failure explains a result that failed.
type Failure struct {
	// Result is an index into the report's results.
	Result int   `json:"result"`
	Cause  Cause `json:"cause"`
	// Check is the check's name, or what went wrong.
	Check    string `json:"check"`
	Expected string `json:"expected,omitzero"`
	Seen     string `json:"seen,omitzero"`
	// Criterion is the description of the result's anchor.
	Criterion string `json:"criterion,omitzero"`
	// File is the script, from the project's root if the project holds it.
	File string `json:"file,omitzero"`
	Line int    `json:"line,omitzero"`
}

// An EntryKind is a kind of thing that happens in a probe.
type EntryKind string

// What an entry's Name and Data hold depends on its kind. A family may add kinds.
const (
	Called   EntryKind = "call"    // rcf's request: the method, and its params
	Answered EntryKind = "answer"  // the subject's answer: the method, and its result
	Refused  EntryKind = "error"   // the subject's error: the method, and the error
	Logged   EntryKind = "event"   // a run-log record: its event, and the record
	Asked    EntryKind = "request" // the subject's request, such as handle: the method, and its params
	Replied  EntryKind = "reply"   // rcf's reply to one: the method, and the result
	Notified EntryKind = "notice"  // any other notification: the method, and its params
	Process  EntryKind = "process" // a subject's process: started, stopped or crashed
	Ran      EntryKind = "run"     // a command: the program, and how it ended
	Part     EntryKind = "part"    // the start of a part of the script: its name
)

// An Entry is one thing that happened, at AtMs after the probe began, on rcf's clock.
type Entry struct {
	AtMs int64     `json:"atMs"`
	Kind EntryKind `json:"kind"`
	Name string    `json:"name"`
	// Process names the subject's process, in a probe that has several.
	Process string      `json:"process,omitzero"`
	Data    jsondoc.Raw `json:"data,omitzero"`
}

// Add adds a result that passed or is unjudged, and whose Detail is still to be written.
func (r *Report) Add(added Result) {
	if added.Detail = describe(added.Target, added.Check, added.Reason); added.Detail == added.Check {
		added.Check = ""
	}
	r.Results = append(r.Results, added)
	r.raise(added.Verdict)
}

// AddFailure adds a result that failed, with its explanation.
func (r *Report) AddFailure(added Result, failure Failure) {
	seen := failure.Seen
	if failure.Expected != "" {
		seen = "expected " + failure.Expected + "; seen " + failure.Seen
	}
	added.Anchor, added.Verdict, added.Check = cmp.Or(added.Anchor, NoAnchor), Fail, failure.Check
	added.Detail, failure.Result = describe(added.Target, failure.Check, seen), len(r.Results)
	r.Results, r.Extra.Failures = append(r.Results, added), append(r.Extra.Failures, failure)
	r.raise(Fail)
	r.Engine.Healthy = r.Engine.Healthy && failure.Cause != SetUp
}

func describe(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func (r *Report) raise(verdict Verdict) {
	if r.Verdict == "" || slices.Index(byPrecedence, verdict) < slices.Index(byPrecedence, r.Verdict) {
		r.Verdict = verdict
	}
}

// LacksSubject reports whether the probe failed because its subject is not set up.
func (r *Report) LacksSubject() bool {
	return slices.ContainsFunc(r.Extra.Failures, func(f Failure) bool { return f.Cause == SetUp && f.Check == SubjectRequired })
}
