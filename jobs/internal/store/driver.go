package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// Queue is the River queue that all entries go through.
const Queue = "rcf_jobs"

// Wake makes this process's River client fetch now. Left alone, it hears of an insert on SQLite
// only at its next poll, and of a retry that has come due not at all.
func (db *DB) Wake() {
	select {
	case db.wake <- struct{}{}:
	default:
	}
}

// Wakeable reports whether [DB.Wake] will be heard. It is not while River's listener reconnects.
func (db *DB) Wakeable() bool { return db.wakeable.Load() }

// Fetch has River claim up to limit entries, in tx.
type Fetch func(tx *sql.Tx, limit int) ([]*rivertype.JobRow, error)

// Fetcher is called whenever River has room for more entries. It wraps the fetch in a
// transaction, and returns the entries once that has committed.
type Fetcher func(ctx context.Context, room int, fetch Fetch) []*rivertype.JobRow

// Driver returns River's driver for this database, changed so that an entry and its run always
// move in one commit: River fetches through fetcher, and leaves deleting a finished entry to us.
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
	return &wakingListener{Listener: d.db.listening.GetListener(params), db: d.db}
}

type executor struct {
	riverdriver.Executor
	driver *riverDriver
}

func (e executor) JobGetAvailable(ctx context.Context, params *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	entries := e.driver.fetcher(ctx, params.MaxToLock, func(tx *sql.Tx, limit int) ([]*rivertype.JobRow, error) {
		params.MaxToLock = limit
		fetched, err := e.driver.UnwrapExecutor(tx).JobGetAvailable(ctx, params)
		if err != nil {
			return nil, Scrub(err)
		}
		return fetched.Jobs, nil
	})
	return &riverdriver.JobGetAvailableResult{Jobs: entries}, nil
}

// JobSetStateIfRunningMany answers as River's does for entries that have been deleted.
func (executor) JobSetStateIfRunningMany(context.Context, *riverdriver.JobSetStateIfRunningManyParams) ([]*rivertype.JobRow, error) {
	return nil, nil
}

// wakingListener also hears [DB.Wake].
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
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + Queue + `"}`}, nil
	}
}
