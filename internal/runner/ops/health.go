package ops

import (
	"context"
	"time"
)

// A Health is OK if there is no alarm and no open episode.
type Health struct {
	OK               bool      `json:"ok"`
	DispatcherSilent bool      `json:"dispatcherSilent"`
	ReconcileSilent  bool      `json:"reconcileSilent"`
	DispatchedAt     time.Time `json:"dispatchedAt,omitzero"`
	ReconciledAt     time.Time `json:"reconciledAt,omitzero"`
	Episodes         []Episode `json:"episodes"`
}

// An Episode is a job's series of failures. It has no times until a worker has seen it.
type Episode struct {
	Job         string    `json:"jobName"`
	Failures    int       `json:"failures"`
	Code        string    `json:"code"`
	OpenedAt    time.Time `json:"openedAt,omitzero"`
	NextAlertAt time.Time `json:"nextAlertAt,omitzero"`
}

// Health needs no worker.
func (o Operator) Health(ctx context.Context) (Health, error) {
	h, err := o.Client.Health(ctx)
	health := Health{h.OK(), h.DispatcherSilent, h.ReconcileSilent, h.DispatchedAt, h.ReconciledAt, nil}
	for _, e := range h.Episodes {
		health.Episodes = append(health.Episodes, Episode{e.Job, e.Failures, e.Code, e.OpenedAt, e.NextAlertAt})
	}
	return health, err
}
