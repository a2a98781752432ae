package jobs

import (
	"slices"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const (
	// cronSearchYears reaches the rarest slot: 29 February on a given weekday.
	cronSearchYears = 50
	// Vixie cron treats a clock change this large as a correction, and just follows it.
	cronLongestShift = 3 * time.Hour
	longestCron      = 1000
)

// Cron is a parsed schedule.
type Cron struct {
	// wall matches wall-clock readings, handed to it as UTC. Zones are handled here, because
	// the library repeats a fixed time when clocks go back.
	wall *cron.SpecSchedule
	zone *time.Location
	// fixed is set if neither the minute nor the hour starts with *. Vixie cron treats those differently at a clock change.
	fixed bool
}

// CronFields are the values that a schedule matches, each in rising order.
type CronFields struct {
	Minutes, Hours, Days, Months []int
	// Weekdays counts from Sunday as 0.
	Weekdays []int
	// DayOrWeekday says that a date needs to match only one of Days and Weekdays, not both.
	DayOrWeekday bool
}

// ParseCron reads the five fields of Vixie cron (minute, hour, day, month, weekday), or a name
// such as @daily, in an IANA time zone. An empty zone is UTC.
//
// Sunday is 0 or 7. If neither day nor weekday starts with *, a date may match either.
// When clocks go forward, a fixed time in the gap fires just after it; when they go back, it
// fires only the first time. A schedule whose minute or hour starts with * follows the new clock.
// A schedule that can never fire is refused.
//
// A program for machines that may have no zone database should import time/tzdata.
func ParseCron(expr, zone string) (*Cron, error) {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return nil, invalidf("the time zone %q is unknown; use an IANA name such as Europe/Paris", zone)
	}
	if len(expr) > longestCron {
		return nil, invalidf("the cron expression is longer than %d bytes", longestCron)
	}
	fields := strings.Fields(expandCronName(expr))
	if len(fields) > 0 && fields[0][0] == '@' {
		return nil, invalidf("the cron expression %q is not supported: use @hourly, @daily, @weekly, @monthly, @yearly or five fields", expr)
	}
	if len(fields) != 5 {
		return nil, invalidf("the cron expression %q must have five fields: minute, hour, day, month and weekday", expr)
	}
	var sets [5]uint64
	for i, field := range fields {
		if sets[i], err = cronFields[i].parse(field); err != nil {
			return nil, invalidf("the cron expression %q has %w", expr, err)
		}
	}
	starred := func(i int) bool { return fields[i][0] == '*' }
	c := &Cron{zone: location, fixed: !starred(0) && !starred(1), wall: &cron.SpecSchedule{
		Second: 1, Minute: sets[0], Hour: sets[1], Dom: sets[2], Month: sets[3], Dow: sets[4],
		DowOrDom: !starred(2) && !starred(4), Location: time.UTC, MaxSearchYears: cronSearchYears,
	}}
	if c.Next(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, invalidf("the cron expression %q never fires: no date has that day and month", expr)
	}
	return c, nil
}

func expandCronName(expr string) string {
	switch strings.TrimSpace(expr) {
	case "@yearly", "@annually":
		return "0 0 1 1 *"
	case "@monthly":
		return "0 0 1 * *"
	case "@weekly":
		return "0 0 * * 0"
	case "@daily", "@midnight":
		return "0 0 * * *"
	case "@hourly":
		return "0 * * * *"
	}
	return expr
}

// A cronField is the range of one of the five fields.
type cronField struct {
	name      string
	low, high int
	// cycle is how many different values it has. The weekday's 7 is another name for 0.
	cycle int
	names string
}

var cronFields = [5]cronField{
	{"minute", 0, 59, 60, ""}, {"hour", 0, 23, 24, ""}, {"day", 1, 31, 31, ""},
	{"month", 1, 12, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
	{"weekday", 0, 7, 7, "sun mon tue wed thu fri sat"},
}

// parse returns a field's values as bits. The library's parser is not used, because it refuses
// steps that Vixie accepts, and counts Sunday twice in a range that wraps.
func (f cronField) parse(text string) (set uint64, err error) {
	for term := range strings.SplitSeq(text, ",") {
		first, last, step := f.parseTerm(term)
		if min(first, last) < f.low || step < 1 {
			return 0, invalidf("a bad %s, %q: use *, values from %d to %d, ranges, lists and /steps", f.name, text, f.low, f.high)
		}
		if last < first {
			last += f.cycle
		}
		for value := first; value <= last; value += step {
			set |= 1 << (f.low + (value-f.low)%f.cycle)
		}
	}
	return set, nil
}

// parseTerm returns -1 for a part that is not valid.
func (f cronField) parseTerm(term string) (first, last, step int) {
	span, stepText, hasStep := strings.Cut(term, "/")
	if step = 1; hasStep {
		step = cronNumber(stepText)
	}
	switch from, to, isRange := strings.Cut(span, "-"); {
	case span == "*":
		return f.low, f.high, step
	case isRange:
		return f.value(from), f.value(to), step
	case hasStep:
		return f.value(from), f.high, step
	}
	return f.value(span), f.value(span), step
}

func (f cronField) value(text string) int {
	if i := slices.Index(strings.Fields(f.names), strings.ToLower(text)); i >= 0 {
		return f.low + i
	}
	if n := cronNumber(text); n <= f.high {
		return n
	}
	return -1
}

func cronNumber(text string) int {
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return -1
	}
	return int(n)
}

// Next returns the first slot after the given time, in the schedule's zone,
// or the zero time if there is none in fifty years.
func (c *Cron) Next(after time.Time) time.Time {
	horizon := after.AddDate(cronSearchYears, 0, 0)
	// Between two clock changes, wall time is real time plus one offset.
	for at := after.In(c.zone); at.Before(horizon); {
		start, end := at.ZoneBounds()
		if !end.IsZero() && !end.After(at) {
			// Past its tables, package time ends a leap year's last zone period a day early.
			end = at.Add(time.Hour)
		}
		offset := zoneOffset(at)
		if repeated := c.shiftAt(start); repeated < 0 {
			after = latest(after, start.Add(-repeated-time.Nanosecond))
		}
		wall := c.wall.Next(after.UTC().Add(offset))
		if wall.IsZero() {
			break
		}
		slot := wall.Add(-offset).In(c.zone)
		if end.IsZero() || slot.Before(end) {
			return slot
		}
		if skipped := c.shiftAt(end); slot.Before(end.Add(skipped)) {
			return end
		}
		at, after = end, end.Add(-time.Nanosecond)
	}
	return time.Time{}
}

// shiftAt returns how far clocks jump at t, if this schedule adjusts for that jump.
func (c *Cron) shiftAt(t time.Time) time.Duration {
	shift := zoneOffset(t) - zoneOffset(t.Add(-time.Second))
	if !c.fixed || shift.Abs() >= cronLongestShift {
		return 0
	}
	return shift
}

func zoneOffset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// lastSlot returns the newest slot after one time and not after another, or the zero time.
// It bisects, so that a year of missed minutes costs a few dozen steps.
func (c *Cron) lastSlot(after, until time.Time) (slot time.Time) {
	for upper, from := until, after; ; from = slot.Add(upper.Sub(slot) / 2) {
		next := c.Next(from)
		switch {
		case !next.IsZero() && !next.After(until):
			slot = next
		case slot.IsZero() || from.Sub(slot) < time.Second:
			return slot
		default:
			upper = from
		}
	}
}

// Fields returns what the schedule matches, for translating it to another runner's syntax.
func (c *Cron) Fields() CronFields {
	values := func(set uint64) (all []int) {
		for value := range 60 {
			if set&(1<<value) != 0 {
				all = append(all, value)
			}
		}
		return all
	}
	w := c.wall
	return CronFields{values(w.Minute), values(w.Hour), values(w.Dom), values(w.Month), values(w.Dow), w.DowOrDom}
}
