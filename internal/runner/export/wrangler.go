package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

func refuseOnCloudflare(s schedule, before []schedule) string {
	if !slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Etc/GMT"}, s.zone) {
		return "Cron Triggers run in UTC only, and its zone is " + s.zone + "; write the schedule in UTC"
	}
	return refuseBothDayRules(s, before)
}

func writeWrangler(schedules []schedule, o Options) Export {
	var crons []string
	var jobsByCron jsondoc.Object
	names := map[string][]string{}
	for _, s := range schedules {
		// Cloudflare counts weekdays from 1 for Sunday. Names mean the same everywhere.
		crontab := s.crontab(func(weekday int) string { return strings.ToUpper(shortWeekday(weekday)) })
		if names[crontab] == nil {
			crons = append(crons, crontab)
		}
		names[crontab] = append(names[crontab], s.job.Name)
		jobsByCron.Set(crontab, names[crontab])
	}
	var config struct {
		Triggers struct {
			Crons []string `json:"crons"`
		} `json:"triggers"`
		Vars struct {
			Jobs jsondoc.Object `json:"CRON_JOBS"`
		} `json:"vars"`
	}
	config.Triggers.Crons, config.Vars.Jobs = crons, jobsByCron
	notes := []string{"merge this into wrangler.json; in scheduled(), env.CRON_JOBS[controller.cron] names the jobs to enqueue"}
	const freeTriggers, paidTriggers = 5, 250
	if len(crons) > freeTriggers {
		notes = append(notes, fmt.Sprintf("these are %d triggers; an account has %d on the free plan and %d on a paid one", len(crons), freeTriggers, paidTriggers))
	}
	return Export{Files: []File{{"wrangler.triggers" + o.selection(schedules) + ".json", string(jsondoc.Format(config))}}, Notes: notes}
}
