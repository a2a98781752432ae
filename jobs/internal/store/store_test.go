package store

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river/riverdriver"

	"github.com/rcf/rcf/internal/testenv"
)

func open(t *testing.T, location string) *DB {
	db, err := Open(t.Context(), location, "")
	testenv.Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestFrozenTransactionsLoseTheirLocks(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits ten seconds for the server")
	}
	t.Parallel()
	db := open(t, testenv.Postgres(t))
	const insert = `INSERT INTO jobs_heartbeats VALUES ($1, 0)`
	for name, begin := range map[string]func(context.Context) (*sql.Tx, error){"plain": db.Begin, "work": db.BeginWork} {
		frozen, err := begin(t.Context())
		testenv.Must(t, err)
		defer frozen.Rollback() //nolint:errcheck // the server has ended it
		_, err = db.In(frozen).Exec(t.Context(), insert, name)
		testenv.Must(t, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, name := range []string{"plain", "work"} {
		_, err := db.Reader().Exec(ctx, insert, name)
		testenv.Must(t, err)
	}
}

func TestFetchReadsNoEntryOfOtherJobs(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		db := open(t, filepath.Join(t.TempDir(), "queue.db"))
		steps, err := Rows(t.Context(), db.Reader(), func(step *string) []any { return []any{new(int), new(int), new(int), step} },
			`EXPLAIN QUERY PLAN `+fetchSQLite, `["a"]`, 10)
		testenv.Must(t, err)
		plan := strings.Join(steps, "\n")
		if !strings.Contains(plan, "jobs_entries_waiting (kind=? AND priority=? AND scheduled_at<?)") || strings.Contains(plan, "SCAN head") || strings.Contains(plan, "SCAN river_job") {
			t.Error(plan)
		}
	})
	t.Run("postgres", func(t *testing.T) {
		db, ctx := open(t, testenv.Postgres(t)), t.Context()
		_, err := db.Reader().Exec(ctx, `INSERT INTO river_job (kind, queue, args, max_attempts, priority)
			SELECT CASE WHEN n > 2000 THEN 'ours' ELSE 'theirs' END, $1, '{}', 1, 2 FROM generate_series(1, 2100) AS n`, Queue)
		testenv.Must(t, err)
		for _, statistics := range []string{`SELECT`, `ANALYZE river_job`} {
			_, err = db.Reader().Exec(ctx, statistics)
			testenv.Must(t, err)
			tx, err := db.BeginWork(ctx)
			testenv.Must(t, err)
			entries, err := db.In(tx).Fetch(ctx, []string{"ours", "idle"}, 10)
			testenv.Must(t, err)
			read, err := Value[int](ctx, db.In(tx), `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'river_job'`)
			testenv.Must(t, err)
			testenv.Must(t, tx.Rollback())
			if got := fmt.Sprint(len(entries), entries[0].ID); got != "10 2001" || read > 100 {
				t.Errorf("after %s: got %s, and read %d rows", statistics, got, read)
			}
		}
	})
}

func TestOnlyOldClosedEntriesAreCleared(t *testing.T) {
	t.Parallel()
	db, ctx := open(t, testenv.Postgres(t)), t.Context()
	_, err := db.Reader().Exec(ctx, `INSERT INTO river_job (kind, args, max_attempts, state, finalized_at) VALUES
		('waiting', '{}', 1, 'available', NULL), ('recent', '{}', 1, 'cancelled', now()), ('kept longer', '{}', 1, 'completed', now() - interval '2 hours'),
		('old', '{}', 1, 'cancelled', now() - interval '2 hours'), ('old', '{}', 1, 'discarded', now() - interval '2 hours')`)
	testenv.Must(t, err)
	anHourAgo := time.Now().Add(-time.Hour)
	deleted, err := db.Driver(nil).GetExecutor().JobDeleteBefore(ctx, &riverdriver.JobDeleteBeforeParams{
		CancelledFinalizedAtHorizon: anHourAgo, DiscardedFinalizedAtHorizon: anHourAgo, CompletedFinalizedAtHorizon: anHourAgo.AddDate(0, 0, -1),
	})
	testenv.Must(t, err)
	left, err := Column[string](ctx, db.Reader(), `SELECT kind FROM river_job ORDER BY id`)
	testenv.Must(t, err)
	if got := strings.Join(left, ", "); deleted != 2 || got != "waiting, recent, kept longer" {
		t.Errorf("it deleted %d, and left %s", deleted, got)
	}
}
