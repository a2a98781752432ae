package jobs

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

const sendTimeout = 30 * time.Second

// AlertSink delivers an alert, within the 30 seconds that ctx allows. After an error or a panic
// the alert is retried later, and "alert not delivered" is logged without the error's text.
// A crash between delivering an alert and recording that repeats it.
type AlertSink func(ctx context.Context, alert Alert) error

// Alert says that a job keeps failing. It holds metadata only.
type Alert struct {
	Job string `json:"job"`
	// Failures counts terminal failures in a row. Code and RunID are the latest one's.
	Failures int       `json:"failures"`
	Code     string    `json:"code"`
	RunID    string    `json:"runId"`
	OpenedAt time.Time `json:"openedAt"`
	// Reminder counts the alerts that this episode has already delivered.
	Reminder int `json:"reminder"`
}

// isFailure reports whether a move adds to its job's streak. A parked run counts when it is parked.
func (m move) isFailure() bool {
	return m.state == Running && (m.to == Failed || m.to == NeedsVerification)
}

// countFailures updates each job's streak, even while alerts are off. A success deletes the row,
// and with it the episode.
func (t *txn) countFailures(ctx context.Context, made []move) error {
	succeeded, failures := map[string]bool{}, map[string][]move{}
	for _, m := range made {
		if m.to == Completed {
			succeeded[m.job] = true
			delete(failures, m.job)
		} else if m.isFailure() {
			failures[m.job] = append(failures[m.job], m)
		}
	}
	if len(succeeded) > 0 {
		_, err := t.Exec(ctx, `DELETE FROM jobs_failures WHERE job`+t.client.db.InList(), store.JSON{Slice: slices.Collect(maps.Keys(succeeded))})
		if err != nil {
			return err
		}
	}
	for _, job := range slices.Sorted(maps.Keys(failures)) {
		last := failures[job][len(failures[job])-1]
		_, err := t.Exec(ctx, `
			INSERT INTO jobs_failures AS known (job, streak, failures, code, run) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (job) DO UPDATE SET failures = known.failures + $3, code = $4, run = $5`,
			job, newID(), len(failures[job]), last.code, last.id)
		if err != nil {
			return err
		}
	}
	return nil
}

// dueAlert is an alert with the row that it was read from.
type dueAlert struct {
	Alert
	streak      string
	dueAt       int64
	undelivered int
}

// alertDue starts sending each alert that is due.
func (w *worker) alertDue(ctx context.Context, now time.Time) error {
	alerts := w.config.Alerts
	if alerts == nil {
		return nil
	}
	// An alert that is due later than any wait allows was timed by a wrong clock.
	longest := max(slices.Max(alerts.RetryAfter), slices.Max(alerts.RepeatAfter))
	due, err := store.Rows(ctx, w.db.Reader(), func(a *dueAlert) []any {
		return []any{&a.Job, &a.Failures, &a.Code, &a.RunID, &a.OpenedAt, &a.Reminder, &a.streak, &a.dueAt, &a.undelivered}
	}, `
		SELECT job, failures, code, run, opened_at, delivered, streak, next_alert_at, undelivered FROM jobs_failures
		WHERE (opened_at > 0 OR failures >= $1) AND (next_alert_at <= $2 OR next_alert_at > $3)
		AND job NOT IN (SELECT name FROM jobs_definitions WHERE paused) ORDER BY job`, alerts.Threshold, now, now.Add(longest+fireLead))
	if err != nil {
		return err
	}
	for _, alert := range due {
		if w.jobs[alert.Job] == nil {
			continue // only a worker that has the job knows its route
		}
		if alert.OpenedAt.IsZero() {
			alert.OpenedAt = now
		}
		// The send is saved as failed before it is tried, so a crash does not shorten the wait.
		// If several workers try, only one changes the row.
		claimed, err := w.exec(ctx, `
			UPDATE jobs_failures SET opened_at = $4, next_alert_at = $5, undelivered = undelivered + 1
			WHERE job = $1 AND streak = $2 AND next_alert_at = $3`,
			alert.Job, alert.streak, alert.dueAt, alert.OpenedAt, now.Add(step(alerts.RetryAfter, alert.undelivered)))
		if err != nil {
			return err
		}
		if claimed > 0 {
			w.sending.Add(1)
			w.sends.Go(func() {
				defer w.sending.Add(-1)
				w.send(alert)
			})
		}
	}
	return nil
}

func step(waits []time.Duration, n int) time.Duration { return waits[min(n, len(waits)-1)] }

func (w *worker) send(alert dueAlert) {
	sink := w.jobs[alert.Job].AlertSink
	if sink == nil {
		sink = w.config.Alerts.Sink
	}
	if sink == nil {
		w.config.Logger.Warn("alert not delivered", "job", alert.Job, "reason", "sink_missing")
		return
	}
	ctx, cancel := context.WithTimeout(w.alive, sendTimeout)
	defer cancel()
	if err := w.call(ctx, func() error { return sink(ctx, alert.Alert) }); err != nil {
		w.config.Logger.Warn("alert not delivered", "job", alert.Job, "reason", "sink_failed")
		return
	}
	_ = w.persist("saving an alert's delivery failed", func(ctx context.Context, t *txn) error {
		// After a success the row is gone, or is another streak's.
		_, err := t.Exec(ctx, `
			UPDATE jobs_failures SET next_alert_at = $4, delivered = delivered + 1, undelivered = 0
			WHERE job = $1 AND streak = $2 AND delivered = $3`,
			alert.Job, alert.streak, alert.Reminder, t.now.Add(step(w.config.Alerts.RepeatAfter, alert.Reminder)))
		return err
	})
}
