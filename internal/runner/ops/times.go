package ops

import (
	"cmp"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/jobs"
)

func parseDuration(name, text string) (time.Duration, error) {
	duration, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || duration < 0 {
		return 0, diag.Inputf("%s: %.100q is not a duration; write one such as 90s, 15m or 48h", name, text)
	}
	return duration, nil
}

// parseTime reads RFC 3339, in which the seconds may be left out. With a zone, so may the offset or the time of day.
func parseTime(name, text string, zone *time.Location) (time.Time, error) {
	written := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, written); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		t, err := time.ParseInLocation(layout, written, cmp.Or(zone, time.UTC))
		if err == nil && zone == nil {
			return t, diag.Inputf("%s: %q does not say in which zone; write %s, or an offset such as +02:00 in place of the Z", name, text, t.Format(time.RFC3339))
		} else if err == nil {
			return t, nil
		}
	}
	return time.Time{}, diag.Inputf("%s: %.100q is not a time; write one such as 2026-03-08T07:00:00Z", name, text)
}

func parseExpiry(text string, due time.Time) (time.Time, error) {
	if strings.ContainsAny(text, "-:") {
		return parseTime("expires", text, nil)
	}
	life, err := parseDuration("expires", text)
	return due.Add(life), err
}

// Slots are times in the schedule's zone.
type Slots struct {
	Times []time.Time `json:"times"`
}

// Next lists a schedule's first slots after from, which is now if it is empty.
func Next(expression, zone, from string, count int) (Slots, error) {
	const most = 100_000
	if count < 1 || count > most {
		return Slots{}, diag.Inputf("n: %d is out of range; ask for 1 to %d times", count, most)
	}
	cron, err := jobs.ParseCron(expression, zone)
	if err != nil {
		return Slots{}, err
	}
	after := time.Now()
	if from != "" {
		if after, err = parseTime("from", from, cron.Next(after).Location()); err != nil {
			return Slots{}, err
		}
	}
	var slots Slots
	const lastYear = 9999 // of RFC 3339
	for slot := cron.Next(after); len(slots.Times) < count && !slot.IsZero() && slot.Year() <= lastYear; slot = cron.Next(slot) {
		slots.Times = append(slots.Times, slot)
	}
	return slots, nil
}

// DefaultSlots is how many times to list when no number is asked for.
const DefaultSlots = 5
