package worker

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
)

// A state is .worker in a script's expressions.
type state struct {
	Stack     string            `json:"stack"`
	TimeZone  string            `json:"timeZone,omitzero"`
	Advice    map[string]string `json:"advice"`
	Jobs      []judgedJob       `json:"jobs"`
	Schedules []judgedSchedule  `json:"schedules"`
	Commands  []judgedCommand   `json:"commands"`
}

type judgedJob struct {
	job
	// obstacle keeps every drill from reaching the job.
	obstacle
	Runs map[string]observation `json:"runs"`
}

type judgedSchedule struct {
	schedule
	// JobIsListed is set if a worker has the job, and JobUntaken says why none would take it.
	JobIsListed bool   `json:"jobIsListed"`
	JobUntaken  string `json:"jobUntaken,omitzero"`
	ZoneIsHosts bool   `json:"zoneIsHosts"`
	ZoneMatches bool   `json:"zoneMatches"`
}

type judgedCommand struct {
	Name     string    `json:"name"`
	Shutdown *shutdown `json:"shutdown,omitzero"`
}

// describe merges what is known of each command. A job that two commands take is judged under both.
func (a *app) describe(surveys []survey, found []findings) (state, error) {
	merged := state{Stack: a.kit.Name, TimeZone: a.TimeZone, Advice: a.kit.Advice}
	listed := map[string][]judgedJob{}
	schedules, hasScheduler, workers := slices.Clone(a.produced), false, 0
	for i, s := range surveys {
		merged.Commands = append(merged.Commands, judgedCommand{a.commands[i].line, found[i].shutdown})
		schedules, hasScheduler = append(schedules, s.schedules...), hasScheduler || s.isScheduler
		workers += min(1, len(s.jobs))
		for _, j := range s.jobs {
			inTheWay := s.reach[j.Name].obstacle
			j.Group, inTheWay.Unjudged = "", cmp.Or(j.Hidden["all"], j.Untaken, inTheWay.Unjudged)
			listed[j.Name] = append(listed[j.Name], judgedJob{j, inTheWay, found[i].runs[j.Name]})
		}
	}
	// What one worker has not loaded, another may have.
	maps.DeleteFunc(listed, func(_ string, jobs []judgedJob) bool { return jobs[0].Placeholder && len(jobs) < workers })
	names := slices.Sorted(maps.Keys(listed))
	for _, name := range names {
		taken := slices.DeleteFunc(slices.Clone(listed[name]), func(j judgedJob) bool { return j.Untaken != "" })
		if len(taken) == 0 {
			taken = listed[name][:1]
		}
		listed[name] = slices.CompactFunc(taken, func(a, b judgedJob) bool { return reflect.DeepEqual(a, b) })
		merged.Jobs = append(merged.Jobs, listed[name]...)
	}
	for _, s := range schedules {
		judged := judgedSchedule{schedule: s, ZoneIsHosts: s.Zone == hostZone, ZoneMatches: sameZone(s.Zone, a.TimeZone)}
		if jobs := listed[s.Job]; jobs != nil {
			judged.JobIsListed, judged.JobUntaken = true, jobs[0].Untaken
			judged.Fault, judged.Hidden = cmp.Or(s.Fault, jobs[0].Fault, jobs[0].Unhandled), cmp.Or(s.Hidden, jobs[0].Hidden["name"])
		}
		if s.Queue != "" {
			judged.JobUntaken = "it sends to the queue " + s.Queue + ", which no worker command takes"
			if slices.ContainsFunc(surveys, func(each survey) bool { return slices.Contains(each.queues, s.Queue) }) {
				judged.JobUntaken = ""
			}
		}
		isKnown := slices.ContainsFunc(merged.Schedules, func(other judgedSchedule) bool {
			return other.Name == s.Name && other.Job == s.Job && other.Zone == s.Zone && other.Fault == judged.Fault
		})
		if !isKnown && (!s.Placeholder || !hasScheduler) {
			merged.Schedules = append(merged.Schedules, judged)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.declared)) {
		if listed[name] == nil {
			return merged, badSetting("worker.jobs", fmt.Errorf("no worker has the job %q; %s", name, diag.Suggest(name, names, "they have "+strings.Join(names, ", "))))
		}
	}
	return merged, nil
}

// sameZone reports whether two zones agree all through the coming year, as UTC and Etc/UTC do.
func sameZone(a, b string) bool {
	first, errFirst := time.LoadLocation(a)
	second, errSecond := time.LoadLocation(b)
	if errFirst != nil || errSecond != nil || a == "" || b == "" {
		return a == b
	}
	for day, now := 0, time.Now(); day < 366; day++ {
		at := now.AddDate(0, 0, day)
		if at.In(first).Format("-0700") != at.In(second).Format("-0700") {
			return false
		}
	}
	return true
}
