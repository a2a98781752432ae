package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// Queue is the River queue that all entries go through.
const Queue = "rcf_jobs"

// This notification makes River fetch from Queue.
const insertTopic, insertPayload = "river_insert", `{"queue":"` + Queue + `"}`

// A NewEntry is a River job to add. Args is JSON.
type NewEntry struct {
	Kind, Args string
	// Urgent puts it ahead of any backlog.
	Urgent bool
	Delay  time.Duration
}

// AddEntries inserts River jobs in tx, and returns their ids in order. River's own insert sends
// and decodes every column of every row, which takes most of the time of an enqueue.
// A delayed entry is stored as available, so it is fetched on time without waiting for River's scheduler.
func (db *DB) AddEntries(ctx context.Context, tx *sql.Tx, entries []NewEntry) ([]int64, error) {
	rows := make([][]any, len(entries))
	for i, entry := range entries {
		priority := 2
		if entry.Urgent {
			priority = 1
		}
		rows[i] = []any{entry.Kind, entry.Args, priority, entry.Delay.Seconds()}
	}
	ids, err := Column[int64](ctx, db.In(tx), `
		INSERT INTO river_job (state, queue, max_attempts, kind, priority, args, created_at, scheduled_at)
		SELECT 'available', '`+Queue+`', 1, kind, priority, `+db.Either(
		`jsonb(args), datetime('now', 'subsec'), datetime('now', 'subsec', format('%f seconds', delay))`,
		`args::jsonb, now(), now() + make_interval(secs => delay)`)+`
		FROM`+db.Batch(`kind text, args text, priority smallint, delay float8`)+`RETURNING id`, JSON{rows})
	if err != nil {
		return nil, err
	}
	slices.Sort(ids) // ids are given out in order, but RETURNING promises none
	return ids, Scrub(db.river.UnwrapExecutor(tx).NotifyMany(ctx, &riverdriver.NotifyManyParams{
		Schema: db.Schema, Topic: insertTopic, Payload: []string{insertPayload},
	}))
}

// Each statement reads the head of the jobs_entries_waiting index once for every kind and
// priority. River's own would step over the entries of every job that this worker lacks.
//
// On PostgreSQL, rows are changed by their address. With the statistics of an empty queue, the
// planner may look for each id by reading all of River's own index, whose last column it is.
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
		WHERE ctid = ANY(ARRAY(
			SELECT head.ctid FROM jsonb_array_elements_text($1) AS wanted, (VALUES (1), (2)) AS levels (level), LATERAL (
				SELECT ctid, id, scheduled_at FROM river_job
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

// Discard deletes entries that have had their one delivery.
func (c Conn) Discard(ctx context.Context, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := c.Exec(ctx, c.db.Either(
		`DELETE FROM river_job WHERE id IN (SELECT value FROM json_each($1))`,
		// Only the primary key gives this order, so the planner takes no other index.
		`DELETE FROM river_job WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM river_job WHERE id = ANY(ARRAY(SELECT jsonb_array_elements_text($1)::bigint)) ORDER BY id))`), JSON{ids})
	return err
}
