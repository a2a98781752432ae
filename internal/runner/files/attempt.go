package files

import (
	"cmp"
	"strconv"
	"time"

	"github.com/rcf/rcf/jobs"
)

// An attemptInfo is what a handler gets besides its input.
type attemptInfo struct {
	JobID          string `json:"jobId"`
	JobName        string `json:"jobName"`
	Attempt        int    `json:"attempt"`
	MaxAttempts    int    `json:"maxAttempts"`
	IdempotencyKey string `json:"idempotencyKey"`
	Workspace      string `json:"workspace"`
	ScheduledAt    string `json:"scheduledAt"`
}

func describeAttempt(a *jobs.Attempt) attemptInfo {
	return attemptInfo{
		JobID: a.RunID, JobName: a.Job, Attempt: a.Number, MaxAttempts: a.MaxAttempts,
		// Either is the same on every attempt, so a handler can always pass it on.
		IdempotencyKey: cmp.Or(a.Key, a.RunID),
		Workspace:      a.Workspace, ScheduledAt: a.DueAt.UTC().Format(time.RFC3339),
	}
}

func (a attemptInfo) environment() []string {
	return []string{
		"RCF_JOB_ID=" + a.JobID,
		"RCF_JOB_NAME=" + a.JobName,
		"RCF_JOB_ATTEMPT=" + strconv.Itoa(a.Attempt),
		"RCF_JOB_MAX_ATTEMPTS=" + strconv.Itoa(a.MaxAttempts),
		"RCF_JOB_IDEMPOTENCY_KEY=" + a.IdempotencyKey,
		"RCF_JOB_WORKSPACE=" + a.Workspace,
		"RCF_JOB_SCHEDULED_AT=" + a.ScheduledAt,
	}
}

// source labels what an attempt prints.
func source(a *jobs.Attempt) string { return a.Job + " " + a.RunID }
