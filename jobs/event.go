package jobs

import (
	"encoding/json"
	"time"
)

// EventKind says what happened to a run.
type EventKind string

// The four events of the run log.
const (
	JobScheduled EventKind = "jobScheduled" // it was enqueued, or its slot fired
	JobStarted   EventKind = "jobStarted"   // an attempt began
	JobCompleted EventKind = "jobCompleted" // an attempt succeeded
	JobFailed    EventKind = "jobFailed"    // an attempt failed or, with a Code, the run did
)

// Event is one record of the run log. It never holds input, output or error text.
// Each is logged by the client that made the change.
type Event struct {
	Kind  EventKind
	RunID string
	Job   string
	// Attempts is the attempt's number, from 1. It is 0 before the first.
	Attempts int
	// Duration is the real time that the attempt took.
	Duration time.Duration
	// Time is read from the scheduler's clock.
	Time time.Time
	// Code is set only on the JobFailed after which nothing more happens without a person.
	Code string
}

// MarshalJSON writes the keys event, jobId, jobName, attempts, duration (in milliseconds),
// timestamp and, if there is a Code, terminalErrorCode.
func (e Event) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Event     EventKind `json:"event"`
		JobID     string    `json:"jobId"`
		JobName   string    `json:"jobName"`
		Attempts  int       `json:"attempts"`
		Duration  int64     `json:"duration"`
		Timestamp string    `json:"timestamp"`
		Code      string    `json:"terminalErrorCode,omitempty"`
	}{e.Kind, e.RunID, e.Job, e.Attempts, e.Duration.Milliseconds(), e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), e.Code})
}

func (c *Client) emit(events []Event) {
	if c.config.OnEvent == nil || len(events) == 0 {
		return
	}
	c.emitting.Lock()
	defer c.emitting.Unlock()
	for _, event := range events {
		c.config.OnEvent(event)
	}
}
