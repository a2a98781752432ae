package export

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const serviceUnit = `[Unit]
Description=Fire the job %s

[Service]
Type=oneshot
EnvironmentFile=-/etc/rcf-jobs.env
ExecStart=%s
`

const timerUnit = `[Unit]
Description=Schedule of the job %s

[Timer]
%sAccuracySec=%dms
Persistent=%t

[Install]
WantedBy=timers.target
`

func writeSystemd(schedules []schedule, o Options) Export {
	export := Export{Notes: append(skippedTimeNotes("systemd", schedules, o.Now), "on PostgreSQL, put RCF_QUEUE_URL=... in /etc/rcf-jobs.env")}
	for _, s := range schedules {
		var calendars strings.Builder
		for _, calendar := range s.calendars() {
			calendars.WriteString("OnCalendar=" + calendar + "\n")
		}
		// systemd's own accuracy is a minute, which is more than the usual tolerance.
		accuracy := min(o.Tolerance, time.Second).Milliseconds()
		export.Files = append(export.Files,
			File{o.label(s) + ".service", fmt.Sprintf(serviceUnit, s.job.Name, execLine(o.fire(s)))},
			File{o.label(s) + ".timer", fmt.Sprintf(timerUnit, s.job.Name, &calendars, accuracy, o.CatchUp && !s.job.SkipCatchUp)},
		)
	}
	return export
}

// calendars are calendar events. In one, the day and the weekday must both match, so "either" takes two.
func (s schedule) calendars() []string {
	if s.DayOrWeekday {
		return []string{s.calendar(s.Days, weekdays.all()), s.calendar(days.all(), s.Weekdays)}
	}
	return []string{s.calendar(s.Days, s.Weekdays)}
}

func (s schedule) calendar(onDays, onWeekdays []int) string {
	spell := func(f field, values []int) string {
		return f.spell(values, "..", func(value int) string { return fmt.Sprintf("%02d", value) })
	}
	event := fmt.Sprintf("*-%s-%s %s:%s:00 %s", spell(months, s.Months), spell(days, onDays), spell(hours, s.Hours), spell(minutes, s.Minutes), s.zone)
	if weekdays.isAll(onWeekdays) {
		return event
	}
	// systemd's week ends on Sunday, and a range may not wrap.
	if onWeekdays[0] == 0 {
		onWeekdays = append(slices.Clone(onWeekdays[1:]), 7)
	}
	return weekdays.spell(onWeekdays, "..", shortWeekday) + " " + event
}

// execLine quotes a command as systemd.service(5) has it.
func execLine(words []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	for i, word := range words {
		words[i] = escape.Replace(word)
		if i > 0 { // the program's own name is not expanded
			words[i] = strings.ReplaceAll(words[i], "$", "$$")
		}
		if strings.ContainsAny(word, ` '"\;`) {
			words[i] = `"` + words[i] + `"`
		}
	}
	return strings.Join(words, " ")
}
