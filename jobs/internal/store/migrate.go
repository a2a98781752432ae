package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/riverqueue/river/rivermigrate"
)

// A released migration never changes. Add a file to both folders instead.
//
//go:embed migrations
var migrations embed.FS

// versions counts applied migrations.
type versions struct{ ours, river int }

type migrator struct {
	db    *DB
	river *rivermigrate.Migrator[*sql.Tx]
	files []string
}

func (db *DB) migrate(ctx context.Context) error {
	river, err := rivermigrate.New(db.river, &rivermigrate.Config{Schema: db.Schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	files, err := fs.Glob(migrations, "migrations/"+db.Either("sqlite", "postgres")+"/*.sql")
	if err != nil {
		return err
	}
	m := migrator{db, river, files}

	// Look before any write, so that a newer database keeps every byte.
	found, err := m.applied(ctx, Conn{db, db.Pool})
	if err != nil {
		return err
	}
	if !db.Postgres() {
		if err := db.useWAL(ctx); err != nil {
			return err
		}
	}
	switch {
	case found == m.latest():
		return nil
	case db.Postgres():
		return db.changeSchema(ctx, func(tx *sql.Tx) error { return m.upgrade(ctx, tx) })
	}
	return db.transact(ctx, func(tx *sql.Tx) error { return m.upgrade(ctx, tx) })
}

func (m migrator) latest() versions { return versions{len(m.files), len(m.river.AllVersions())} }

func (m migrator) applied(ctx context.Context, c Conn) (found versions, err error) {
	exists, err := Value[bool](ctx, c, m.db.Either(
		`SELECT true FROM sqlite_schema WHERE name = 'jobs_migrations' AND $1 = ''`,
		`SELECT true FROM pg_tables WHERE tablename = 'jobs_migrations' AND schemaname = $1`), m.db.Schema)
	if err != nil || !exists {
		return found, err
	}
	if found.ours, err = Value[int](ctx, c, `SELECT coalesce(max(version), 0) FROM jobs_migrations`); err != nil {
		return found, err
	}
	if found.ours > m.latest().ours {
		return found, fmt.Errorf("%w: its tables are at version %d and this build knows %d; upgrade to use it", ErrNewer, found.ours, m.latest().ours)
	}
	if found.river, err = Value[int](ctx, c, `SELECT coalesce(max(version), 0) FROM river_migration WHERE line = 'main'`); err != nil {
		return found, err
	}
	if found.river > m.latest().river {
		return found, fmt.Errorf("%w: River's tables are at version %d and this build knows %d; upgrade to use it", ErrNewer, found.river, m.latest().river)
	}
	return found, nil
}

// upgrade runs while tx keeps other processes out. One of them may have done the work already.
func (m migrator) upgrade(ctx context.Context, tx *sql.Tx) error {
	found, err := m.applied(ctx, m.db.In(tx))
	if err != nil {
		return err
	}
	if err := m.upgradeRiver(ctx, tx); err != nil {
		return err
	}
	for version := found.ours + 1; version <= len(m.files); version++ {
		statements, err := migrations.ReadFile(m.files[version-1])
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(statements)); err != nil {
			return fmt.Errorf("migrating to version %d: %w", version, err)
		}
		if _, err := m.db.In(tx).Exec(ctx, `INSERT INTO jobs_migrations (version) VALUES ($1)`, version); err != nil {
			return err
		}
	}
	return nil
}

func (m migrator) upgradeRiver(ctx context.Context, tx *sql.Tx) error {
	if !m.db.Postgres() {
		_, err := m.river.MigrateTx(ctx, tx, rivermigrate.DirectionUp, nil) //nolint:staticcheck // deprecated for PostgreSQL's sake; on SQLite tx is the lock
		return err
	}
	if err := m.db.createSchema(ctx); err != nil {
		return err
	}
	// River adds an enum value that must be committed before its next migration uses it.
	_, err := m.river.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
