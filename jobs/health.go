package jobs

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

const (
	dispatcherBeat = "dispatcher"
	reconcilerBeat = "reconciler"
)

// Health is what the database shows about the workers.
type Health struct {
	// DispatcherSilent says that no worker has been active for too long, or ever.
	DispatcherSilent bool `json:"dispatcherSilent"`
	// ReconcileSilent says that nothing has reconciled for too long, or ever.
	ReconcileSilent bool      `json:"reconcileSilent"`
	DispatchedAt    time.Time `json:"dispatchedAt,omitzero"`
	ReconciledAt    time.Time `json:"reconciledAt,omitzero"`
	// Episodes are the open failure episodes, by job.
	Episodes []Episode `json:"episodes"`
}

// OK reports that there is no alarm and no open episode.
func (h Health) OK() bool { return !h.DispatcherSilent && !h.ReconcileSilent && len(h.Episodes) == 0 }

// Episode is a job's series of failures, from the alert threshold until its next success.
type Episode struct {
	Job      string `json:"job"`
	Failures int    `json:"failures"`
	Code     string `json:"code"` // of the latest failure
	// The times are zero until a worker has seen the episode.
	OpenedAt    time.Time `json:"openedAt,omitzero"`
	NextAlertAt time.Time `json:"nextAlertAt,omitzero"`
}

// Health reads the alarms, and the episodes of the jobs that [Client.Jobs] lists. Call it from
// outside the worker, since a dead worker reports nothing. Without Config.Recovery, the alarms
// have their default periods.
func (c *Client) Health(ctx context.Context) (health Health, err error) {
	if err := c.db.CheckFile(); err != nil {
		return Health{}, err
	}
	const lastBeat = `SELECT beat_at FROM jobs_heartbeats WHERE name = $1`
	if health.DispatchedAt, err = store.Value[time.Time](ctx, c.db.Reader(), lastBeat, dispatcherBeat); err != nil {
		return Health{}, err
	}
	if health.ReconciledAt, err = store.Value[time.Time](ctx, c.db.Reader(), lastBeat, reconcilerBeat); err != nil {
		return Health{}, err
	}
	now, periods := c.config.Clock.Now(), cmp.Or(c.config.Recovery, &Recovery{}).withDefaults()
	// A time far in the future came from a wrong clock, and does not show that a worker is alive.
	health.DispatcherSilent = now.Sub(health.DispatchedAt).Abs() >= periods.DispatcherSilence
	health.ReconcileSilent = now.Sub(health.ReconciledAt).Abs() >= periods.ReconcileSilence

	threshold := math.MaxInt
	if c.config.Alerts != nil {
		threshold = c.config.Alerts.Threshold
	}
	episodes, err := store.Rows(ctx, c.db.Reader(), func(e *Episode) []any {
		return []any{&e.Job, &e.Failures, &e.Code, &e.OpenedAt, &e.NextAlertAt}
	}, `SELECT job, failures, code, opened_at, next_alert_at FROM jobs_failures WHERE opened_at > 0 OR failures >= $1 ORDER BY job`, threshold)
	if err != nil {
		return Health{}, err
	}
	health.Episodes = slices.DeleteFunc(episodes, func(e Episode) bool { return !c.concerns(e.Job) })
	return health, nil
}

func (c *Client) beat(ctx context.Context, name string, now time.Time) error {
	_, err := c.exec(ctx, `INSERT INTO jobs_heartbeats (name, beat_at) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET beat_at = $2`, name, now)
	return err
}
