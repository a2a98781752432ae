package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
)

// Queue is the River queue that all entries go through.
const Queue = "rcf_jobs"

// Wake makes this process's River client fetch now. Left alone, it hears of an insert on SQLite
// only at its next poll, and of a retry that has come due not at all.
func (db *DB) Wake() {
	select {
	case db.driver.wake <- struct{}{}:
	default:
	}
}

// wakingDriver is River's driver with a listener that also hears [DB.Wake].
type wakingDriver struct {
	riverdriver.Driver[*sql.Tx]
	listening riverdriver.Driver[*sql.Tx]
	wake      chan struct{}
}

func newWakingDriver(working, listening riverdriver.Driver[*sql.Tx]) *wakingDriver {
	return &wakingDriver{working, listening, make(chan struct{}, 1)}
}

func (d *wakingDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return &wakingListener{Listener: d.listening.GetListener(params), wake: d.wake}
}

type wakingListener struct {
	riverdriver.Listener
	wake <-chan struct{}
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
		return got.notification, got.err
	case <-l.wake:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + Queue + `"}`}, nil
	}
}
