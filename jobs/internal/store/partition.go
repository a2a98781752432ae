package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"
)

const (
	partitionLayout = "jobs_history_2006_01"
	monthsAhead     = 2
)

// Attaching takes a weaker lock on the parent than CREATE ... PARTITION OF. A parent's policy
// does not cover a query that names the partition, so each has its own.
const createPartition = `
CREATE TABLE %[1]s (LIKE jobs_history);
ALTER TABLE %[1]s ENABLE ROW LEVEL SECURITY;
CREATE POLICY workspace ON %[1]s USING (workspace = coalesce(current_setting('jobs.workspace', true), ''));
ALTER TABLE jobs_history ATTACH PARTITION %[1]s FOR VALUES FROM (%[2]d) TO (%[3]d)`

func monthOf(t time.Time) time.Time {
	year, month, _ := t.UTC().Date()
	return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
}

func (db *DB) partitions(ctx context.Context, c Conn) ([]string, error) {
	return Column[string](ctx, c, `SELECT relname FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = to_regclass($1)`,
		db.quotedSchema()+".jobs_history")
}

func (db *DB) missingMonths(ctx context.Context, c Conn, first time.Time) (missing []time.Time, err error) {
	existing, err := db.partitions(ctx, c)
	for ahead := range monthsAhead + 1 {
		if month := first.AddDate(0, ahead, 0); !slices.Contains(existing, month.Format(partitionLayout)) {
			missing = append(missing, month)
		}
	}
	return missing, err
}

// Partition makes sure that history has partitions for this month and the next two.
// It asks the database once a month, and again after [DB.RecheckPartitions].
func (db *DB) Partition(ctx context.Context, now time.Time) error {
	first := monthOf(now)
	if !db.Postgres() || db.partitioned.Load() == first.Unix() {
		return nil
	}
	// Looking first avoids the lock, which a frozen process may hold.
	missing, err := db.missingMonths(ctx, db.Reader(), first)
	if err == nil && len(missing) > 0 {
		err = db.addPartitions(ctx, first)
	}
	if err == nil {
		db.partitioned.Store(first.Unix())
	}
	return err
}

func (db *DB) addPartitions(ctx context.Context, first time.Time) error {
	return db.changeSchema(ctx, func(tx *sql.Tx) error {
		missing, err := db.missingMonths(ctx, db.In(tx), first)
		if err != nil {
			return err
		}
		for _, month := range missing {
			statement := fmt.Sprintf(createPartition, month.Format(partitionLayout), month.UnixMilli(), month.AddDate(0, 1, 0).UnixMilli())
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}

// RecheckPartitions makes the next [DB.Partition] look again.
func (db *DB) RecheckPartitions() { db.partitioned.Store(0) }

// DropPartitions drops the partitions of months that ended by the cutoff.
func (db *DB) DropPartitions(ctx context.Context, cutoff time.Time) error {
	if !db.Postgres() {
		return nil
	}
	names, err := db.partitions(ctx, db.Reader())
	if err != nil {
		return err
	}
	for _, name := range names {
		month, err := time.Parse(partitionLayout, name)
		if err != nil || !month.Before(monthOf(cutoff)) {
			continue
		}
		err = db.changeSchema(ctx, func(tx *sql.Tx) error {
			// Workers queue behind a drop that waits for a long reader, so it gives up quickly.
			_, err := tx.ExecContext(ctx, `SET LOCAL lock_timeout = '1s'; DROP TABLE IF EXISTS `+name)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
