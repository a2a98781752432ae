package export

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcf/rcf/jobs"
)

// A schedule is a job's cron in its simplest form: DayOrWeekday is set only if both rules leave out some days.
type schedule struct {
	jobs.CronFields
	job  jobs.Job
	cron *jobs.Cron
	zone string
}

func newSchedule(job jobs.Job) (schedule, error) {
	cron, err := jobs.ParseCron(job.Cron, job.Zone)
	if err != nil {
		return schedule{}, fmt.Errorf("%s: %w", job.Name, err)
	}
	s := schedule{cron.Fields(), job, cron, cmp.Or(job.Zone, "UTC")}
	if s.DayOrWeekday && !s.hasBothDayRules() {
		s.DayOrWeekday, s.Days, s.Weekdays = false, days.all(), weekdays.all()
	}
	return s, nil
}

func (s schedule) hasBothDayRules() bool {
	return !days.isAll(s.Days) && !weekdays.isAll(s.Weekdays)
}

// refuseBothDayRules is for the runners that fire when either rule matches, however it is written.
func refuseBothDayRules(s schedule, _ []schedule) string {
	if s.hasBothDayRules() && !s.DayOrWeekday {
		return "it needs the day and the weekday both to match, and this runner fires when either does; keep one of the two"
	}
	return ""
}

// crontab writes the schedule in five fields. Weekdays are numbered from 0 for Sunday, unless they are named.
func (s schedule) crontab(weekdayName func(int) string) string {
	return strings.Join([]string{
		minutes.withSteps(s.Minutes), hours.withSteps(s.Hours),
		// A step in a day field would change the day rule for some runners.
		days.format(s.Days, "-", strconv.Itoa), months.format(s.Months, "-", strconv.Itoa), weekdays.format(s.Weekdays, "-", weekdayName),
	}, " ")
}

// shortestGap is the fewest minutes between two slots by the wall clock, or more if that is over an hour.
func (s schedule) shortestGap() int {
	gap := 60
	for i := 1; i < len(s.Minutes); i++ {
		gap = min(gap, s.Minutes[i]-s.Minutes[i-1])
	}
	if slices.ContainsFunc(s.Hours, func(hour int) bool { return slices.Contains(s.Hours, (hour+1)%24) }) {
		gap = min(gap, s.Minutes[0]+60-s.Minutes[len(s.Minutes)-1])
	}
	return gap
}

// skippedTimeNotes warns about slots that a clock change skips. A worker fires them just after it; these runners do not.
func skippedTimeNotes(runner string, schedules []schedule, now time.Time) []string {
	var notes []string
	for _, s := range schedules {
		for _, change := s.cron.Next(now).ZoneBounds(); !change.IsZero() && change.Before(now.AddDate(10, 0, 0)); _, change = change.ZoneBounds() {
			if s.cron.Next(change.Add(-time.Second)).Equal(change) && (!slices.Contains(s.Hours, change.Hour()) || !slices.Contains(s.Minutes, change.Minute())) {
				notes = append(notes, fmt.Sprintf("%s: %s does not fire at a time that a clock change skips, as on %s; use UTC or another hour if that slot matters",
					s.job.Name, runner, change.Format(time.DateOnly)))
				break
			}
		}
	}
	return notes
}

// A field is the range of one of cron's five.
type field struct{ first, last int }

var minutes, hours, days, months, weekdays = field{0, 59}, field{0, 23}, field{1, 31}, field{1, 12}, field{0, 6}

func (f field) all() []int { return f.every(1) }

func (f field) every(step int) (values []int) {
	for value := f.first; value <= f.last; value += step {
		values = append(values, value)
	}
	return values
}

func (f field) isAll(values []int) bool { return len(values) == f.last-f.first+1 }

// format lists sorted values, joining three or more in a row with through.
func (f field) format(values []int, through string, name func(int) string) string {
	if f.isAll(values) {
		return "*"
	}
	var parts []string
	for start := 0; start < len(values); start++ {
		end := start
		for end+1 < len(values) && values[end+1] == values[end]+1 {
			end++
		}
		part := name(values[start])
		if end-start >= 2 {
			part, start = part+through+name(values[end]), end
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}

func (f field) withSteps(values []int) string {
	if len(values) > 2 && !f.isAll(values) && slices.Equal(values, f.every(values[1]-values[0])) {
		return "*/" + strconv.Itoa(values[1]-values[0])
	}
	return f.format(values, "-", strconv.Itoa)
}

func shortWeekday(weekday int) string { return time.Weekday(weekday % 7).String()[:3] }
