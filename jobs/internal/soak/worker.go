package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"time"

	"github.com/rcf/rcf/jobs"
)

const (
	workVerb = "work"
	timeout  = 5 * time.Second
	attempts = 4

	steady = "steady" // succeeds
	flaky  = "flaky"  // fails once
	doomed = "doomed" // always fails
	charge = "charge" // succeeds, at most once
)

func configure(database string, handler jobs.Handler) jobs.Config {
	return jobs.Config{
		Database: database, Timeout: timeout, Logger: slog.New(slog.DiscardHandler),
		Retry: jobs.RetryPolicy{MaxAttempts: attempts, BaseDelay: 10 * time.Millisecond},
		Jobs: []jobs.Job{
			{Name: steady, Handler: handler}, {Name: flaky, Handler: handler},
			{Name: doomed, Handler: handler}, {Name: charge, Handler: handler, AtMostOnce: true},
		},
	}
}

// work is a worker's process. It runs until it is killed or its parent exits.
func work(database, ledgerPath string) error {
	ledger, err := os.OpenFile(ledgerPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	ctx := context.Background()
	client, err := jobs.Open(ctx, configure(database, func(_ context.Context, a *jobs.Attempt) error {
		if _, err := fmt.Fprintln(ledger, a.RunID, a.Number, time.Now().UnixMilli()); err != nil {
			return jobs.Permanent("ledger", err)
		}
		time.Sleep(rand.N(40 * time.Millisecond))
		if a.Job == doomed || a.Job == flaky && a.Number == 1 {
			return errors.New("as planned")
		}
		return nil
	}))
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	_, err = io.ReadAll(os.Stdin)
	return errors.Join(err, errors.New("the soak has gone"))
}
