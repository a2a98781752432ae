package httpapi

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rcf/rcf/jobs"
)

// A Tally counts what this worker has done. Its zero value is ready, and safe for concurrent use.
type Tally struct {
	mu    sync.Mutex
	byJob map[string]jobTally
}

type jobTally struct {
	completed, retried, failed, late int64
	busy                             time.Duration
}

func (t *Tally) update(job string, change func(*jobTally)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byJob == nil {
		t.byJob = map[string]jobTally{}
	}
	counts := t.byJob[job]
	change(&counts)
	t.byJob[job] = counts
}

// Record counts a line of the run log.
func (t *Tally) Record(event jobs.Event) {
	t.update(event.Job, func(counts *jobTally) {
		counts.busy += event.Duration
		switch {
		case event.Kind == jobs.JobCompleted:
			counts.completed++
		case event.Kind == jobs.JobFailed && event.Code == "":
			counts.retried++
		case event.Kind == jobs.JobFailed:
			counts.failed++
		}
	})
}

// RecordLate counts a cron run that started past the fire tolerance.
func (t *Tally) RecordLate(job string) { t.update(job, func(counts *jobTally) { counts.late++ }) }

// An exposition is a page in Prometheus's text format. Its client library would slow the start of every command.
type exposition struct {
	bytes.Buffer
	name string
}

func (e *exposition) family(name, kind, help string) {
	e.name = "rcf_jobs_" + name
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", e.name, help, kind)
}

// sample adds a value to the latest family. Labels are names and values in turn.
func (e *exposition) sample(value float64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(strings.ToValidUTF8(pair[1], "\ufffd"))
		pairs = append(pairs, pair[0]+`="`+escaped+`"`)
	}
	series := e.name
	if pairs != nil {
		series += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintf(e, "%s %s\n", series, strconv.FormatFloat(value, 'f', -1, 64))
}

// Prometheus keeps the label job for its targets.
const jobLabel = "job_name"

func (a *api) serveMetrics(w http.ResponseWriter, r *http.Request) error {
	counts, countsErr := a.Client.Counts(r.Context())
	statuses, statusesErr := a.Client.Jobs(r.Context())
	health, healthErr := a.Client.Health(r.Context())
	spent, spentErr := a.Client.Spent(r.Context())
	if err := cmp.Or(countsErr, statusesErr, healthErr, spentErr); err != nil {
		return err
	}
	var page exposition
	page.writeRuns(a.Names(), counts)
	page.writeStatus(statuses, health)
	page.family("spent_today", "gauge", "What handlers have reported in this UTC day.")
	for _, workspace := range slices.Sorted(maps.Keys(spent)) {
		page.sample(float64(spent[workspace]), "workspace", workspace)
	}
	page.writeTally(a.Names(), a.tally)
	setHeaders(w, "text/plain; version=0.0.4; charset=utf-8")
	_, _ = page.WriteTo(w) // it fails only if the client has disconnected
	return nil
}

// writeRuns gives every state of every job a sample, since a rule cannot compare one that is absent.
func (e *exposition) writeRuns(names []string, counts []jobs.Count) {
	runs := map[string]map[jobs.State]int64{}
	for _, name := range names {
		runs[name] = map[jobs.State]int64{}
	}
	for _, count := range counts {
		if runs[count.Job] == nil {
			runs[count.Job] = map[jobs.State]int64{}
		}
		runs[count.Job][count.State] += count.Runs
	}
	e.family("runs", "gauge", "Runs in the database.")
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		for _, state := range jobs.States() {
			e.sample(float64(runs[name][state]), jobLabel, name, "state", string(state))
		}
	}
}

func (e *exposition) writeStatus(statuses []jobs.JobStatus, health jobs.Health) {
	oneIf := map[bool]float64{true: 1}
	e.family("paused", "gauge", "Whether the job's schedule is paused.")
	for _, status := range statuses {
		e.sample(oneIf[status.Paused], jobLabel, status.Name)
	}
	e.family("consecutive_failures", "gauge", "Terminal failures since the job's last success.")
	for _, status := range statuses {
		e.sample(float64(status.Failures), jobLabel, status.Name)
	}
	e.family("open_episodes", "gauge", "Jobs that are being alerted about.")
	e.sample(float64(len(health.Episodes)))
	e.family("alarm", "gauge", "Whether a silence alarm is raised.")
	e.sample(oneIf[health.DispatcherSilent], "alarm", "dispatcherSilent")
	e.sample(oneIf[health.ReconcileSilent], "alarm", "reconcileSilent")
}

func (e *exposition) writeTally(names []string, tally *Tally) {
	tally.mu.Lock()
	defer tally.mu.Unlock()
	e.family("outcomes_total", "counter", "The jobCompleted and jobFailed records of this worker.")
	for _, name := range names {
		e.sample(float64(tally.byJob[name].completed), jobLabel, name, "outcome", "completed")
		e.sample(float64(tally.byJob[name].retried), jobLabel, name, "outcome", "retried")
		e.sample(float64(tally.byJob[name].failed), jobLabel, name, "outcome", "failed")
	}
	e.family("busy_seconds_total", "counter", "Time that this worker has spent in handlers.")
	for _, name := range names {
		e.sample(tally.byJob[name].busy.Seconds(), jobLabel, name)
	}
	e.family("late_starts_total", "counter", "Cron runs that this worker started past the fire tolerance.")
	for _, name := range names {
		e.sample(float64(tally.byJob[name].late), jobLabel, name)
	}
}
