package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	defaultSchema = "rcf_jobs"
	// schemaMark is the comment on a schema that we made, and so may drop.
	schemaMark = "made by the rcf jobs library"

	defaultConnections = 6 // in each of the two pools
	// A migration holds its lock on one connection and works on another.
	fewestConnections = 2
)

// River adds its topics to the name, within PostgreSQL's 63 bytes.
var schemaName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z_][a-z0-9_]{0,45}$`) })

// IsPostgres reports whether a location is a PostgreSQL URL.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func connectPostgres(location, schema string) (*DB, error) {
	schema = cmp.Or(schema, defaultSchema)
	if !schemaName().MatchString(schema) {
		return nil, fmt.Errorf("%w: the schema's name must be at most 46 lower-case letters, digits and _, and start with no digit", ErrLocation)
	}
	config, err := pgxpool.ParseConfig(location)
	if err != nil {
		// pgx quotes the URL.
		return nil, fmt.Errorf("%w: the URL must look like postgres://user:password@host:5432/database, with special characters percent-encoded and any files that it names readable", ErrLocation)
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 10*time.Second)
	working := sql.OpenDB(workConnector{stdlib.GetConnector(*config.ConnConfig)})
	if !strings.Contains(location, "default_query_exec_mode") {
		// A queue's tables swing from empty to huge. A plan cached while they were empty would
		// scan them whole for every batch.
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	connections := defaultConnections
	if strings.Contains(location, "pool_max_conns") {
		connections = max(int(config.MaxConns), fewestConnections)
	}
	listeners, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, Scrub(err)
	}
	pool := stdlib.OpenDB(*config.ConnConfig)
	for _, each := range []*sql.DB{pool, working} {
		each.SetMaxOpenConns(connections)
		each.SetMaxIdleConns(connections)
		each.SetConnMaxIdleTime(time.Minute)
	}
	driver := riverdatabasesql.NewWithPgxListener(pool, listeners)
	// Tables are named in full because a caller's transaction has its own search path.
	prefix := ` "` + schema + `".`
	return &DB{
		Pool: pool, Schema: schema, readers: pool, release: listeners.Close,
		working: working, river: driver, listening: driver,
		qualify: strings.NewReplacer(" jobs_", prefix+"jobs_", " river_", prefix+"river_"),
	}, nil
}

func (db *DB) quotedSchema() string { return pgx.Identifier{db.Schema}.Sanitize() }

// Scoped reports whether row-level security is known to apply to this connection's role.
func (db *DB) Scoped(ctx context.Context) bool {
	if !db.Postgres() {
		return false
	}
	active, _ := Value[bool](ctx, db.Reader(), `SELECT row_security_active($1)`, db.quotedSchema()+".jobs_runs")
	return active
}

// changeSchema runs do while no other process changes this schema's tables.
func (db *DB) changeSchema(ctx context.Context, do func(*sql.Tx) error) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0)), set_config('search_path', $2, true)`,
			"rcf jobs "+db.Schema, db.quotedSchema())
		if err != nil {
			return err
		}
		return do(tx)
	})
}

// createSchema looks first, because IF NOT EXISTS needs the right to create even a schema that exists.
func (db *DB) createSchema(ctx context.Context) error {
	exists, err := Value[bool](ctx, db.Reader(), `SELECT true FROM pg_namespace WHERE nspname = $1`, db.Schema)
	if err != nil || exists {
		return err
	}
	_, err = db.Pool.ExecContext(ctx, fmt.Sprintf(`CREATE SCHEMA %s; COMMENT ON SCHEMA %[1]s IS '%s'`, db.quotedSchema(), schemaMark))
	return err
}

// DropSchema drops a schema that [Open] made, unless it is the default one.
func DropSchema(ctx context.Context, location, schema string) error {
	if !IsPostgres(location) || cmp.Or(schema, defaultSchema) == defaultSchema {
		return fmt.Errorf("%w: only a PostgreSQL schema other than %s can be dropped", ErrLocation, defaultSchema)
	}
	db, err := connectPostgres(location, schema)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.changeSchema(ctx, func(tx *sql.Tx) error {
		marks, err := Column[string](ctx, db.In(tx),
			`SELECT coalesce(obj_description(oid, 'pg_namespace'), '') FROM pg_namespace WHERE nspname = $1`, schema)
		if err != nil || len(marks) == 0 {
			return err
		}
		if marks[0] != schemaMark {
			return fmt.Errorf("%w: the schema %s was not made by this library, so it stays", ErrLocation, schema)
		}
		_, err = tx.ExecContext(ctx, `DROP SCHEMA `+db.quotedSchema()+` CASCADE`)
		return err
	})
}
