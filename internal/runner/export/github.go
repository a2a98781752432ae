package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

const workflow = `name: %s
on:
  schedule:
%spermissions:
  contents: read
env:
  RCF_QUEUE_URL: ${{ secrets.RCF_QUEUE_URL }}
  RCF_QUEUE_SCHEMA: ${{ vars.RCF_QUEUE_SCHEMA }}
jobs:
%s`

// A missing secret is an empty string, which would fire into an SQLite file that is deleted with the runner.
const workflowJob = `  fire-%s:
    if: github.event.schedule == '%s'
    runs-on: ubuntu-latest
%s    steps:
      - uses: actions/checkout@v4
      - run: ': "${RCF_QUEUE_URL:?add it to the secrets}"'
      - run: %s
`

func refuseOnGitHub(s schedule, before []schedule) string {
	const shortestInterval = 5
	if gap := s.shortestGap(); gap < shortestInterval {
		return fmt.Sprintf("it has slots %d minute(s) apart, and GitHub's shortest interval is %d; space them out", gap, shortestInterval)
	}
	for _, other := range before {
		if other.crontab(strconv.Itoa) == s.crontab(strconv.Itoa) && other.zone != s.zone {
			return "one workflow cannot tell it from " + other.job.Name + ", which has the same times in another zone; export them separately"
		}
	}
	return refuseBothDayRules(s, before)
}

func writeGitHub(schedules []schedule, o Options) Export {
	notes := []string{
		"GitHub starts scheduled workflows late or not at all under load, and only from the default branch",
		"GitHub turns off a public repository's schedules after 60 days without activity in it",
	}
	container := ""
	if o.Image != "" {
		container = "    container: " + quote(o.Image) + "\n"
	} else {
		notes = append(notes, "add a step that installs rcf, or name an image that has it with --image")
	}
	var triggers, jobs []string
	for _, s := range schedules {
		crontab := s.crontab(strconv.Itoa)
		trigger := "    - cron: " + quote(crontab) + "\n"
		if s.zone != "UTC" {
			trigger += "      timezone: " + quote(s.zone) + "\n"
		}
		if !slices.Contains(triggers, trigger) {
			triggers = append(triggers, trigger)
		}
		jobs = append(jobs, fmt.Sprintf(workflowJob, o.label(s), crontab, container, quote(shellquote.Join(o.fire(s)...))))
		if !months.isAll(s.Months) && !weekdays.isAll(s.Weekdays) {
			notes = append(notes, s.job.Name+": by POSIX's rule, a month and a weekday may start the workflow on more days; those only repeat the latest slot")
		}
	}
	name := o.projectLabel(100) + o.selection(schedules)
	content := fmt.Sprintf(workflow, quote("rcf jobs: "+name), strings.Join(triggers, ""), strings.Join(jobs, ""))
	return Export{Files: []File{o.file("rcf-jobs."+name+".yml", content, schedules...)}, Notes: notes}
}
