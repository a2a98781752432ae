package httpapi

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rcf/rcf/internal/base/diag"
	jobexport "github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

type nothing struct{}

func (a *api) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", a.serveMetrics)
	mux.HandleFunc("GET /v1/health", a.serveHealth)
	mux.HandleFunc("GET /v1/backup", a.serveBackup)

	mux.Handle("GET /v1/jobs", verb(a, func(r *http.Request, _ nothing) (ops.JobList, error) {
		return a.List(r.Context())
	}))
	mux.Handle("POST /v1/jobs/{name}/enqueue", verb(a, func(r *http.Request, order ops.Order) (ops.Receipt, error) {
		return a.Enqueue(r.Context(), r.PathValue("name"), order)
	}))
	mux.Handle("POST /v1/jobs/{name}/fire", verb(a, a.fire))
	for _, prefix := range []string{"POST /v1/jobs/{name}", "POST /v1"} {
		for path, paused := range map[string]bool{"/pause": true, "/resume": false} {
			mux.Handle(prefix+path, verb(a, func(r *http.Request, _ nothing) (ops.Switch, error) {
				return a.SetPaused(r.Context(), r.PathValue("name"), paused)
			}))
		}
	}

	mux.Handle("GET /v1/runs", verb(a, a.runs))
	mux.Handle("GET /v1/runs/{id}", verb(a, onRun(a.Run)))
	mux.Handle("POST /v1/runs/{id}/retry", verb(a, onRun(a.Retry)))
	mux.Handle("POST /v1/runs/{id}/cancel", verb(a, onRun(a.Cancel)))
	mux.Handle("POST /v1/runs/{id}/settle", verb(a, a.settle))

	mux.Handle("POST /v1/reconcile", verb(a, func(r *http.Request, _ nothing) (jobs.Reconciled, error) {
		return a.Client.Reconcile(r.Context())
	}))
	mux.Handle("POST /v1/workspaces/{workspace}/purge", verb(a, a.clear(true)))
	mux.Handle("POST /v1/workspaces/{workspace}/reset", verb(a, a.clear(false)))
	mux.Handle("GET /v1/next", verb(a, next))
	mux.Handle("GET /v1/export/{runner}", verb(a, a.export))
	return withJSONErrors(mux)
}

func onRun(act func(context.Context, string) (ops.Run, error)) func(*http.Request, nothing) (ops.Run, error) {
	return func(r *http.Request, _ nothing) (ops.Run, error) { return act(r.Context(), r.PathValue("id")) }
}

type fireBody struct {
	At string `json:"at"`
}

func (a *api) fire(r *http.Request, body fireBody) (ops.Firing, error) {
	return a.Fire(r.Context(), r.PathValue("name"), body.At)
}

type settleBody struct {
	As string `json:"as"`
}

func (a *api) settle(r *http.Request, body settleBody) (ops.Run, error) {
	return a.Settle(r.Context(), r.PathValue("id"), body.As)
}

type clearBody struct {
	Confirm string `json:"confirm"`
}

func (a *api) clear(purge bool) func(*http.Request, clearBody) (ops.Clearing, error) {
	return func(r *http.Request, body clearBody) (ops.Clearing, error) {
		if body.Confirm != r.PathValue("workspace") {
			return ops.Clearing{}, diag.InputError(`this cannot be undone; repeat the workspace's name in the body, as {"confirm": "NAME"}`)
		}
		return a.Clear(r.Context(), body.Confirm, purge)
	}
}

func (a *api) runs(r *http.Request, _ nothing) (ops.Page, error) {
	q := ops.Query{Limit: ops.DefaultLimit}
	err := readQuery(r, parameters{
		"job": text(&q.Job), "state": text(&q.State), "workspace": text(&q.Workspace), "before": text(&q.Before),
		"allWorkspaces": parsed(&q.AllWorkspaces, strconv.ParseBool), "limit": parsed(&q.Limit, strconv.Atoi),
	})
	if err != nil {
		return ops.Page{}, err
	}
	return a.Runs(r.Context(), q)
}

func next(r *http.Request, _ nothing) (ops.Slots, error) {
	var cron, zone, from string
	count := ops.DefaultSlots
	if err := readQuery(r, parameters{"cron": text(&cron), "tz": text(&zone), "from": text(&from), "n": parsed(&count, strconv.Atoi)}); err != nil {
		return ops.Slots{}, err
	}
	return ops.Next(cron, zone, from, count)
}

func (a *api) export(r *http.Request, _ nothing) (jobexport.Export, error) {
	var options jobexport.Options
	err := readQuery(r, parameters{
		"job": text(new(string)), "image": text(&options.Image), "program": text(&options.Program), "projectDir": text(&options.Dir),
	})
	if err != nil {
		return jobexport.Export{}, err
	}
	return a.Export(r.PathValue("runner"), r.URL.Query()["job"], options)
}

func (a *api) serveHealth(w http.ResponseWriter, r *http.Request) {
	if health, err := a.Health(r.Context()); err != nil {
		a.fail(w, r, err)
	} else {
		respond(w, healthStatus(health.OK), health)
	}
}

// serveBackup sends the copy, so that no request chooses a path on the worker's disk.
func (a *api) serveBackup(w http.ResponseWriter, r *http.Request) {
	dir, err := os.MkdirTemp("", "rcf-backup-")
	copied := filepath.Join(dir, "jobs.db")
	if err == nil {
		defer os.RemoveAll(dir)
		err = a.Client.Backup(r.Context(), copied)
	}
	if err != nil {
		a.fail(w, r, err)
		return
	}
	// Each request makes a new copy, so ranges of two would not fit together.
	r.Header.Del("Range")
	setHeaders(w, "application/vnd.sqlite3")
	http.ServeFile(w, r, copied)
}
