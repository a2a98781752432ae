// Bench runs no-op jobs through the jobs library and through bare River, on each database, and
// exits 1 if the library misses a target. scripts/bench-jobs runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"
)

// The targets are shares of bare River's rate.
const enqueueTarget, workTarget = 0.8, 0.95

var (
	runs        = flag.Int("jobs", 10_000, "jobs in each round")
	rounds      = flag.Int("rounds", 5, "rounds, of which the median counts")
	concurrency = flag.Int("concurrency", 10, "handlers at once, on every side")
	only        = flag.String("only", "", "sqlite or postgres")
	memory      = flag.Bool("memory", true, "also compare memory at 10,000 and 100,000 queued jobs")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx := context.Background()
	if flag.Arg(0) == drainVerb {
		check(drainAndReport(ctx, place{flag.Arg(1), flag.Arg(2)}, flag.Arg(3)))
		return
	}
	met := true
	for _, database := range []string{"sqlite", "postgres"} {
		if *only != "" && *only != database {
			continue
		}
		met = compareRates(ctx, database) && met
		if *memory {
			met = compareMemory(ctx, database) && met
		}
	}
	if !met {
		os.Exit(1)
	}
}

// compareRates has the sides take turns and compares them round by round, so that other load
// on the machine falls on all alike.
func compareRates(ctx context.Context, database string) (met bool) {
	sides := []struct {
		name          string
		open          func(context.Context, place, func()) (queue, error)
		enqueue, work []float64 // jobs a second, by round
	}{
		{name: "bare River", open: openRiver},
		{name: "jobs", open: openPlain},
		{name: "jobs, all four on", open: openProtected},
	}
	for range *rounds {
		for i := range sides {
			side := &sides[i]
			at, remove := newPlace(ctx, database)
			enqueue, work, err := round(ctx, at, side.open)
			remove()
			check(err)
			side.enqueue = append(side.enqueue, float64(*runs)/enqueue.Seconds())
			side.work = append(side.work, float64(*runs)/work.Seconds())
		}
	}
	fmt.Printf("%s: %d jobs, %d at once, median of %d rounds\n", database, *runs, *concurrency, *rounds)
	met = true
	river := sides[0]
	fmt.Printf("  %-18s %6.0f enqueued/s %6.0f worked/s\n", river.name, median(river.enqueue), median(river.work))
	for _, side := range sides[1:] {
		fmt.Printf("  %-18s %6.0f enqueued/s %6.0f worked/s\n", side.name, median(side.enqueue), median(side.work))
		met = compare("enqueue", side.enqueue, river.enqueue, enqueueTarget) && met
		met = compare("work", side.work, river.work, workTarget) && met
	}
	return met
}

func compare(what string, rates, riverRates []float64, target float64) (met bool) {
	ratios := make([]float64, len(rates))
	for i, rate := range rates {
		ratios[i] = rate / riverRates[i]
	}
	met = median(ratios) >= target
	fmt.Printf("    %-8s %.2f of River (%.2f to %.2f), target %.2f: %s\n", what, median(ratios), slices.Min(ratios), slices.Max(ratios), target, verdict(met))
	return met
}

// round times enqueueing, and then the work from the worker's start until every outcome is stored.
func round(ctx context.Context, at place, open func(context.Context, place, func()) (queue, error)) (enqueue, work time.Duration, err error) {
	handle, handled := countdown(*runs)
	q, err := open(ctx, at, handle)
	if err != nil {
		return 0, 0, err
	}
	defer q.Close()
	began := time.Now()
	if err := fill(ctx, q, *runs); err != nil {
		return 0, 0, err
	}
	enqueue = time.Since(began)
	if err := drain(ctx, q, handled); err != nil {
		return 0, 0, err
	}
	work = time.Since(began) - enqueue
	completed, err := q.completed(ctx)
	if err == nil && completed != *runs {
		err = fmt.Errorf("%d of %d jobs are stored as completed", completed, *runs)
	}
	return enqueue, work, err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
