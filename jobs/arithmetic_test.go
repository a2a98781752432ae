package jobs

import (
	"math"
	"testing"
	"time"
)

func TestBackoffDelays(t *testing.T) {
	for _, c := range []struct {
		backoff Backoff
		base    time.Duration
		attempt int
		want    time.Duration
	}{
		{Constant, time.Second, 9, time.Second},
		{Linear, time.Second, 1, time.Second},
		{Linear, time.Second, 900, 15 * time.Minute},
		{Linear, longestWait, math.MaxInt32, longestWait},
		{Exponential, time.Second, 1, time.Second},
		{Exponential, time.Second, 4, 8 * time.Second},
		{Exponential, time.Second, 10, 512 * time.Second},
		{Exponential, time.Second, 11, 10 * time.Minute},
		{Exponential, time.Second, math.MaxInt32, 10 * time.Minute},
	} {
		if got := (RetryPolicy{Backoff: c.backoff, BaseDelay: c.base}).delayAfter(c.attempt); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestMonthsBeforeStaysInItsMonth(t *testing.T) {
	for from, want := range map[string]string{"2027-04-02": "2026-03-02", "2027-03-31": "2026-02-28", "2029-03-30": "2028-02-29"} {
		day, _ := time.Parse(time.DateOnly, from)
		if got := monthsBefore(day, 13).Format(time.DateOnly); got != want {
			t.Errorf("13 months before %s: got %s, want %s", from, got, want)
		}
	}
}
