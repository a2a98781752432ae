package export_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/robfig/cron/v3"
	"go.yaml.in/yaml/v3"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

var (
	start   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	options = export.Options{Project: "Shop", Tolerance: 30 * time.Second, Now: start}
)

const comparedSlots = 40

// schedules are seeded mixes of the spellings on which runners disagree.
func schedules(count int) []string {
	fields := [][]string{
		{"0", "30", "*/15", "5-50/9", "10,20,40", "*/7"},
		{"0", "9-17", "*/6", "1,2,3,23", "*", "12"},
		{"*", "*", "1,15", "*/2", "13", "1-31", "28-31"},
		{"*", "*", "JAN,JUL", "3-5", "*/3"},
		{"*", "*", "0", "7", "5-7", "1-5", "MON,WED", "0-6", "*/2", "0-2", "0,6"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]string, count)
	for i := range all {
		for _, choices := range fields {
			all[i] += choices[random.IntN(len(choices))] + " "
		}
	}
	return all
}

func slots(next func(time.Time) time.Time) []time.Time {
	times := []time.Time{next(start).UTC()}
	for len(times) < comparedSlots {
		times = append(times, next(times[len(times)-1]).UTC())
	}
	return times
}

func requireSlots(t *testing.T, job jobs.Job, exported string, got []time.Time) {
	t.Helper()
	ours, err := jobs.ParseCron(job.Cron, job.Zone)
	testenv.Must(t, err)
	if want := slots(ours.Next); !slices.EqualFunc(got, want, time.Time.Equal) {
		t.Fatalf("%q became %q, which fires at\n%v, not\n%v", job.Cron, exported, got, want)
	}
}

func mustExport(t *testing.T, runner string, options export.Options, definitions ...jobs.Job) export.Export {
	t.Helper()
	exported, err := export.For(runner, definitions, options)
	testenv.Must(t, err)
	return exported
}

type cronJob struct {
	Metadata struct{ Name string }
	Spec     struct {
		Schedule string
		TimeZone string `yaml:"timeZone"`
		Deadline int    `yaml:"startingDeadlineSeconds"`
		Job      struct {
			Spec struct {
				Template struct {
					Spec struct{ Containers []struct{ Command []string } }
				}
			}
		} `yaml:"jobTemplate"`
	}
}

type workflow struct {
	On struct {
		Schedule []struct{ Cron, Timezone string }
	}
	Jobs map[string]struct {
		If    string
		Steps []struct{ Run string }
	}
}

type wrangler struct {
	Triggers struct{ Crons []string }
	Vars     struct {
		Jobs map[string][]string `json:"CRON_JOBS"`
	}
}

func fromYAML[T any](t *testing.T, text string) (value T) {
	t.Helper()
	testenv.Must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

// These three fire when either day rule matches, as robfig/cron does, which is what Kubernetes itself uses.
func TestCrontabsKeepTheirSlots(t *testing.T) {
	readers := map[string]func(*testing.T, string) (crontab, zone string){
		"kubernetes": func(t *testing.T, text string) (string, string) {
			spec := fromYAML[cronJob](t, text).Spec
			return spec.Schedule, spec.TimeZone
		},
		"github": func(t *testing.T, text string) (string, string) {
			trigger := fromYAML[workflow](t, text).On.Schedule[0]
			return trigger.Cron, trigger.Timezone
		},
		"wrangler": func(t *testing.T, text string) (string, string) {
			var config wrangler
			testenv.Must(t, json.Unmarshal([]byte(text), &config))
			crontab := config.Triggers.Crons[0]
			if strings.ContainsAny(strings.Fields(crontab)[4], "01234567") {
				t.Fatalf("%q numbers its weekdays, which Cloudflare counts from 1", crontab)
			}
			return crontab, ""
		},
	}
	for runner, read := range readers {
		t.Run(runner, func(t *testing.T) {
			compared := 0
			for _, expression := range schedules(400) {
				job := jobs.Job{Name: "job", Cron: expression}
				if runner != "wrangler" {
					job.Zone = "Asia/Kolkata"
				}
				exported, err := export.For(runner, []jobs.Job{job}, options)
				if _, refused := errors.AsType[*export.InexpressibleError](err); refused {
					continue
				}
				testenv.Must(t, err)
				crontab, zone := read(t, exported.Files[0].Content)
				theirs, err := cron.ParseStandard("TZ=" + zone + " " + crontab)
				testenv.Must(t, err)
				requireSlots(t, job, crontab, slots(theirs.Next))
				compared++
			}
			if compared < 250 {
				t.Errorf("only %d schedules were not refused", compared)
			}
		})
	}
}

func TestRefusesWhatARunnerCannotKeep(t *testing.T) {
	fine := jobs.Job{Name: "fine", Cron: "0 9 * * *"}
	for _, c := range []struct{ runner, cron, zone, reason string }{
		{"kubernetes", "0 0 */2 * 5", "", "both to match"},
		{"github", "0 0 */2 * 5", "", "both to match"},
		{"wrangler", "0 0 */2 * 5", "", "both to match"},
		{"github", "*/4 * * * *", "", "4 minute(s) apart"},
		{"github", "1,58 0,23 * * *", "", "3 minute(s) apart"},
		{"github", "0 9 * * *", "Asia/Tokyo", "cannot tell it from fine"},
		{"wrangler", "0 9 * * *", "Europe/Paris", "UTC only"},
	} {
		_, err := export.For(c.runner, []jobs.Job{fine, {Name: "odd", Cron: c.cron, Zone: c.zone}}, options)
		refusal, ok := errors.AsType[*export.InexpressibleError](err)
		if !ok || !strings.Contains(refusal.Reasons[0], c.reason) || !slices.Equal(refusal.Others, []string{"fine"}) {
			t.Errorf("%v: got %#v", c, err)
		}
	}
}

func TestNamesAreDistinctDNSLabels(t *testing.T) {
	var definitions []jobs.Job
	for _, name := range []string{"a-b", "a_b", "A.b", "a:b:", strings.Repeat("x", 99) + "1", strings.Repeat("x", 99) + "2"} {
		definitions = append(definitions, jobs.Job{Name: name, Cron: "@daily"})
	}
	label, seen := regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,50}[a-z0-9])?$`), map[string]bool{}
	named := options
	named.Project = "Café: the «shop» of a very long name"
	for manifest := range strings.SplitSeq(mustExport(t, "kubernetes", named, definitions...).Files[0].Content, "---\n") {
		name := fromYAML[cronJob](t, manifest).Metadata.Name
		if !label.MatchString(name) || seen[name] {
			t.Errorf("%q is not a new label", name)
		}
		seen[name] = true
	}
	if len(seen) != len(definitions) {
		t.Errorf("got the CronJobs %v", seen)
	}
}

func TestPathsStayText(t *testing.T) {
	job, odd := jobs.Job{Name: "job", Cron: "@daily"}, options
	odd.Dir = `/srv/it's "$(HOME)" #1: 100%`
	want := []string{"rcf", "-C", odd.Dir, "jobs", "fire", "job"}

	steps := fromYAML[workflow](t, mustExport(t, "github", odd, job).Files[0].Content).Jobs["fire-shop-job"].Steps
	if got, _ := shellquote.Split(steps[len(steps)-1].Run); !slices.Equal(got, want) {
		t.Errorf("GitHub runs %q", got)
	}
	want[2] = `/srv/it's "$$(HOME)" #1: 100%`
	if got := fromYAML[cronJob](t, mustExport(t, "kubernetes", odd, job).Files[0].Content).Spec.Job.Spec.Template.Spec.Containers[0].Command; !slices.Equal(got, want) {
		t.Errorf("Kubernetes runs %q", got)
	}
	if got := mustExport(t, "systemd", odd, job).Files[0].Content; !strings.Contains(got, `-C "/srv/it's \"$$(HOME)\" #1: 100%%" jobs`) {
		t.Errorf("systemd runs %s", got)
	}
	for _, odd.Dir = range []string{"a\nExecStart=b", "${{ secrets.KEY }}"} {
		_, err := export.For("systemd", []jobs.Job{job}, odd)
		if _, refused := errors.AsType[diag.InputError](err); !refused {
			t.Errorf("%q: got %v", odd.Dir, err)
		}
	}
}

func TestJobsThatShareASlotShareATrigger(t *testing.T) {
	definitions := []jobs.Job{{Name: "a", Cron: "0 0 * * 7"}, {Name: "b", Cron: "@weekly"}, {Name: "no-cron"}}
	flow := fromYAML[workflow](t, mustExport(t, "github", options, definitions...).Files[0].Content)
	if len(flow.On.Schedule) != 1 || len(flow.Jobs) != 2 || flow.Jobs["fire-shop-b"].If != fmt.Sprintf("github.event.schedule == '%s'", flow.On.Schedule[0].Cron) {
		t.Errorf("got %+v", flow)
	}
	var config wrangler
	testenv.Must(t, json.Unmarshal([]byte(mustExport(t, "wrangler", options, definitions...).Files[0].Content), &config))
	if len(config.Triggers.Crons) != 1 || !slices.Equal(config.Vars.Jobs["0 0 * * SUN"], []string{"a", "b"}) {
		t.Errorf("got %+v", config)
	}
}

func TestCatchUpCarriesOver(t *testing.T) {
	for _, c := range []struct{ applied, skipped, want bool }{{false, false, false}, {true, false, true}, {true, true, false}} {
		job, with := jobs.Job{Name: "job", Cron: "@daily", SkipCatchUp: c.skipped}, options
		with.CatchUp = c.applied
		persistent := strings.Contains(mustExport(t, "systemd", with, job).Files[1].Content, "Persistent=true")
		deadline := fromYAML[cronJob](t, mustExport(t, "kubernetes", with, job).Files[0].Content).Spec.Deadline
		if persistent != c.want || (deadline == 0) != c.want {
			t.Errorf("%+v: persistent %t, deadline %d", c, persistent, deadline)
		}
	}
}

func TestNotesASlotThatAClockChangeSkips(t *testing.T) {
	for expression, want := range map[string]bool{"30 2 * * *": true, "0 3 * * *": false, "30 * * * *": false} {
		notes := mustExport(t, "kubernetes", options, jobs.Job{Name: "job", Cron: expression, Zone: "America/New_York"}).Notes
		if strings.Contains(notes[0], "2026-03-08") != want {
			t.Errorf("%s: got %q", expression, notes)
		}
	}
}
