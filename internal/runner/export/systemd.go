package export

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
)

const serviceUnit = `[Unit]
Description=Fire the job %s

[Service]
Type=oneshot
EnvironmentFile=%s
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

// resolveForSystemd makes paths absolute. A unit has no working folder and a short PATH, and most likely runs on this machine.
func (o *Options) resolveForSystemd() error {
	for _, text := range []string{o.Program, o.Dir} {
		if strings.HasPrefix(text, "~") {
			return diag.Inputf("systemd does not expand the ~ in %q; give the full path", text)
		}
	}
	if !path.IsAbs(o.Dir) {
		o.Dir = path.Join(filepath.ToSlash(o.Root), o.Dir)
	}
	if o.Program == "" && o.Root != "" {
		o.Program, _ = os.Executable() // without it, the default is rcf
	} else if strings.Contains(o.Program, "/") && !path.IsAbs(o.Program) {
		o.Program = path.Join(o.Dir, o.Program)
	}
	if strings.ContainsAny(o.Program, `"'\`) {
		return diag.Inputf("systemd refuses a program whose path has a quote or a backslash, as %q does; give another with --program", o.Program)
	}
	return nil
}

func writeSystemd(schedules []schedule, o Options) Export {
	// The file is required, or a timer without it would fire into SQLite while the workers use PostgreSQL.
	settings := "/etc/rcf-jobs/" + o.projectLabel(100) + ".env"
	export := Export{Notes: append(skippedTimeNotes("systemd", schedules, o.Now),
		"the services need the file "+settings+"; put RCF_QUEUE_URL=... in it for PostgreSQL, or leave it empty for SQLite")}
	for _, s := range schedules {
		var calendars strings.Builder
		for _, calendar := range s.calendars() {
			calendars.WriteString("OnCalendar=" + calendar + "\n")
		}
		// systemd's own accuracy is a minute, which is more than the usual tolerance.
		accuracy := min(o.Tolerance, time.Second).Milliseconds()
		export.Files = append(export.Files,
			o.file(o.label(s)+".service", fmt.Sprintf(serviceUnit, s.job.Name, settings, execLine(o.fire(s))), s),
			o.file(o.label(s)+".timer", fmt.Sprintf(timerUnit, s.job.Name, &calendars, accuracy, o.CatchUp && !s.job.SkipCatchUp), s),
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
	format := func(f field, values []int) string {
		return f.format(values, "..", func(value int) string { return fmt.Sprintf("%02d", value) })
	}
	event := fmt.Sprintf("*-%s-%s %s:%s:00 %s", format(months, s.Months), format(days, onDays), format(hours, s.Hours), format(minutes, s.Minutes), s.zone)
	if weekdays.isAll(onWeekdays) {
		return event
	}
	// systemd's week ends on Sunday, and a range may not wrap.
	if onWeekdays[0] == 0 {
		onWeekdays = append(slices.Clone(onWeekdays[1:]), 7)
	}
	return weekdays.format(onWeekdays, "..", shortWeekday) + " " + event
}

// execLine quotes a command as systemd.service(5) describes.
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
