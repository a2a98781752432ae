package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

const insertDefinition = `
	INSERT INTO jobs_definitions (name, workspace, cron, zone, input_schema, allow_overlap)
	VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (name) `

func (d *definition) row() []any {
	return []any{d.Name, d.Workspace, d.Cron, d.Zone, string(d.InputSchema), d.AllowOverlap}
}

// introduce gives jobs a row if no worker has yet, so that they can be fired or paused.
func (c *Client) introduce(ctx context.Context, jobs ...*definition) error {
	if c.hasRegistered() {
		return nil
	}
	return c.storeDefinitions(ctx, jobs, `DO NOTHING`)
}

// hasRegistered reports whether this client's worker has stored its jobs.
// If so, a job that has no row has been purged.
func (c *Client) hasRegistered() bool {
	w := c.worker.Load()
	return w != nil && w.registered.Load()
}

func (c *Client) storeDefinitions(ctx context.Context, jobs []*definition, onConflict string) error {
	return c.write(ctx, func(t *txn) error {
		for _, job := range jobs {
			if _, err := t.Exec(ctx, insertDefinition+onConflict, job.row()...); err != nil {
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
	var unstamped []string
	for _, record := range records {
		if w.jobs[record.Name] != nil && record.FirstSeenAt.IsZero() {
			unstamped = append(unstamped, record.Name)
		}
	}
	if len(unstamped) > 0 {
		_, err := w.exec(ctx, `UPDATE jobs_definitions SET first_seen_at = $2 WHERE name`+w.db.InList()+
			`AND (first_seen_at <= 0`+w.db.Either(` OR typeof(first_seen_at) <> 'integer')`, `)`), store.JSON{Slice: unstamped}, now)
		w.logTrouble("stamping firstSeenAt failed", err)
	}
	if !w.config.CatchUp || w.config.ExternalCron {
		return nil
	}
	return w.catchUp(ctx, records, now)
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
