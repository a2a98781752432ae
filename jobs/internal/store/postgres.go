package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"regexp"
	"slices"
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
		return nil, unparsable(location)
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 10*time.Second)
	db := &DB{Schema: schema, parameters: slices.Sorted(maps.Keys(config.ConnConfig.RuntimeParams))}
	db.working = sql.OpenDB(workConnector{stdlib.GetConnector(*config.ConnConfig, stdlib.OptionBeforeConnect(db.avoidNamedStatements))})
	if !strings.Contains(location, "default_query_exec_mode") {
		// A plan cached while the tables were empty would scan all of them once they are full.
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	connections := defaultConnections
	if strings.Contains(location, "pool_max_conns") {
		connections = int(config.MaxConns)
	}
	listeners, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, Scrub(err)
	}
	pool := stdlib.OpenDB(*config.ConnConfig)
	for _, each := range []*sql.DB{pool, db.working} {
		each.SetMaxOpenConns(connections)
		each.SetMaxIdleConns(connections)
		each.SetConnMaxIdleTime(time.Minute)
	}
	driver := riverdatabasesql.NewWithPgxListener(pool, listeners)
	// Tables are named in full because a caller's transaction has its own search path.
	prefix := ` "` + schema + `".`
	db.Pool, db.readers, db.release, db.river, db.listening = pool, pool, listeners.Close, driver, driver
	db.qualify = strings.NewReplacer(" jobs_", prefix+"jobs_", " river_", prefix+"river_")
	return db, nil
}

// findPooler notes whether a pooler such as PgBouncer is in between. A pooler gives each client
// a made-up process id when it connects.
func (db *DB) findPooler(ctx context.Context) error {
	conn, err := db.Pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		client := raw.(*stdlib.Conn).Conn()
		var server uint32
		err := client.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&server)
		db.pooled = server != client.PgConn().PID()
		return err
	})
}

// avoidNamedStatements is for poolers, which may run each transaction on a different server connection.
func (db *DB) avoidNamedStatements(_ context.Context, config *pgx.ConnConfig) error {
	if db.pooled && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return nil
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
		_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "rcf jobs "+db.Schema)
		if err == nil {
			// Set after the wait, as whoever had the lock may have created the schema.
			_, err = tx.ExecContext(ctx, `SET LOCAL search_path = `+db.quotedSchema())
		}
		if err != nil {
			return err
		}
		return do(tx)
	})
}

// createSchema looks first, because IF NOT EXISTS needs the right to create even a schema that exists.
func (db *DB) createSchema(ctx context.Context, tx *sql.Tx) error {
	exists, err := Value[bool](ctx, db.In(tx), `SELECT true FROM pg_namespace WHERE nspname = $1`, db.Schema)
	if err != nil || exists {
		return err
	}
	_, err = tx.ExecContext(ctx, fmt.Sprintf(`CREATE SCHEMA %s; COMMENT ON SCHEMA %[1]s IS '%s'`, db.quotedSchema(), schemaMark))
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
			return fmt.Errorf("%w: the schema %s was not made by this library, so it was not dropped", ErrLocation, schema)
		}
		_, err = tx.ExecContext(ctx, `DROP SCHEMA `+db.quotedSchema()+` CASCADE`)
		return err
	})
}
