package protocol

import "time"

// The methods of docs/protocol-recovery.md.
const (
	MethodRuns      = "runs"
	MethodSchedule  = "schedule"
	MethodPause     = "pause"
	MethodResume    = "resume"
	MethodCancel    = "cancel"
	MethodReconcile = "reconcile"
	MethodSpent     = "spent"
	MethodPurge     = "purge"
	MethodReset     = "reset"
	MethodHealth    = "health"

	MethodAlert       = "alert"       // a request from the subject
	MethodUndelivered = "undelivered" // a notification from the subject
	MethodInterrupted = "interrupted" // a notification from the subject
)

// How the transaction around an enqueue ends.
const (
	TransactionCommit   = "commit"
	TransactionRollback = "rollback"
	TransactionOpen     = "open"
)

// JobRef names a job: the params of schedule, pause, resume and undelivered.
type JobRef struct {
	JobName string `json:"jobName"`
}

// Scope names a workspace, or none: the params of runs, spent, purge and reset.
type Scope struct {
	Workspace string `json:"workspace"`
}

// StatePending is the state of a run that waits, whether for its time, a worker or a retry.
const StatePending = "pending"

// Run is one element of the result of runs.
type Run struct {
	JobID   string `json:"jobId"`
	JobName string `json:"jobName"`
	State   string `json:"state"`
}

// Schedule is what is stored about a cron job.
type Schedule struct {
	FirstSeenAt Time `json:"firstSeenAt,omitzero"`
	LastRunAt   Time `json:"lastRunAt,omitzero"`
}

// Time is a time that is written in UTC, with milliseconds.
type Time struct{ time.Time }

// MarshalJSON implements [encoding/json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	return t.UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}

// The sinks that rcf plays.
const (
	SinkDefault = "default"
	SinkRoute   = "route"
)

// AlertParams is one attempt to deliver an alert, whose form is the subject's own.
type AlertParams[T any] struct {
	JobName string `json:"jobName"`
	Sink    string `json:"sink"`
	Alert   T      `json:"alert"`
}

// Health is the two silence alarms.
type Health struct {
	DispatcherSilent bool `json:"dispatcherSilent"`
	ReconcileSilent  bool `json:"reconcileSilent"`
}
