package ops

import (
	"strings"
	"testing"
	"time"
)

func TestParseExpiry(t *testing.T) {
	due := time.Date(2026, 3, 8, 7, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m":                    "2026-03-08T08:30:00Z",
		"2026-03-09 09:00+02:00": "2026-03-09T07:00:00Z",
		"2026-03-09t07:00:00.5z": "2026-03-09T07:00:00Z",
		"2026-03-09":             "does not say in which zone; write 2026-03-09T00:00:00Z",
		"2026-02-30T00:00:00Z":   "is not a time",
		"90":                     "is not a duration",
	} {
		expiry, err := parseExpiry(text, due)
		got := expiry.UTC().Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzNext(f *testing.F) {
	f.Add("30 2 * * *", "America/New_York", "2026-03-08")
	f.Add("@yearly", "", "9998-06-01T00:00Z")
	f.Fuzz(func(t *testing.T, expression, zone, from string) {
		slots, _ := Next(expression, zone, from, 3)
		for i, slot := range slots.Times {
			if _, err := slot.MarshalJSON(); err != nil || i > 0 && !slot.After(slots.Times[i-1]) {
				t.Errorf("got %v, %v", slots.Times, err)
			}
		}
	})
}
