package httpapi

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/jobs"
)

type nothing struct{}

func (a *api) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", a.route(requestTimeout, a.serveMetrics))
	mux.Handle("GET /v1/health", a.route(healthTimeout, a.serveHealth))
	mux.Handle("GET /v1/backup", a.route(longTimeout, a.serveBackup))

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

	mux.Handle("GET /v1/runs", a.queryRoute(longTimeout, a.serveRuns))
	mux.Handle("GET /v1/runs/{id}", verb(a, onRun(a.Run)))
	mux.Handle("POST /v1/runs/{id}/retry", verb(a, onRun(a.Retry)))
	mux.Handle("POST /v1/runs/{id}/cancel", verb(a, onRun(a.Cancel)))
	mux.Handle("POST /v1/runs/{id}/settle", verb(a, a.settle))

	mux.Handle("POST /v1/reconcile", verbWithin(a, longTimeout, func(r *http.Request, _ nothing) (jobs.Reconciled, error) {
		return a.Client.Reconcile(r.Context())
	}))
	mux.Handle("POST /v1/workspaces/{workspace}/purge", verbWithin(a, longTimeout, a.clear(true)))
	mux.Handle("POST /v1/workspaces/{workspace}/reset", verbWithin(a, longTimeout, a.clear(false)))
	mux.Handle("GET /v1/next", a.queryRoute(requestTimeout, serveNext))
	mux.Handle("GET /v1/export/{runner}", a.queryRoute(requestTimeout, a.serveExport))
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

func (a *api) serveRuns(w http.ResponseWriter, r *http.Request) error {
	q := ops.Query{Limit: ops.DefaultLimit}
	err := readQuery(r, parameters{
		"job": text(&q.Job), "state": text(&q.State), "workspace": text(&q.Workspace), "before": text(&q.Before),
		"allWorkspaces": parsed(&q.AllWorkspaces, strconv.ParseBool), "limit": parsed(&q.Limit, strconv.Atoi),
	})
	if err != nil {
		return err
	}
	setHeaders(w, "application/json")
	list := ops.NewRunList(w)
	if err = a.WriteRuns(r.Context(), q, list); err != nil && list.Started {
		panic(http.ErrAbortHandler) // the status has been sent, so only a broken response can show the failure
	}
	return err
}

func serveNext(w http.ResponseWriter, r *http.Request) error {
	var cron, zone, from string
	count := ops.DefaultSlots
	if err := readQuery(r, parameters{"cron": text(&cron), "tz": text(&zone), "from": text(&from), "n": parsed(&count, strconv.Atoi)}); err != nil {
		return err
	}
	slots, err := ops.Next(cron, zone, from, count)
	return respondUnless(err, w, slots)
}

func (a *api) serveExport(w http.ResponseWriter, r *http.Request) error {
	var options export.Options
	err := readQuery(r, parameters{
		"job": repeated, "image": text(&options.Image), "program": text(&options.Program), "projectDir": text(&options.Dir),
	})
	if err != nil {
		return err
	}
	exported, err := a.Export(r.PathValue("runner"), r.URL.Query()["job"], options)
	return respondUnless(err, w, exported)
}

func (a *api) serveHealth(w http.ResponseWriter, r *http.Request) error {
	health, err := a.Health(r.Context())
	if err == nil {
		respond(w, healthStatus(health.OK), health)
	}
	return err
}

// serveBackup sends the copy in the response, so that a request cannot choose a path on the worker's disk.
func (a *api) serveBackup(w http.ResponseWriter, r *http.Request) error {
	dir, err := os.MkdirTemp("", "rcf-backup-")
	copied := filepath.Join(dir, "jobs.db")
	if err == nil {
		defer os.RemoveAll(dir)
		err = a.Client.Backup(r.Context(), copied)
	}
	if err != nil {
		return err
	}
	// Each request makes a new copy, so ranges of two would not fit together.
	r.Header.Del("Range")
	setHeaders(w, "application/vnd.sqlite3")
	http.ServeFile(w, r, copied)
	return nil
}
