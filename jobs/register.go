package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

const insertDefinition = `
	INSERT INTO jobs_definitions (name, workspace, cron, zone, input_schema, allow_overlap) SELECT $1, $2, $3, $4, $5, $6`

// unlessPurged lets a purged workspace's job be stored only if it has been resumed.
const unlessPurged = `
	WHERE NOT EXISTS (SELECT 1 FROM jobs_purged WHERE digest = $7) OR EXISTS (SELECT 1 FROM jobs_definitions WHERE name = $1)
	ON CONFLICT (name) `

func (d *definition) row() []any {
	return []any{d.Name, d.Workspace, d.Cron, d.Zone, string(d.InputSchema), d.AllowOverlap}
}

// introduce gives jobs a row if no worker has yet, so that they can be fired or paused.
func (c *Client) introduce(ctx context.Context, jobs ...*definition) error {
	return c.storeDefinitions(ctx, jobs, `DO NOTHING`)
}

// restore is introduce even for a purged workspace.
func (c *Client) restore(ctx context.Context, jobs ...*definition) error {
	for _, job := range jobs {
		_, err := c.exec(ctx, insertDefinition+` WHERE true ON CONFLICT (name) DO NOTHING`, job.row()...)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) storeDefinitions(ctx context.Context, jobs []*definition, onConflict string) error {
	return c.write(ctx, func(t *txn) error {
		for _, job := range jobs {
			if _, err := t.Exec(ctx, insertDefinition+unlessPurged+onConflict, append(job.row(), digest(job.Workspace))...); err != nil {
				return err
			}
		}
		return nil
	})
}

// definitions returns the client's jobs by name, which is also the order for locking their rows.
func (c *Client) definitions() []*definition {
	all := make([]*definition, len(c.names))
	for i, name := range c.names {
		all[i] = c.jobs[name]
	}
	return all
}

// register publishes the worker's jobs, stamps the new ones, and fires those that were missed.
func (w *worker) register(ctx context.Context, now time.Time) error {
	err := w.storeDefinitions(ctx, w.definitions(), `DO UPDATE SET workspace = excluded.workspace, cron = excluded.cron,
		zone = excluded.zone, input_schema = excluded.input_schema, allow_overlap = excluded.allow_overlap`)
	if err != nil {
		return err
	}
	// Read before stamping: a job whose stamp was missing or unreadable has missed nothing.
	records, err := w.records(ctx)
	if err != nil {
		return err
	}
	w.warnOfPurged(records)
	var unstamped []string
	for _, record := range records {
		if w.jobs[record.Name] != nil && record.FirstSeenAt.IsZero() {
			unstamped = append(unstamped, record.Name)
		}
	}
	if len(unstamped) > 0 {
		_, err := w.exec(ctx, `UPDATE jobs_definitions SET first_seen_at = $2 WHERE name`+w.db.InList()+
			`AND (first_seen_at <= 0`+w.db.Either(` OR typeof(first_seen_at) <> 'integer')`, `)`), store.JSON{Slice: unstamped}, now)
		w.logError("stamping firstSeenAt failed", err)
	}
	if !w.config.CatchUp || w.config.ExternalCron {
		return nil
	}
	return w.catchUp(ctx, records, now)
}

func (w *worker) warnOfPurged(records []jobRecord) {
	registered := make(map[string]bool, len(records))
	for _, record := range records {
		registered[record.Name] = true
	}
	for _, job := range w.definitions() {
		if job.cron != nil && !registered[job.Name] {
			w.config.Logger.Warn("the job is not scheduled, because its workspace was purged; delete the job, or resume it by name", "job", job.Name)
		}
	}
}

// catchUp fires the newest slot of each job that missed any, most overdue first.
func (w *worker) catchUp(ctx context.Context, records []jobRecord, now time.Time) error {
	type miss struct {
		job         *definition
		first, last time.Time
	}
	var missed []miss
	for _, record := range records {
		job := w.jobs[record.Name]
		if job == nil || job.cron == nil || job.SkipCatchUp || record.FirstSeenAt.IsZero() {
			continue
		}
		since := latest(record.FirstSeenAt, latest(record.LastRunAt, record.lastSlot))
		if last := job.cron.lastSlot(since, now); !last.IsZero() {
			missed = append(missed, miss{job, job.cron.Next(since), last})
		}
	}
	slices.SortStableFunc(missed, func(a, b miss) int { return a.first.Compare(b.first) })
	for _, m := range missed {
		if err := w.fireAndReport(ctx, m.job, m.last); err != nil {
			return err
		}
	}
	return nil
}
