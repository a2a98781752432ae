package jobs_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/jobs"
)

func TestOperatorNeedsNoHandlers(t *testing.T) {
	onBoth(t, func(w *world) {
		worker, operator := w.start(jobs.Config{}, flaky, cronJob("daily", "@daily")), w.open(jobs.Config{})
		dead := w.enqueue(operator, jobs.Request{Job: "sync", Input: 7})
		done := w.enqueue(operator, jobs.Request{Job: "daily"})
		later := w.enqueue(operator, jobs.Request{Job: "daily", Delay: day})
		w.pass(0, worker)
		w.ok(worker.Close())
		w.equal("jobs", must(operator.Jobs(w.ctx)), []jobs.JobStatus{
			{Name: "daily", Cron: "@daily", FirstSeenAt: monday, LastRunAt: monday, NextAt: monday.Truncate(day).Add(day)},
			{Name: "sync", Failures: 1, FirstSeenAt: monday, LastRunAt: monday},
		})
		ids := func(filter jobs.Filter) (all []string) {
			for _, run := range must(operator.Runs(w.ctx, filter)) {
				all = append(all, run.ID)
			}
			return all
		}
		w.equal("first page", ids(jobs.Filter{Limit: 2}), []string{later, done})
		w.equal("second page", ids(jobs.Filter{Before: done}), []string{dead})
		w.equal("by job and state", ids(jobs.Filter{Job: "daily", State: jobs.Completed}), []string{done})

		w.refused(errOf(operator.Runs(w.ctx, jobs.Filter{State: "dead"})), jobs.ErrInvalid, "failed")
		w.refused(operator.Retry(w.ctx, done), jobs.ErrState, "completed")
		w.refused(operator.Retry(w.ctx, later), jobs.ErrState, "scheduled")
		w.refused(operator.Cancel(w.ctx, dead), jobs.ErrState, "failed")
		w.refused(operator.Cancel(w.ctx, "\x00' OR true"), jobs.ErrNotFound)
		w.ok(operator.Cancel(w.ctx, later))
		w.ok(operator.Retry(w.ctx, dead))
		w.pass(0, w.start(jobs.Config{}, jobs.Job{Name: "sync", Handler: succeed}))
		w.equal("the retried run's input", string(must(operator.Run(w.ctx, dead)).Input), "7")
		w.equal("counts", must(operator.Counts(w.ctx)), []jobs.Count{
			{Job: "daily", State: jobs.Cancelled, Runs: 1}, {Job: "daily", State: jobs.Completed, Runs: 1}, {Job: "sync", State: jobs.Completed, Runs: 1},
		})
	})
}

func TestWorkerLogsForAClientWithoutALog(t *testing.T) {
	onBoth(t, func(w *world) {
		worker := w.start(jobs.Config{}, jobs.Job{Name: "mail", Handler: fail, Retry: jobs.RetryPolicy{MaxAttempts: 2}})
		quiet := must(jobs.Open(w.ctx, jobs.Config{Database: w.database, Clock: w.clock}))
		defer quiet.Close()
		now, later := w.enqueue(quiet, jobs.Request{Job: "mail"}), w.enqueue(quiet, jobs.Request{Job: "mail", Delay: time.Hour})
		w.pass(time.Hour, worker)
		for _, id := range []string{now, later} {
			w.equal("log", w.story(id), []string{"jobScheduled 0", "jobStarted 1", "jobFailed 1", "jobStarted 2", "jobFailed 2 handler_error"})
		}
	})
}

func TestBadRequestsStoreNothing(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start(jobs.Config{}, okJob, jobs.Job{
			Name: "mail", Handler: succeed, InputSchema: []byte(`{"required": ["id"], "properties": {"id": {"type": "integer"}}}`),
		})
		client := w.open(jobs.Config{Limits: jobs.Limits{Provider: "small-queue", InputBytes: 100, Delay: day}})
		for want, request := range map[string]jobs.Request{
			"at /id: expected integer":       {Job: "mail", Input: map[string]any{"id": 1.5}},
			"missing properties: 'id'":       {Job: "mail"},
			"ceiling of 100 for small-queue": {Job: "ok", Input: strings.Repeat("x", 100)},
			"not JSON":                       {Job: "ok", Input: json.RawMessage(`{`)},
			"not UTF-8":                      {Job: "ok", Input: json.RawMessage("\"\xff\"")},
			"negative":                       {Job: "ok", Delay: -1},
			"ceiling of 86400000 ms":         {Job: "ok", Delay: day + time.Second},
			"a delay of 72h":                 {Job: "ok", At: monday.Add(3 * day)},
			"not both":                       {Job: "ok", Delay: 1, At: monday},
			"year 10000":                     {Job: "ok", At: monday.AddDate(9000, 0, 0)},
			"idempotency key":                {Job: "ok", Key: "a\x00"},
			"workspace":                      {Job: "ok", Workspace: strings.Repeat("x", 256)},
		} {
			w.refused(errOf(client.EnqueueMany(w.ctx, []jobs.Request{{Job: "ok"}, request})), jobs.ErrInvalid, "request 2: ", want)
		}
		w.refused(errOf(client.Enqueue(w.ctx, jobs.Request{Job: "unknown"})), jobs.ErrNotFound)
		w.equal("counts", must(client.Counts(w.ctx)), []jobs.Count{})
		w.enqueue(client, jobs.Request{Job: "mail", Input: json.RawMessage(`{"id": 9007199254740993}`)})
	})
}

func TestBadDefinitionsAreRefused(t *testing.T) {
	w := newWorld(t, false)
	limits := jobs.Limits{Provider: "small-queue", MaxAttempts: 100, Timeout: 15 * time.Minute, Delay: day}
	for want, job := range map[string]jobs.Job{
		"a name must be":                       {Name: "two words"},
		"another job has this name":            {Name: "ok"},
		"under the floor of 1000 ms":           {Name: "x", Timeout: 999 * time.Millisecond},
		"ceiling of 900000 ms for small-queue": {Name: "x", Timeout: 16 * time.Minute},
		"ceiling of 100 for small-queue":       {Name: "x", Retry: jobs.RetryPolicy{MaxAttempts: 101}},
		"last retry waits 172800000 ms":        {Name: "x", Retry: jobs.RetryPolicy{Backoff: jobs.Linear, BaseDelay: day}},
		"at least 1 attempt":                   {Name: "x", Retry: jobs.RetryPolicy{MaxAttempts: -1}},
		"exponential, constant or linear":      {Name: "x", Retry: jobs.RetryPolicy{Backoff: "random"}},
		"never fires":                          {Name: "x", Cron: "0 0 30 2 *"},
		"no cron expression":                   {Name: "x", Zone: "UTC"},
		"not a JSON Schema":                    {Name: "x", InputSchema: []byte(`{"type": 7}`)},
		"must point inside":                    {Name: "x", InputSchema: []byte(`{"$ref": "other.json"}`)},
	} {
		_, err := jobs.Open(w.ctx, w.configure(jobs.Config{Limits: limits}, okJob, job))
		w.refused(err, jobs.ErrInvalid, want)
		refusal, _ := errors.AsType[*jobs.DefinitionError](err)
		w.equal("its place", refusal.Index, 1)
	}
	for want, config := range map[string]jobs.Config{
		"concurrency":     {Concurrency: -1},
		"between alerts":  {Alerts: &jobs.Alerts{RetryAfter: []time.Duration{0}}},
		"spend ceiling":   {Safety: &jobs.Safety{DailySpendCeiling: -1}},
		"recovery period": {Recovery: &jobs.Recovery{RetentionMonths: -1}},
	} {
		w.refused(errOf(jobs.Open(w.ctx, w.configure(config))), jobs.ErrInvalid, want)
	}
	w.refused(w.open(jobs.Config{}, jobs.Job{Name: "idle"}).Start(w.ctx), jobs.ErrInvalid, "no handler")
}
