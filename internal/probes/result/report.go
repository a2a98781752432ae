// Package result is what a probe found: its report, as JSON, and the waivers that excuse a failure.
package result

import (
	"slices"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// Format is the version of the reports that this program writes. rcf-lite's have none.
const Format = 1

// A Verdict is the outcome of a check or of a whole probe.
type Verdict string

// Warn is a failure that a waiver excuses.
const (
	Pass Verdict = "pass"
	Warn Verdict = "warn"
	Fail Verdict = "fail"
)

// NoAnchor stands for the criterion in a result that is about none, such as set-up trouble.
const NoAnchor = "unknown"

// A Report is one run of one probe. Up to Verdict it has rcf-lite's shape.
type Report struct {
	Slug    string    `json:"slug"`
	Probe   string    `json:"probeName"`
	RunAt   time.Time `json:"runAt"`
	Engine  Engine    `json:"engine"`
	Results []Result  `json:"results"`
	Verdict Verdict   `json:"aggregateVerdict"`
	Subject Subject   `json:"subject"`
	Extra   Extra     `json:"extra"`
}

// ID is the probe as users name it: SLUG/PROBE.
func (r *Report) ID() string { return r.Slug + "/" + r.Probe }

// FailureOf explains Results[index]. It returns nil for a pass, and in a report by rcf-lite.
func (r *Report) FailureOf(index int) *Failure {
	at := slices.IndexFunc(r.Extra.Failures, func(f Failure) bool { return f.Result == index })
	if at < 0 {
		return nil
	}
	return &r.Extra.Failures[at]
}

// An Engine is what ran the probe. It is not healthy after set-up trouble.
type Engine struct {
	Kind    string `json:"kind"`
	Tool    string `json:"tool"`
	Healthy bool   `json:"healthy"`
}

// A Result is one named check. Detail is its name, and for a failure also what was seen.
type Result struct {
	Anchor  string  `json:"anchorAcId"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

// A SubjectKind says whose code a probe judged.
type SubjectKind string

// NoSubject is for a probe that starts none, such as one that only runs commands.
const (
	ProjectSubject   SubjectKind = "project"
	ReferenceSubject SubjectKind = "reference"
	NoSubject        SubjectKind = "none"
)

// A Subject is the job system that a probe judged. Name and Features are its own words.
type Subject struct {
	Kind     SubjectKind `json:"kind"`
	Name     string      `json:"name,omitzero"`
	Command  []string    `json:"command,omitzero"`
	Features []string    `json:"features,omitzero"`
}

// Extra is a report's evidence.
type Extra struct {
	Format           int    `json:"formatVersion"`
	BlueprintVersion string `json:"blueprintVersion"`
	// BlueprintDigest is that of the files that the probe came from.
	BlueprintDigest string `json:"blueprintDigest"`
	// Description is the comment that the script opens with.
	Description string `json:"description,omitzero"`
	// Anchors are all the criteria that the script names, whether or not it got that far.
	Anchors    []string  `json:"anchors"`
	DurationMs int64     `json:"durationMs"`
	Failures   []Failure `json:"failures,omitzero"`
	// Waiver is the one that names this probe, whether or not it held.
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
	// SetUp is a subject that could not be judged: it did not start, broke the protocol, lacked a feature, hung or died.
	SetUp Cause = "setup"
	// BadScript is a mistake in the probe itself.
	BadScript Cause = "script"
	// BadWaiver is a waiver that has expired, or whose probe passes.
	BadWaiver Cause = "waiver"
)

// A Failure explains a result that is not a pass.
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

// A Waiver excuses a probe's failure until the end of a day, in UTC.
type Waiver struct {
	Probe   string `json:"probe"`
	Reason  string `json:"reason"`
	Expires string `json:"expires"`
}

// An EntryKind is a kind of thing that happens in a probe.
type EntryKind string

// What an entry's Name and Data hold depends on its kind.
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

// AddFailure adds a result that is no pass.
func (r *Report) AddFailure(anchor string, failure Failure) {
	detail := failure.Check + ": " + failure.Seen
	if failure.Expected != "" {
		detail = failure.Check + ": expected " + failure.Expected + "; seen " + failure.Seen
	}
	failure.Result = len(r.Results)
	r.Results = append(r.Results, Result{Anchor: anchor, Verdict: Fail, Detail: detail})
	r.Extra.Failures = append(r.Extra.Failures, failure)
	r.Verdict = Fail
	r.Engine.Healthy = r.Engine.Healthy && failure.Cause != SetUp
}
