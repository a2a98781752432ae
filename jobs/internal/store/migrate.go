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

	// Look before any write, so that a newer database is not changed.
	found, err := m.applied(ctx, Conn{db, db.Pool})
	if err != nil {
		return err
	}
	if !db.Postgres() {
		if err := db.useWAL(ctx); err != nil {
			return err
		}
	}
	alone := db.transact
	if db.Postgres() {
		alone = db.changeSchema
	}
	for done := found == m.latest(); !done; {
		err := alone(ctx, func(tx *sql.Tx) (err error) {
			done, err = m.upgrade(ctx, tx)
			return err
		})
		if err != nil && !Deadlocked(err) {
			return err
		}
		done = done && err == nil
	}
	return nil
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

// upgrade takes one step while tx keeps other processes out, and reports whether it was the last.
func (m migrator) upgrade(ctx context.Context, tx *sql.Tx) (done bool, err error) {
	found, err := m.applied(ctx, m.db.In(tx))
	if err != nil {
		return false, err
	}
	var options rivermigrate.MigrateOpts
	if m.db.Postgres() {
		// River adds an enum value that must be committed before its next migration uses it.
		options.MaxSteps = 1
		if err := m.db.createSchema(ctx, tx); err != nil {
			return false, err
		}
	}
	result, err := m.river.MigrateTx(ctx, tx, rivermigrate.DirectionUp, &options) //nolint:staticcheck // deprecated because of that enum
	if err != nil || m.db.Postgres() && len(result.Versions) > 0 {
		return false, err
	}
	for version := found.ours + 1; version <= len(m.files); version++ {
		statements, err := migrations.ReadFile(m.files[version-1])
		if err != nil {
			return false, err
		}
		if _, err := tx.ExecContext(ctx, string(statements)); err != nil {
			return false, fmt.Errorf("migrating to version %d: %w", version, err)
		}
		if _, err := m.db.In(tx).Exec(ctx, `INSERT INTO jobs_migrations (version) VALUES ($1)`, version); err != nil {
			return false, err
		}
	}
	return true, nil
}
