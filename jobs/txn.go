package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

// batchSize bounds the rows that one statement handles, and so memory and the time that a lock is held.
const batchSize = 1000

// batchBytes ends a batch of new runs early if their inputs are large.
const batchBytes = 2 << 20

// txn is a transaction, with the things to do after it commits.
type txn struct {
	store.Conn
	client *Client
	tx     *sql.Tx
	now    time.Time

	events    []Event
	wakeAfter map[time.Duration]bool // the delays of the entries dispatched
	// logLater, if set, is given the logging to do, so that the writer does not wait for a slow run log.
	logLater func(log func())
}

type beginner func(context.Context) (*sql.Tx, error)

func (c *Client) join(tx *sql.Tx, now time.Time) *txn {
	return &txn{Conn: c.db.In(tx), client: c, tx: tx, now: now, wakeAfter: map[time.Duration]bool{}}
}

// write runs do in a transaction, again if that lost a deadlock, and then logs its events.
func (c *Client) write(ctx context.Context, do func(*txn) error) error {
	return c.writeIn(ctx, c.db.Begin, do)
}

// writeBatch is write for a transaction that adds or moves a batch of runs.
func (c *Client) writeBatch(ctx context.Context, do func(*txn) error) error {
	return c.writeIn(ctx, c.db.BeginWork, do)
}

func (c *Client) writeIn(ctx context.Context, begin beginner, do func(*txn) error) error {
	for try := 1; ; try++ {
		err := c.writeOnce(ctx, begin, do)
		if err != nil {
			c.db.RecheckPartitions()
		}
		if try == 5 || !store.Deadlocked(err) {
			return err
		}
	}
}

func (c *Client) writeOnce(ctx context.Context, begin beginner, do func(*txn) error) error {
	now := c.config.Clock.Now()
	if err := c.db.Partition(ctx, now); err != nil {
		return err
	}
	tx, err := begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to undo
	t := c.join(tx, now)
	if err := do(t); err != nil {
		return err
	}
	if err := t.commit(); err != nil {
		return err
	}
	for delay := range t.wakeAfter {
		switch {
		case delay == 0:
			c.db.Wake()
		case delay < 10*pollInterval:
			// SQLite rounds the entry's time to a millisecond.
			time.AfterFunc(delay+time.Millisecond, c.db.Wake)
		}
	}
	return nil
}

// commit logs the events only after the database's locks are released.
func (t *txn) commit() error {
	emit := func([]Event) {}
	if len(t.events) > 0 && t.client.config.OnEvent != nil {
		emit = t.client.takeTurn()
	}
	if err := cmp.Or(store.Scrub(t.tx.Commit()), t.client.db.CheckFile()); err != nil {
		go emit(nil)
		return err
	}
	if t.logLater != nil {
		t.logLater(func() { emit(t.events) })
	} else {
		emit(t.events)
	}
	return nil
}

// exec runs one statement in a transaction of its own.
func (c *Client) exec(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	err = c.write(ctx, func(t *txn) error {
		changed, err = t.Exec(ctx, statement, args...)
		return err
	})
	return changed, err
}
