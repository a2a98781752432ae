package jobs

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

// JobStatus describes a job and its schedule. A time that does not apply is zero.
type JobStatus struct {
	Name      string `json:"name"`
	Cron      string `json:"cron,omitempty"`
	Zone      string `json:"zone,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Paused is also set if its workspace was purged.
	Paused bool `json:"paused"`
	// Failures counts terminal failures since the last success.
	Failures int `json:"failures"`
	// FirstSeenAt is when a worker first registered the job.
	FirstSeenAt time.Time `json:"firstSeenAt,omitzero"`
	// LastRunAt is when its latest run started.
	LastRunAt time.Time `json:"lastRunAt,omitzero"`
	// NextAt is its next slot, unless it is paused.
	NextAt time.Time `json:"nextAt,omitzero"`
}

type jobRecord struct {
	JobStatus
	lastSlot time.Time
}

// records returns what is stored about each job.
func (c *Client) records(ctx context.Context) ([]jobRecord, error) {
	// With a plain equality, PostgreSQL may read all history by id to find that a job has none.
	lastStart := `coalesce((SELECT started_at FROM jobs_history WHERE job` + c.db.Matches("name") + `AND started_at > 0 ORDER BY job DESC, id DESC LIMIT 1), 0)`
	return store.Rows(ctx, c.db.Reader(), func(r *jobRecord) []any {
		return []any{&r.Name, &r.Cron, &r.Zone, &r.Workspace, &r.Paused, &r.FirstSeenAt, &r.lastSlot, &r.Failures, &r.LastRunAt}
	}, `
		WITH started AS (SELECT job, max(started_at) AS started_at FROM jobs_runs WHERE started_at > 0 GROUP BY job)
		SELECT name, cron, zone, workspace, paused, first_seen_at, last_slot,
			coalesce((SELECT failures FROM jobs_failures WHERE job = name), 0),
			`+c.db.Either("max", "greatest")+`(coalesce(started.started_at, 0), `+lastStart+`)
		FROM jobs_definitions LEFT JOIN started ON started.job = name ORDER BY name`)
}

// Jobs describes the client's jobs by name or, if it has none, all that workers have registered.
func (c *Client) Jobs(ctx context.Context) ([]JobStatus, error) {
	records, err := c.records(ctx)
	if err != nil {
		return nil, err
	}
	known := make(map[string]jobRecord, len(records))
	for _, record := range records {
		if c.concerns(record.Name) {
			known[record.Name] = record
		}
	}
	for name, job := range c.jobs {
		record, registered := known[name]
		if !registered && job.Workspace != "" {
			record.Paused, err = store.Value[bool](ctx, c.db.Reader(), `SELECT true FROM jobs_purged WHERE digest = $1`, digest(job.Workspace))
			if err != nil {
				return nil, err
			}
		}
		record.Name, record.Cron, record.Zone, record.Workspace = name, job.Cron, job.Zone, job.Workspace
		known[name] = record
	}
	now := c.config.Clock.Now()
	all := make([]JobStatus, 0, len(known))
	for _, record := range known {
		if cron, err := ParseCron(record.Cron, record.Zone); err == nil && !record.Paused {
			record.NextAt = cron.Next(now)
			if !inFuture(record.lastSlot, now) {
				record.NextAt = cron.Next(latest(now, record.lastSlot))
			}
		}
		all = append(all, record.JobStatus)
	}
	slices.SortFunc(all, func(a, b JobStatus) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// concerns reports whether a job belongs in this client's reports. One that has been removed
// from the code keeps its rows, and would otherwise be listed forever.
func (c *Client) concerns(job string) bool { return len(c.jobs) == 0 || c.jobs[job] != nil }
