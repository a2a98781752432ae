// Package store hides the differences between SQLite and PostgreSQL from the jobs library:
// connecting, migrating, partitions, backups and the few places where their SQL differs.
//
//	db, err := store.Open(ctx, "queue.db", "")
//	names, err := store.Column[string](ctx, db.Reader(), `SELECT name FROM jobs_definitions`)
//
// Statements are written once for both, with $1 placeholders and bare table names. Times are
// stored as Unix milliseconds, with 0 for none, so no column is ever NULL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"github.com/riverqueue/river/riverdriver"
)

// DB is an open, migrated database.
type DB struct {
	// Pool is where writes go. On SQLite it is one connection.
	Pool *sql.DB
	// Schema holds our tables and River's. It is empty on SQLite.
	Schema string

	readers *sql.DB
	// working is for [DB.BeginWork]. On SQLite it is Pool.
	working *sql.DB

	river, listening riverdriver.Driver[*sql.Tx]
	wake             chan struct{}
	wakeable         atomic.Bool

	// pooled is set if a connection pooler is in between. parameters are the URL's settings for the server.
	pooled     bool
	parameters []string
	// path is the SQLite file. files are it and SQLite's own beside it, as they were when opened.
	path  string
	files map[string]os.FileInfo

	qualify *strings.Replacer
	release func()
	// partitioned is the month whose partitions were last found in place.
	partitioned atomic.Int64
}

// Open connects to an SQLite file or a PostgreSQL URL, and brings its tables up to date.
func Open(ctx context.Context, location, schema string) (*DB, error) {
	db, err := connect(location, schema)
	if err != nil {
		return nil, err
	}
	db.wake = make(chan struct{}, 1)
	if db.Postgres() {
		err = db.findPooler(ctx)
	}
	if err == nil {
		err = db.migrate(ctx)
	}
	if err == nil && !db.Postgres() {
		err = db.watchFiles(ctx)
	}
	if err != nil {
		_ = db.Close()
		if !db.Postgres() {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
		if name := refusedParameter(err, db.parameters); name != "" {
			return nil, fmt.Errorf("%w: the server does not accept the URL's parameter %q; remove it from the URL%s", ErrLocation, name, parameterAdvice(name))
		}
		if isDenied(err) {
			return nil, fmt.Errorf("the URL's role may not create or use the schema %s; GRANT CREATE ON DATABASE to it, or give it that schema", db.Schema)
		}
		return nil, Scrub(err)
	}
	return db, nil
}

func connect(location, schema string) (*DB, error) {
	switch {
	case IsPostgres(location):
		return connectPostgres(location, schema)
	case strings.Contains(location, "://"), strings.HasPrefix(location, "postgres:"), strings.HasPrefix(location, "postgresql:"), strings.Contains(location, "password="):
		// Used as a path, this would put a password in a file name.
		return nil, fmt.Errorf("%w: it must be a file's path, or a URL that starts with postgres://", ErrLocation)
	}
	return connectSQLite(location)
}

// Postgres reports whether this is PostgreSQL rather than SQLite.
func (db *DB) Postgres() bool { return db.Schema != "" }

// Close disconnects.
func (db *DB) Close() error {
	if db.release != nil {
		db.release()
	}
	return errors.Join(db.readers.Close(), db.working.Close(), db.Pool.Close())
}

// Reader returns a Conn for queries outside a transaction. It never waits for a writer.
func (db *DB) Reader() Conn { return Conn{db, db.readers} }

// In returns a Conn that runs statements in tx.
func (db *DB) In(tx *sql.Tx) Conn { return Conn{db, tx} }

// Begin starts a transaction. On SQLite it holds the write lock from the start.
func (db *DB) Begin(ctx context.Context) (*sql.Tx, error) {
	tx, err := db.begin(ctx, db.Pool)
	if err != nil || !db.Postgres() {
		return tx, err
	}
	if _, err := tx.ExecContext(ctx, releaseLocks); err != nil {
		_ = tx.Rollback()
		return nil, Scrub(err)
	}
	return tx, nil
}

// BeginWork is [DB.Begin] for a transaction that adds or moves a batch of runs.
// Its statements must find each row through an index.
func (db *DB) BeginWork(ctx context.Context) (*sql.Tx, error) { return db.begin(ctx, db.working) }

func (db *DB) begin(ctx context.Context, pool *sql.DB) (*sql.Tx, error) {
	if err := db.CheckFile(); err != nil {
		return nil, err
	}
	var options sql.TxOptions
	if db.Postgres() {
		options.Isolation = sql.LevelReadCommitted
	}
	tx, err := pool.BeginTx(ctx, &options)
	return tx, Scrub(err)
}

func (db *DB) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to undo
	if err := do(tx); err != nil {
		return Scrub(err)
	}
	return Scrub(tx.Commit())
}
