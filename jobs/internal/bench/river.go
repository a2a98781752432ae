package main

import (
	"context"
	"database/sql"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

// bare is River alone: on its native driver, as durable as the library, and with the library's
// short fetch cooldown in place of its default 100 ms.
type bare[Tx any] struct {
	*river.Client[Tx]
	db      *sql.DB
	table   string
	release func()
}

func openRiver(ctx context.Context, at place, handle func()) (queue, error) {
	if at.schema == "" {
		db, err := sql.Open("sqlite", at.database+"?_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
		if err != nil {
			return nil, err
		}
		db.SetMaxOpenConns(1)
		q := &bare[*sql.Tx]{db: db, table: "river_job", release: func() {}}
		return q, q.open(ctx, riversqlite.New(db), "", handle)
	}
	pool, err := pgxpool.New(ctx, at.database+"?pool_max_conns=8")
	if err != nil {
		return nil, err
	}
	if _, err := pool.Exec(ctx, "CREATE SCHEMA "+at.schema); err != nil {
		return nil, err
	}
	q := &bare[pgx.Tx]{db: stdlib.OpenDBFromPool(pool), table: at.schema + ".river_job", release: pool.Close}
	return q, q.open(ctx, riverpgxv5.New(pool), at.schema, handle)
}

func (b *bare[Tx]) open(ctx context.Context, driver riverdriver.Driver[Tx], schema string, handle func()) error {
	quiet := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Schema: schema, Logger: quiet})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[noop]) error {
		handle()
		return nil
	}))
	b.Client, err = river.NewClient(driver, &river.Config{
		Schema: schema, Logger: quiet, Workers: workers, FetchCooldown: time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: *concurrency}},
	})
	return err
}

func (b *bare[Tx]) enqueue(ctx context.Context, n int) error {
	_, err := b.InsertMany(ctx, slices.Repeat([]river.InsertManyParams{{Args: noop{7}}}, n))
	return err
}

func (b *bare[Tx]) completed(ctx context.Context) (n int, err error) {
	err = b.db.QueryRowContext(ctx, "SELECT count(*) FROM "+b.table+" WHERE state = 'completed'").Scan(&n)
	return n, err
}

func (b *bare[Tx]) Close() error {
	defer b.release()
	return b.db.Close()
}
