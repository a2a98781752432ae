package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/rcf/rcf/jobs"
)

// startExample starts a worker on a new SQLite file.
func startExample(ctx context.Context, config jobs.Config) (client *jobs.Client, stop func()) {
	dir, err := os.MkdirTemp("", "jobs")
	check(err)
	config.Database = filepath.Join(dir, "queue.db")
	client, err = jobs.Open(ctx, config)
	check(err)
	check(client.Start(ctx))
	return client, func() { check(errors.Join(client.Close(), os.RemoveAll(dir))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A typed job fails once, and is retried.
func Example() {
	type User struct{ Name string }
	welcome := jobs.Define(
		jobs.Job{Name: "send-welcome-email", Retry: jobs.RetryPolicy{MaxAttempts: 3, BaseDelay: 10 * time.Millisecond}},
		func(_ context.Context, attempt *jobs.Attempt, user User) error {
			if attempt.Number == 1 {
				return errors.New("the mail server is down")
			}
			fmt.Println("welcome,", user.Name)
			return nil
		})

	ctx := context.Background()
	dir, err := os.MkdirTemp("", "jobs")
	check(err)
	defer os.RemoveAll(dir)
	client, err := jobs.Open(ctx, jobs.Config{
		Database: filepath.Join(dir, "queue.db"), // or a postgres:// URL
		Jobs:     []jobs.Job{welcome.Job},
		OnEvent:  func(event jobs.Event) { fmt.Println(event.Kind, event.Attempts) },
	})
	check(err)
	defer client.Close()
	check(client.Start(ctx))

	_, err = client.Enqueue(ctx, welcome.With(User{Name: "Ada"}))
	check(err)
	check(client.Settle(ctx))
	// Output:
	// jobScheduled 0
	// jobStarted 1
	// jobFailed 1
	// jobStarted 2
	// welcome, Ada
	// jobCompleted 2
}

// A test moves the clock instead of waiting for a schedule.
func ExampleManualClock() {
	ctx := context.Background()
	clock := jobs.NewManualClock(time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC))
	client, stop := startExample(ctx, jobs.Config{Clock: clock, Jobs: []jobs.Job{{
		Name: "digest", Cron: "0 9 * * mon-fri",
		Handler: func(_ context.Context, attempt *jobs.Attempt) error {
			fmt.Println("digest for", attempt.DueAt.Format("Monday 15:04"))
			return nil
		},
	}}})
	defer stop()

	for range 2 {
		clock.Advance(24 * time.Hour)
		check(client.Settle(ctx))
	}
	// Output:
	// digest for Monday 09:00
	// digest for Tuesday 09:00
}

// The order and its job are stored together, or not at all.
func ExampleClient_EnqueueTx() {
	ctx := context.Background()
	ship := jobs.Define(jobs.Job{Name: "ship"}, func(_ context.Context, _ *jobs.Attempt, order int) error {
		fmt.Println("shipping order", order)
		return nil
	})
	client, stop := startExample(ctx, jobs.Config{Jobs: []jobs.Job{ship.Job}})
	defer stop()

	tx, err := client.DB().BeginTx(ctx, nil)
	check(err)
	_, err = tx.ExecContext(ctx, `CREATE TABLE orders (id integer); INSERT INTO orders VALUES (7)`)
	check(err)
	_, err = client.EnqueueTx(ctx, tx, ship.With(7))
	check(err)
	check(tx.Commit())

	check(client.Settle(ctx))
	// Output: shipping order 7
}

// A declined card is not retried, a repeated request charges nothing, and the failure raises an alert.
func ExamplePermanent() {
	ctx := context.Background()
	client, stop := startExample(ctx, jobs.Config{
		Jobs: []jobs.Job{{Name: "charge", Handler: func(context.Context, *jobs.Attempt) error {
			return jobs.Permanent("card_declined", errors.New("the bank said no"))
		}}},
		Alerts: &jobs.Alerts{Threshold: 1, Sink: func(_ context.Context, alert jobs.Alert) error {
			fmt.Println("alert:", alert.Job, alert.Code)
			return nil
		}},
	})
	defer stop()

	for range 2 {
		_, err := client.Enqueue(ctx, jobs.Request{Job: "charge", Key: "order-7"})
		check(err)
	}
	check(client.Settle(ctx))

	dead, err := client.Runs(ctx, jobs.Filter{State: jobs.Failed})
	check(err)
	for _, run := range dead {
		fmt.Println("dead letter:", run.Key, run.Attempts, run.Error)
	}
	// Output:
	// alert: charge card_declined
	// dead letter: order-7 1 the bank said no
}

// New York has no 02:30 on 8 March 2026.
func ExampleParseCron() {
	cron, err := jobs.ParseCron("30 2 * * *", "America/New_York")
	check(err)
	at := time.Date(2026, 3, 7, 0, 0, 0, 0, time.UTC)
	for range 3 {
		at = cron.Next(at)
		fmt.Println(at.Format(time.RFC3339))
	}
	// Output:
	// 2026-03-07T02:30:00-05:00
	// 2026-03-08T03:00:00-04:00
	// 2026-03-09T02:30:00-04:00
}
