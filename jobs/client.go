package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/rcf/rcf/jobs/internal/store"
)

// Client enqueues, reads and operates runs and, once started, works them.
// It is safe for concurrent use.
type Client struct {
	config Config
	jobs   map[string]*definition
	names  []string // the keys of jobs, sorted
	db     *store.DB
	queue  *river.Client[*sql.Tx]

	lifecycle sync.Mutex // held by Start
	worker    atomic.Pointer[worker]

	// lastTurn is closed once the events of every earlier commit have been logged.
	lastTurn atomic.Pointer[chan struct{}]

	waitScale float64 // for tests that must outlast a wait, or act within one
}

func (c *Client) scaled(wait time.Duration) time.Duration {
	return time.Duration(float64(wait) * cmp.Or(c.waitScale, 1))
}

// Open checks the configuration, connects, and creates or migrates the tables, which is safe
// while other processes do the same. Nothing runs until [Client.Start].
func Open(ctx context.Context, config Config) (*Client, error) {
	config, err := config.resolve()
	if err != nil {
		return nil, err
	}
	jobs, err := defineAll(config)
	if err != nil {
		return nil, err
	}
	c := &Client{config: config, jobs: jobs, names: slices.Sorted(maps.Keys(jobs))}
	if c.db, err = store.Open(ctx, config.Database, config.Schema); err != nil {
		return nil, locationError(err)
	}
	if c.queue, err = c.newQueue(); err != nil {
		_ = c.db.Close()
		return nil, err
	}
	return c, nil
}

// Close stops the worker without draining it, and disconnects. To drain, call [Client.Stop] first.
func (c *Client) Close() error {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	_ = c.Stop(now) // what it could not finish has been logged
	return c.db.Close()
}

// DB returns the client's own pool, on which to begin a transaction for [Client.EnqueueTx].
// On SQLite it is a single connection: while a transaction is open the worker waits, and so
// does every other call that writes.
func (c *Client) DB() *sql.DB { return c.db.Pool }

// Backup writes a consistent copy of an SQLite database to a new file, while workers keep running.
// The copy is a working database. On PostgreSQL it is an [ErrInvalid]: use pg_dump.
func (c *Client) Backup(ctx context.Context, file string) error {
	if c.db.Postgres() {
		return invalidf("backup copies an SQLite queue; for PostgreSQL use pg_dump --schema %s", c.db.Schema)
	}
	return c.db.Backup(ctx, file)
}

// IsPostgres reports whether [Open] treats database as a PostgreSQL URL rather than a file.
func IsPostgres(database string) bool { return store.IsPostgres(database) }

// DropSchema deletes a scratch PostgreSQL schema and everything in it, for example after a test.
// It refuses the default schema and any that [Open] did not create. A missing one is not an error.
func DropSchema(ctx context.Context, databaseURL, schema string) error {
	return locationError(store.DropSchema(ctx, databaseURL, schema))
}
