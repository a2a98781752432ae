package main

import (
	"context"
	"crypto/rand"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/rcf/rcf/jobs"
)

const enqueueBatch = 1000

// queue is one side of the comparison.
type queue interface {
	Start(context.Context) error
	Stop(context.Context) error
	Close() error
	enqueue(ctx context.Context, n int) error
	completed(context.Context) (int, error)
}

// place is an SQLite file, or a PostgreSQL URL and a schema. Each side creates its own, as the library does by default.
type place struct{ database, schema string }

func newPlace(ctx context.Context, database string) (at place, remove func()) {
	if database == "sqlite" {
		dir, err := os.MkdirTemp("", "bench-jobs")
		check(err)
		return place{database: filepath.Join(dir, "queue.db")}, func() { check(os.RemoveAll(dir)) }
	}
	at = place{os.Getenv("RCF_TEST_POSTGRES_URL"), "bench_" + strings.ToLower(rand.Text())}
	if at.database == "" {
		log.Fatal("there is no PostgreSQL: run scripts/bench-jobs, or pass -only sqlite")
	}
	conn, err := pgx.Connect(ctx, at.database)
	check(err)
	return at, func() {
		defer conn.Close(ctx)
		_, err := conn.Exec(ctx, "DROP SCHEMA "+at.schema+" CASCADE")
		check(err)
	}
}

// countdown returns a handler, and a channel that closes at its nth call.
func countdown(n int) (handle func(), handled <-chan struct{}) {
	var calls atomic.Int64
	done := make(chan struct{})
	return func() {
		if calls.Add(1) == int64(n) {
			close(done)
		}
	}, done
}

func fill(ctx context.Context, q queue, n int) error {
	for ; n > 0; n -= enqueueBatch {
		if err := q.enqueue(ctx, min(n, enqueueBatch)); err != nil {
			return err
		}
	}
	return nil
}

func drain(ctx context.Context, q queue, handled <-chan struct{}) error {
	if err := q.Start(ctx); err != nil {
		return err
	}
	<-handled
	return q.Stop(ctx)
}

// noop is the input on every side.
type noop struct {
	UserID int `json:"userId"`
}

func (noop) Kind() string { return "noop" }

type library struct{ *jobs.Client }

func openPlain(ctx context.Context, at place, handle func()) (queue, error) {
	return openLibrary(ctx, at, handle, jobs.Config{})
}

func openProtected(ctx context.Context, at place, handle func()) (queue, error) {
	return openLibrary(ctx, at, handle, jobs.Config{
		CatchUp: true, Alerts: &jobs.Alerts{}, Safety: &jobs.Safety{DailySpendCeiling: 1000}, Recovery: &jobs.Recovery{},
	})
}

func openLibrary(ctx context.Context, at place, handle func(), config jobs.Config) (queue, error) {
	job := jobs.Define(jobs.Job{Name: "noop", Spends: true}, func(context.Context, *jobs.Attempt, noop) error {
		handle()
		return nil
	})
	config.Database, config.Schema, config.Concurrency, config.Jobs = at.database, at.schema, *concurrency, []jobs.Job{job.Job}
	config.OnEvent = func(jobs.Event) {}
	client, err := jobs.Open(ctx, config)
	return library{client}, err
}

func (l library) enqueue(ctx context.Context, n int) error {
	_, err := l.EnqueueMany(ctx, slices.Repeat([]jobs.Request{{Job: "noop", Input: noop{7}}}, n))
	return err
}

func (l library) completed(ctx context.Context) (int, error) {
	counts, err := l.Counts(ctx)
	for _, count := range counts {
		if count.State == jobs.Completed {
			return int(count.Runs), nil
		}
	}
	return 0, err
}
