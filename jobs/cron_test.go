package jobs

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"
)

const minuteLayout = "2006-01-02T15:04"

func mustCron(t *testing.T, expr, zone string) *Cron {
	t.Helper()
	c, err := ParseCron(expr, zone)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCronSlots(t *testing.T) {
	const newYork = "America/New_York"
	for _, c := range []struct{ name, expr, zone, after, want string }{ // times are UTC
		{"a time in the gap fires after it", "30 2 * * *", newYork, "2026-03-07T00:00", "2026-03-07T07:30 2026-03-08T07:00 2026-03-09T06:30"},
		{"two times in the gap fire once", "15,45 2 * * *", newYork, "2026-03-08T00:00", "2026-03-08T07:00 2026-03-09T06:15"},
		{"a repeated time fires once", "30 1 * * *", newYork, "2026-11-01T00:00", "2026-11-01T05:30 2026-11-02T06:30"},
		{"also when asked within the repeat", "30 1 * * *", newYork, "2026-11-01T06:10", "2026-11-02T06:30"},
		{"a starred hour runs in both", "30 * * * *", newYork, "2026-11-01T05:00", "2026-11-01T05:30 2026-11-01T06:30 2026-11-01T07:30"},
		{"a starred minute skips the gap", "*/30 2 * * *", newYork, "2026-03-08T00:00", "2026-03-09T06:00"},
		{"a half-hour gap", "15 2 * * *", "Australia/Lord_Howe", "2026-10-03T00:00", "2026-10-03T15:30 2026-10-04T15:15"},
		{"a gap at midnight", "@daily", "America/Santiago", "2026-09-05T12:00", "2026-09-06T04:00 2026-09-07T03:00"},
		{"a skipped day is not made up", "0 12 * * *", "Pacific/Apia", "2011-12-29T12:00", "2011-12-29T22:00 2011-12-30T22:00"},
		{"day or weekday", "0 0 1,15 * 5", "", "2025-12-31T12:00",
			"2026-01-01T00:00 2026-01-02T00:00 2026-01-09T00:00 2026-01-15T00:00 2026-01-16T00:00 2026-01-23T00:00 2026-01-30T00:00 2026-02-01T00:00"},
		{"a starred day and weekday", "0 0 */2 * 5", "", "2026-01-01T00:00", "2026-01-09T00:00 2026-01-23T00:00"},
		{"the month always counts", "0 0 30 2 mon", "", "2026-01-01T00:00", "2026-02-02T00:00"},
		{"7 is Sunday", "0 0 * * 7", "", "2026-01-01T00:00", "2026-01-04T00:00 2026-01-11T00:00"},
		{"a range up to 7", "0 0 * * 5-7", "", "2026-01-01T00:00", "2026-01-02T00:00 2026-01-03T00:00 2026-01-04T00:00 2026-01-09T00:00"},
		{"names and spacing", " 0\t9  * Jan,FEB mon-tue ", "", "2026-02-23T10:00", "2026-02-24T09:00 2027-01-04T09:00"},
		{"a step past the range", "*/60 * * * *", "", "2026-01-01T00:00", "2026-01-01T01:00 2026-01-01T02:00"},
		{"leap day", "0 0 29 2 *", "", "2096-03-01T00:00", "2104-02-29T00:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cron, want := mustCron(t, c.expr, c.zone), strings.Fields(c.want)
			at, _ := time.Parse(minuteLayout, c.after)
			var got []string
			for range want {
				at = cron.Next(at)
				got = append(got, at.UTC().Format(minuteLayout))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCronFieldValues(t *testing.T) {
	for text, want := range map[string][]int{
		"sat-tue/3": {2, 6}, "5-1/2": {0, 5}, "6-2/2": {1, 6}, "7-1/2": {0}, "fri-sun": {0, 5, 6}, "7-0": {0}, "0-7/7": {0},
		"1-5/10": {1}, "3-3/2": {3}, "*/9": {0}, "4/2": {4, 6}, "01,MON-Wed/02": {1, 3}, "*/3,1": {0, 1, 3, 6},
	} {
		if got := mustCron(t, "0 0 * * "+text, "").Fields().Weekdays; !slices.Equal(got, want) {
			t.Errorf("weekdays %s: got %v, want %v", text, got, want)
		}
	}
	want := CronFields{Minutes: []int{10}, Hours: []int{0, 2, 22}, Days: []int{1, 30}, Months: []int{1, 11}, Weekdays: []int{0}}
	want.DayOrWeekday = true
	if diff := cmp.Diff(want, mustCron(t, "10-20/30 22-2/2 30-2/2 nov-feb/2 7", "").Fields()); diff != "" {
		t.Error(diff)
	}
}

func TestCronRefusals(t *testing.T) {
	for expr, want := range map[string]string{
		"0 0 * * 8": "bad weekday", "0 0 30 2 *": "never fires", "0 0 31 4,6 *": "never fires",
		"": "five fields", "* * * *": "five fields", "* * * * * *": "five fields", "@reboot": "use @hourly", "@every 1m": "use @hourly",
		"60 * * * *": "bad minute", "*/0 * * * *": "bad minute", "1,,2 * * * *": "bad minute", "H * * * *": "bad minute", "-1 * * * *": "bad minute",
		"0 24 * * *": "bad hour", "0 0 0 * *": "bad day", "0 0 L * *": "bad day", "0 0 ? * *": "bad day", "0 0 * 13 *": "bad month",
		"0 0 * * 5#3": "bad weekday", "TZ=UTC * * * *": "bad minute", strings.Repeat("1,", 600) + "1 * * * *": "longer than",
	} {
		if _, err := ParseCron(expr, ""); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", expr, err, want)
		}
	}
	for _, zone := range []string{"Mars/Olympus", "Local", "../etc/passwd"} {
		if _, err := ParseCron("@daily", zone); !errors.Is(err, ErrInvalid) {
			t.Errorf("the zone %s: got %v", zone, err)
		}
	}
}

func (f CronFields) match(wall time.Time) bool {
	day, weekday := slices.Contains(f.Days, wall.Day()), slices.Contains(f.Weekdays, int(wall.Weekday()))
	return slices.Contains(f.Minutes, wall.Minute()) && slices.Contains(f.Hours, wall.Hour()) && slices.Contains(f.Months, int(wall.Month())) &&
		(day && weekday || f.DayOrWeekday && (day || weekday))
}

// daemonSlots wakes every minute, as a cron daemon does.
func daemonSlots(c *Cron, from, until time.Time) (slots []time.Time) {
	wallAt := func(t time.Time) time.Time { return t.UTC().Add(zoneOffset(t.In(c.zone))) }
	fields, seen := c.Fields(), wallAt(from)
	for now := from.Add(time.Minute); !now.After(until); now = now.Add(time.Minute) {
		fires := !c.fixed && fields.match(wallAt(now))
		for c.fixed && seen.Before(wallAt(now)) {
			seen = seen.Add(time.Minute)
			fires = fires || fields.match(seen)
		}
		if fires {
			slots = append(slots, now)
		}
	}
	return slots
}

func TestCronAgreesWithADaemonAcrossClockChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices string) string { all := strings.Fields(choices); return all[random.IntN(len(all))] }
	for range 200 {
		expr := pick("0 30 15,45 */20 0-59/7") + " " + pick("* 0 1 2 3 23 0-3 */2") + " " + pick("* * */2 1-10") + " * " + pick("* * 0 6-7 1-5")
		zone := pick("America/New_York Europe/London Australia/Lord_Howe America/Santiago America/Havana")
		c := mustCron(t, expr, zone)
		_, change := time.Date(2026, time.Month(1+random.IntN(12)), 15, 0, 0, 0, 0, c.zone).ZoneBounds()
		from, until := change.Add(-26*time.Hour), change.Add(26*time.Hour)
		want := daemonSlots(c, from, until)
		var got []time.Time
		var last time.Time
		for at := c.Next(from); !at.After(until); at = c.Next(at) {
			got, last = append(got, at), at
		}
		if diff := cmp.Diff(want, got); diff != "" || !c.lastSlot(from, until).Equal(last) {
			t.Fatalf("%q in %s around %v: last slot %v\n%s", expr, zone, change, c.lastSlot(from, until), diff)
		}
	}
}

func FuzzParseCron(f *testing.F) {
	for _, expr := range []string{"* * * * *", "30 2 1,15 jan-jun/2 5-7", "@weekly", "*/90 0 29 2 */7", "0 0 30 2 *"} {
		f.Add(expr, uint32(1772953200))
	}
	f.Fuzz(func(t *testing.T, expr string, seconds uint32) {
		c, err := ParseCron(expr, "")
		if err != nil {
			if !errors.Is(err, ErrInvalid) {
				t.Fatalf("the refusal %v is no ErrInvalid", err)
			}
			return
		}
		after := time.Unix(int64(seconds), 0)
		if next := c.Next(after); !next.After(after) || !c.Fields().match(next) || !c.lastSlot(after, next).Equal(next) {
			t.Fatalf("after %v came %v, for %+v", after, next, c.Fields())
		}
		if next := mustCron(t, expr, "America/New_York").Next(after); !next.IsZero() && !next.After(after) {
			t.Fatalf("in New York, after %v came %v", after, next)
		}
	})
}
