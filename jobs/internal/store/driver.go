package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// Wake makes this process's River client fetch now. Otherwise it would find an insert on SQLite,
// or a retry that has come due, only at its next poll.
func (db *DB) Wake() {
	select {
	case db.wake <- struct{}{}:
	default:
	}
}

// Wakeable reports whether [DB.Wake] will have an effect. It has none while River's listener reconnects.
func (db *DB) Wakeable() bool { return db.wakeable.Load() }

// A Fetcher is called whenever River has room for more entries of these kinds. It calls
// [Conn.Fetch] in a transaction, and returns the entries once that has committed.
type Fetcher func(kinds []string, room int) []*rivertype.JobRow

// Driver returns River's driver for this database, changed so that an entry and its run always
// move in one commit: River fetches through fetcher, and we delete finished entries ourselves.
func (db *DB) Driver(fetcher Fetcher) riverdriver.Driver[*sql.Tx] {
	return &riverDriver{db.river, db, fetcher}
}

type riverDriver struct {
	riverdriver.Driver[*sql.Tx]
	db      *DB
	fetcher Fetcher
}

func (d *riverDriver) GetExecutor() riverdriver.Executor { return executor{d.Driver.GetExecutor(), d} }

func (d *riverDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	listener := d.db.listening.GetListener(params)
	if d.db.pooled {
		listener = deafListener{listener}
	}
	return &wakingListener{Listener: listener, db: d.db}
}

type executor struct {
	riverdriver.Executor
	driver *riverDriver
}

func (e executor) JobGetAvailable(_ context.Context, params *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	return &riverdriver.JobGetAvailableResult{Jobs: e.driver.fetcher(params.Kind, params.MaxToLock)}, nil
}

// JobSetStateIfRunningMany returns what River's does for entries that have been deleted.
func (executor) JobSetStateIfRunningMany(context.Context, *riverdriver.JobSetStateIfRunningManyParams) ([]*rivertype.JobRow, error) {
	return nil, nil
}

// JobDeleteBefore clears the entries that River has closed. With the statistics of an empty queue,
// PostgreSQL runs the subquery of River's statement once for each entry, and may read all of them each time.
func (e executor) JobDeleteBefore(ctx context.Context, params *riverdriver.JobDeleteBeforeParams) (int, error) {
	if !e.driver.db.Postgres() {
		return e.Executor.JobDeleteBefore(ctx, params)
	}
	deleted, err := e.driver.db.Reader().Exec(ctx, `
		DELETE FROM river_job WHERE finalized_at < to_timestamp(
			CASE state WHEN 'cancelled' THEN $1::bigint WHEN 'completed' THEN $2::bigint WHEN 'discarded' THEN $3::bigint END / 1000)`,
		params.CancelledFinalizedAtHorizon, params.CompletedFinalizedAtHorizon, params.DiscardedFinalizedAtHorizon)
	return int(deleted), err
}

// deafListener never connects. Behind a pooler, LISTEN would stay on a server connection that
// other clients get next.
type deafListener struct{ riverdriver.Listener }

func (deafListener) Connect(context.Context) error          { return nil }
func (deafListener) Close(context.Context) error            { return nil }
func (deafListener) Ping(context.Context) error             { return nil }
func (deafListener) Listen(context.Context, string) error   { return nil }
func (deafListener) Unlisten(context.Context, string) error { return nil }

func (deafListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// wakingListener also receives [DB.Wake].
type wakingListener struct {
	riverdriver.Listener
	db *DB
	// waiting is the real wait, which outlives a wake: River calls again, with the same
	// context, until it gets an error.
	waiting chan heard
}

type heard struct {
	notification *riverdriver.Notification
	err          error
}

func (l *wakingListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	if l.waiting == nil {
		l.db.wakeable.Store(true)
		waiting := make(chan heard, 1)
		l.waiting = waiting
		go func() {
			notification, err := l.Listener.WaitForNotification(ctx)
			waiting <- heard{notification, err}
		}()
	}
	select {
	case got := <-l.waiting:
		l.waiting = nil
		l.db.wakeable.Store(got.err == nil)
		return got.notification, got.err
	case <-l.db.wake:
		return &riverdriver.Notification{Topic: insertTopic, Payload: insertPayload}, nil
	}
}
