package store

import (
	"context"

	"github.com/riverqueue/river/rivertype"
)

// Queue is the River queue that all entries go through.
const Queue = "rcf_jobs"

// The priorities of entries. River takes the lowest first.
const (
	UrgentPriority   = 1
	OrdinaryPriority = 2
)

// Each statement reads the head of the jobs_entries_waiting index once for every kind and
// priority. River's own would step over the entries of every job that this worker lacks.
const (
	fetchSQLite = `
		UPDATE river_job SET state = 'running', attempt = attempt + 1, attempted_at = datetime('now', 'subsec')
		WHERE id IN (
			SELECT head.id FROM json_each($1) AS wanted CROSS JOIN (SELECT 1 AS level UNION ALL SELECT 2) CROSS JOIN river_job AS head
			WHERE head.id IN (
				SELECT id FROM river_job INDEXED BY jobs_entries_waiting
				WHERE state = 'available' AND kind = wanted.value AND priority = level AND scheduled_at <= datetime('now', 'subsec')
				ORDER BY scheduled_at, id LIMIT $2)
			ORDER BY head.priority, head.scheduled_at, head.id LIMIT $2)
		RETURNING id, kind, json(args)`
	fetchPostgres = `
		UPDATE river_job SET state = 'running', attempt = attempt + 1, attempted_at = now()
		WHERE id = ANY(ARRAY(
			SELECT head.id FROM jsonb_array_elements_text($1) AS wanted, (VALUES (1), (2)) AS levels (level), LATERAL (
				SELECT id, scheduled_at FROM river_job
				WHERE state = 'available' AND kind = wanted AND priority = level AND scheduled_at <= now()
				ORDER BY scheduled_at, id LIMIT $2 FOR UPDATE SKIP LOCKED) AS head
			ORDER BY level, head.scheduled_at, head.id LIMIT $2))
		RETURNING id, kind, args::text`
)

// Fetch claims the first entries of these kinds that are due, in River's order.
func (c Conn) Fetch(ctx context.Context, kinds []string, limit int) ([]*rivertype.JobRow, error) {
	rows, err := Rows(ctx, c, func(row *rivertype.JobRow) []any { return []any{&row.ID, &row.Kind, &row.EncodedArgs} },
		c.db.Either(fetchSQLite, fetchPostgres), JSON{kinds}, limit)
	entries := make([]*rivertype.JobRow, len(rows))
	for i := range rows {
		entry := &rows[i]
		entry.Queue, entry.State, entry.Attempt, entry.MaxAttempts, entry.Metadata = Queue, rivertype.JobStateRunning, 1, 1, []byte("{}")
		entries[i] = entry
	}
	return entries, err
}
