package protocol

import (
	"encoding/json"
	"time"
)

// Version is the newest version of the protocol.
const Version = 1

// CodeFailed is the JSON-RPC error code of a request that was understood and failed.
const CodeFailed = -32000

// The methods of the core, and of the features that jobs-background needs.
const (
	MethodInitialize  = "initialize"
	MethodStart       = "start"
	MethodEnqueue     = "enqueue"
	MethodSettle      = "settle"
	MethodDeadLetters = "deadLetters"
	MethodSetClock    = "setClock"
	MethodTrigger     = "trigger"
	MethodRetryDelay  = "retryDelay"

	MethodHandle = "handle" // a request from the subject
	MethodEvent  = "event"  // a notification from the subject
)

// InitializeParams opens every conversation.
type InitializeParams struct {
	Protocol   int    `json:"protocol"`
	Namespace  string `json:"namespace"`
	ScratchDir string `json:"scratchDir"`
}

// InitializeResult says what is being judged.
type InitializeResult struct {
	Protocol int      `json:"protocol"`
	Name     string   `json:"name"`
	Features []string `json:"features"`
}

// StartParams defines a probe's jobs.
type StartParams struct {
	Now               time.Time `json:"now"`
	Jobs              []Job     `json:"jobs"`
	ExternalScheduler bool      `json:"externalScheduler,omitempty"`
	ShortTimeouts     bool      `json:"shortTimeouts,omitempty"`

	NoWorker    bool `json:"noWorker,omitempty"`
	DefaultSink bool `json:"defaultSink,omitempty"`
	Verbose     bool `json:"verbose,omitempty"`
}

// StartResult says whether the runtime is configured with its queue provider's ceilings.
type StartResult struct {
	Ceilings bool `json:"ceilings"`
}

// Job is a job whose handler asks rcf what to do.
type Job struct {
	Name        string          `json:"name"`
	RetryPolicy RetryPolicy     `json:"retryPolicy"`
	Timeout     Millis          `json:"timeoutMs"`
	Cron        string          `json:"cron,omitempty"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty"`

	SkipCatchUp  bool   `json:"skipCatchUp,omitempty"`
	AlertRoute   bool   `json:"alertRoute,omitempty"`
	AllowOverlap bool   `json:"allowOverlap,omitempty"`
	AtMostOnce   bool   `json:"atMostOnce,omitempty"`
	Spends       bool   `json:"spends,omitempty"`
	Workspace    string `json:"workspace,omitempty"`
}

// RetryPolicy bounds and spaces a job's attempts.
type RetryPolicy struct {
	MaxAttempts int    `json:"maxAttempts"`
	Backoff     string `json:"backoff"`
	BaseDelay   Millis `json:"baseDelayMs"`
}

// Millis is a duration in whole milliseconds.
type Millis int64

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// EnqueueParams asks for one run of a job.
type EnqueueParams struct {
	JobName string          `json:"jobName"`
	Input   json.RawMessage `json:"input"`

	RunAt       time.Time `json:"runAt,omitzero"`
	Delay       Millis    `json:"delayMs,omitempty"`
	ExpiresAt   time.Time `json:"expiresAt,omitzero"`
	Key         string    `json:"key,omitempty"`
	Workspace   string    `json:"workspace,omitempty"`
	Transaction string    `json:"transaction,omitempty"`
}

// Ref names a run: the result of enqueue, and the params of retryDelay, cancel and interrupted.
type Ref struct {
	JobID string `json:"jobId"`
}

// Delivery is a run with its input: the params of handle, and one of the dead letters.
type Delivery struct {
	JobID   string          `json:"jobId"`
	JobName string          `json:"jobName"`
	Input   json.RawMessage `json:"input"`
}

// OutcomeSucceed asks a handler to return normally. The other outcome is "throw".
const OutcomeSucceed = "succeed"

// HandleResult tells a handler, or an alert's sink, what to do.
type HandleResult struct {
	Outcome string `json:"outcome"`
	Message string `json:"message,omitempty"`

	PermanentCode string `json:"permanentCode,omitempty"`
	Spend         int64  `json:"spend,omitempty"`
}

// SetClockParams moves the scheduler's clock.
type SetClockParams struct {
	Now time.Time `json:"now"`
}

// TriggerParams is the event of an outside timer.
type TriggerParams struct {
	Cron          string    `json:"cron"`
	ScheduledTime time.Time `json:"scheduledTime"`
}
