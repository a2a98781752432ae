package worker

import "github.com/rcf/rcf/internal/base/jsondoc"

// Settings are the value of "worker" in rcf/probes.json.
type Settings struct {
	Stack          string                 `json:"stack"`
	Commands       []string               `json:"commands"`
	Dir            string                 `json:"dir,omitzero"`
	Env            map[string]string      `json:"env,omitzero"`
	Allow          []string               `json:"allow,omitzero"`
	TimeZone       string                 `json:"timeZone,omitzero"`
	Jobs           map[string]JobSettings `json:"jobs,omitzero"`
	Producers      []string               `json:"producers,omitzero"`
	Broker         string                 `json:"broker,omitzero"`
	StartTimeoutMs float64                `json:"startTimeoutMs,omitzero"`
}

// JobSettings are what the user says about one job. Only the kit knows their shape.
type JobSettings struct {
	Sample  jsondoc.Raw `json:"sample,omitzero"`
	Options jsondoc.Raw `json:"options,omitzero"`
}

// kitSettings are the file that RCF_KIT names.
type kitSettings struct {
	Kit      string                 `json:"kit"`
	Root     string                 `json:"root"`
	Socket   string                 `json:"socket"`
	Broker   string                 `json:"broker"`
	Notes    string                 `json:"notes"`
	Logs     string                 `json:"logs"`
	Temp     string                 `json:"temp"`
	Inject   string                 `json:"inject"`
	HostZone string                 `json:"hostZone"`
	Isolated bool                   `json:"isolated"`
	Allow    []string               `json:"allow"`
	Commands []string               `json:"commands"`
	Jobs     map[string]JobSettings `json:"jobs"`
	launchMode
}

// A launchMode says what a process is started for.
type launchMode struct {
	LoadOnly bool     `json:"loadOnly"`
	Producer bool     `json:"producer"`
	Recover  []string `json:"recover"`
	Slots    int      `json:"slots"`
}

// A job is what a kit says about one of the app's jobs. docs/kits.md describes the fields.
type job struct {
	Name             string            `json:"name"`
	Untaken          string            `json:"untaken,omitzero"`
	Unhandled        string            `json:"unhandled,omitzero"`
	Fault            string            `json:"fault,omitzero"`
	Placeholder      bool              `json:"placeholder,omitzero"`
	Group            string            `json:"group,omitzero"`
	TakesInput       bool              `json:"takesInput"`
	MaxAttempts      float64           `json:"maxAttempts,omitzero"`
	Endless          bool              `json:"endless,omitzero"`
	TimeLimitMs      float64           `json:"timeLimitMs,omitzero"`
	RedeliveryMs     float64           `json:"redeliveryMs,omitzero"`
	HeldWhileRunning bool              `json:"heldWhileRunning"`
	HeldWhileDelayed bool              `json:"heldWhileDelayed"`
	FirstDelayMs     float64           `json:"firstDelayMs,omitzero"`
	LogsInput        string            `json:"logsInput,omitzero"`
	Hidden           map[string]string `json:"hidden,omitzero"`
	Advice           map[string]string `json:"advice,omitzero"`
}

// A schedule is what a kit says about one of the app's schedules.
type schedule struct {
	Name        string `json:"name"`
	Job         string `json:"job,omitzero"`
	Queue       string `json:"queue,omitzero"`
	Zone        string `json:"zone,omitzero"`
	AnyZone     bool   `json:"anyZone,omitzero"`
	IfUnlisted  string `json:"ifUnlisted,omitzero"`
	Fault       string `json:"fault,omitzero"`
	Hidden      string `json:"hidden,omitzero"`
	Placeholder bool   `json:"placeholder,omitzero"`
}

// A message is what a kit sends, or writes in its notes. Its kind says which fields are set.
type message struct {
	Kind string `json:"kind"`
	PID  int    `json:"pid"`

	Jobs      []job      `json:"jobs"`
	Schedules []schedule `json:"schedules"`
	Queues    []string   `json:"queues"`
	Slots     int        `json:"slots"`
	Scheduler bool       `json:"scheduler"`

	Run      string  `json:"run"`
	Worker   int     `json:"worker"`
	LimitMs  float64 `json:"limitMs"`
	Unforced bool    `json:"unforced"`
	DelayMs  float64 `json:"delayMs"`
	Denials  int     `json:"denials"`
	Outcome  outcome `json:"outcome"`
	Error    string  `json:"error"`
	Advice   string  `json:"advice"`
	Kept     bool    `json:"kept"`
	KeptMs   float64 `json:"keptMs"`

	Text    string      `json:"text"`
	Name    string      `json:"name"`
	Options jsondoc.Raw `json:"options"`
}

// An order is what rcf sends to a kit.
type order struct {
	Do        action `json:"do"`
	Run       string `json:"run"`
	Job       string `json:"job"`
	Secret    string `json:"secret"`
	Number    int64  `json:"number"`
	UseSample bool   `json:"useSample"`
	Hold      bool   `json:"hold"`
}

type action string

// What an attempt is told to do. A run is enqueued with one of these too.
const (
	succeed action = "succeed"
	throw   action = "throw"
	// hang waits for the job's time limit, and hold waits with that limit lifted.
	hang action = "hang"
	hold action = "hold"
	// runReal runs the real body, and hangReal runs it with connections that never answer.
	runReal  action = "real"
	hangReal action = "realHang"
)

// The other orders.
const (
	proceed action = "proceed"
	drop    action = "drop"
	enqueue action = "enqueue"
	expire  action = "expire"
	settle  action = "settle"
	hurry   action = "hurry"
	mark    action = "mark"
)

type outcome string

// How a run ends. A kit also reports "completed" and "failed".
const (
	lost        outcome = "lost"
	stranded    outcome = "stranded"
	unsent      outcome = "unsent"
	disturbed   outcome = "disturbed"
	endless     outcome = "endless"
	retried     outcome = "retried"
	rerun       outcome = "rerun"
	timedOut    outcome = "timedOut"
	stillHung   outcome = "stillHung"
	finished    outcome = "finished"
	interrupted outcome = "interrupted"
)

// An obstacle says why a run shows nothing, and whether a sample input or an allowed address might help.
type obstacle struct {
	Unjudged     string `json:"unjudged,omitzero"`
	NeedsSample  bool   `json:"needsSample,omitzero"`
	NeedsNetwork bool   `json:"needsNetwork,omitzero"`
}

// An observation is what happened to one run of a job.
type observation struct {
	obstacle
	Outcome  outcome   `json:"outcome,omitzero"`
	Attempts int       `json:"attempts"`
	DelaysMs []float64 `json:"delaysMs"`
	Error    string    `json:"error,omitzero"`
	Advice   string    `json:"advice,omitzero"`
	Denials  int       `json:"denials"`
	Kept     bool      `json:"kept"`
	KeptMs   float64   `json:"keptMs,omitzero"`
	LimitMs  float64   `json:"limitMs,omitzero"`
	// Inferred is set if the outcome follows from the job's settings, and was not seen for this job.
	Inferred bool `json:"inferred,omitzero"`
	// Traced is set if the input had a value to look for in the output, and Printed is the line that showed it.
	Traced  bool   `json:"traced"`
	Printed string `json:"printed,omitzero"`
}

// findings are the observations of a drill: by job, then by the kind of run.
type findings struct {
	runs     map[string]map[string]observation
	shutdown *shutdown
}

func (f *findings) add(job, kind string, seen observation) {
	if f.runs == nil {
		f.runs = map[string]map[string]observation{}
	}
	if f.runs[job] == nil {
		f.runs[job] = map[string]observation{}
	}
	f.runs[job][kind] = seen
}

// A shutdown is what a command did on SIGTERM.
type shutdown struct {
	// PassesSignal is false if the command is a wrapper that did not hand SIGTERM to the worker and wait.
	PassesSignal bool `json:"passesSignal"`
	StopsTaking  bool `json:"stopsTaking"`
}
