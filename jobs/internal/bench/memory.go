package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

const (
	drainVerb = "drain"
	// flat is how much more memory ten times the queue may take.
	flat = 1.25
)

func compareMemory(ctx context.Context, database string) (met bool) {
	small, large := peakMegabytes(ctx, database, 10_000), peakMegabytes(ctx, database, 100_000)
	met = large <= small*flat
	fmt.Printf("  a worker's peak memory: %.0f MB with 10,000 queued, %.0f MB with 100,000: %s\n", small, large, verdict(met))
	return met
}

// peakMegabytes queues n jobs, and has a fresh process work them all.
func peakMegabytes(ctx context.Context, database string, n int) float64 {
	at, remove := newPlace(ctx, database)
	defer remove()
	q, err := openProtected(ctx, at, func() {})
	check(err)
	check(fill(ctx, q, n))
	check(q.Close())

	worker := exec.CommandContext(ctx, os.Args[0], "-concurrency", strconv.Itoa(*concurrency), drainVerb, at.database, at.schema, strconv.Itoa(n))
	worker.Stderr = os.Stderr
	status, err := worker.Output()
	check(err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, err = fmt.Sscan(peak, &kilobytes)
	check(err)
	return kilobytes / 1000
}

// drainAndReport prints Linux's account of the process, since SQLite's memory is outside Go's heap.
func drainAndReport(ctx context.Context, at place, queued string) error {
	n, err := strconv.Atoi(queued)
	if err != nil {
		return err
	}
	handle, handled := countdown(n)
	q, err := openProtected(ctx, at, handle)
	if err != nil {
		return err
	}
	defer q.Close()
	if err := drain(ctx, q, handled); err != nil {
		return err
	}
	status, err := os.ReadFile("/proc/self/status")
	fmt.Print(string(status))
	return err
}
