// The application: it welcomes one user, and refreshes a cache every minute until Ctrl-C.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rcf/rcf/examples/go/work"
	"github.com/rcf/rcf/jobs"
)

type user struct {
	Name string `json:"name"`
}

func sendWelcomeEmail(_ context.Context, _ *jobs.Attempt, to user) error {
	_, err := fmt.Println("welcome,", to.Name)
	return err
}

func refreshCache(context.Context, *jobs.Attempt) error {
	_, err := fmt.Println("the cache is fresh")
	return err
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	welcome := jobs.Define(jobs.Job{Name: "send-welcome-email"}, sendWelcomeEmail)
	refresh := jobs.Job{Name: "refresh-cache", Handler: refreshCache, Cron: "* * * * *", Timeout: 10 * time.Second}
	client, err := jobs.Open(ctx, work.Config([]jobs.Job{welcome.Job, refresh}, os.Stdout))
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Start(ctx); err != nil {
		return err
	}
	if _, err := client.Enqueue(ctx, welcome.With(user{Name: "Ada"})); err != nil {
		return err
	}

	<-ctx.Done()
	draining, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return client.Stop(draining)
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
