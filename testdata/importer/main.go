// This program stands for another module that uses the jobs library. scripts/check-install builds it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/rcf/rcf/jobs"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	greet := jobs.Define(jobs.Job{Name: "greet"}, func(_ context.Context, _ *jobs.Attempt, name string) error {
		_, err := fmt.Println("hello,", name)
		return err
	})
	client, err := jobs.Open(ctx, jobs.Config{Database: "queue.db", Jobs: []jobs.Job{greet.Job}})
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Start(ctx); err != nil {
		return err
	}
	if _, err := client.Enqueue(ctx, greet.With("importer")); err != nil {
		return err
	}
	return client.Settle(ctx)
}
