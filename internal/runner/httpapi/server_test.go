package httpapi_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/internal/runner/httpapi"
	"github.com/rcf/rcf/internal/runner/ops"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// A fixture is an API over three jobs, whose worker runs only once work is called.
type fixture struct {
	*testing.T
	server *http.Server
	client *jobs.Client
}

func serve(t *testing.T) fixture { return serveOn(t, filepath.Join(t.TempDir(), "jobs.db")) }

func serveOn(t *testing.T, database string) fixture {
	cfg, err := config.Answers(&project.Project{})
	testenv.Must(t, err)
	definitions := []jobs.Job{
		{Name: "broken", Retry: jobs.RetryPolicy{MaxAttempts: 1}, Handler: func(context.Context, *jobs.Attempt) error { return errors.New("no") }},
		{Name: "charge", AtMostOnce: true, Handler: func(ctx context.Context, _ *jobs.Attempt) error { <-ctx.Done(); return ctx.Err() }, Timeout: 1e9},
		{Name: "yearly", Cron: "17 4 1 1 *", Handler: func(ctx context.Context, a *jobs.Attempt) error { return a.Spend(ctx, 5) }},
	}
	operator, tally := ops.Operator{Config: cfg}, &httpapi.Tally{}
	for _, job := range definitions {
		operator.Files = append(operator.Files, files.File{Job: job})
	}
	logger := slog.New(slog.DiscardHandler)
	operator.Client, err = jobs.Open(t.Context(), jobs.Config{
		Database: database, Jobs: definitions, OnEvent: tally.Record, Alerts: &jobs.Alerts{Threshold: 1}, Logger: logger,
	})
	testenv.Must(t, err)
	t.Cleanup(func() { operator.Client.Close() })
	return fixture{t, httpapi.NewServer(operator, "t0ken", tally, logger), operator.Client}
}

func (f fixture) work() {
	testenv.Must(f, errors.Join(f.client.Start(f.Context()), f.client.Settle(f.Context())))
}

// send takes a request as "METHOD PATH BODY".
func (f fixture) send(authorization, line string) *httptest.ResponseRecorder {
	parts := strings.SplitN(line+" ", " ", 3)
	request, response := httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2])), httptest.NewRecorder()
	request.Header.Set("Authorization", authorization)
	f.server.Handler.ServeHTTP(response, request)
	return response
}

// call checks a response's status, and a jq expression on its body. It returns the body's jobId.
func (f fixture) call(line string, status int, expression string) string {
	f.Helper()
	response := f.send("Bearer t0ken", line)
	var body map[string]any
	query, err := gojq.Parse(expression)
	testenv.Must(f, errors.Join(err, json.Unmarshal(response.Body.Bytes(), &body)))
	if holds, _ := query.Run(body).Next(); response.Code != status || holds != true {
		f.Errorf("%.100s: got %d %s, want %d and %s", line, response.Code, response.Body, status, expression)
	}
	id, _ := body["jobId"].(string)
	return id
}

func TestEverythingButHealthzNeedsTheToken(t *testing.T) {
	f := serve(t)
	for _, line := range []string{
		"GET /metrics", "GET /v1/health", "GET /v1/backup", "GET /v1/jobs", "GET /v1/runs", "GET /v1/runs/x", "GET /nothing",
		"POST /v1/jobs/yearly/enqueue", "POST /v1/jobs/yearly/fire", "POST /v1/pause", "POST /v1/workspaces/acme/purge", "POST /healthz",
	} {
		for _, authorization := range []string{"", "Bearer", "Bearer t0ke", "Bearer t0kenn", "Basic t0ken", "t0ken"} {
			if response := f.send(authorization, line); response.Code != http.StatusUnauthorized {
				t.Errorf("%s with %q: got %d", line, authorization, response.Code)
			}
		}
	}
	f.call("GET /v1/runs", 200, `.runs == []`)
	if response := f.send("", "GET /healthz"); response.Code != http.StatusServiceUnavailable || response.Body.String() != "{\"ok\":false}\n" {
		t.Errorf("with no worker, got %d %s", response.Code, response.Body)
	}
}

func TestTheVerbs(t *testing.T) {
	f := serve(t)
	broken := f.call(`POST /v1/jobs/broken/enqueue {"input": {"a": "<b>"}, "key": "k", "workspace": "a/b"}`, 200, `.duplicate == false`)
	f.call(`POST /v1/jobs/broken/enqueue {"key": "k", "workspace": "a/b"}`, 200, `.duplicate and .jobId == "`+broken+`"`)
	later := f.call(`POST /v1/jobs/broken/enqueue {"delay": "1h", "expires": "1h"}`, 200, `true`)
	charge := f.call(`POST /v1/jobs/charge/enqueue`, 200, `true`)
	f.call(`POST /v1/jobs/yearly/fire {"at": "2020-06-01T00:00:00Z"}`, 200, `.slot == "2020-01-01T04:17:00Z" and .skipped == null`)
	f.call(`POST /v1/jobs/yearly/fire {"at": "2020-07-01T00:00:00Z"}`, 200, `.skipped == "alreadyFired"`)
	f.work()

	f.call("GET /v1/health", 503, `.episodes | map(.jobName) == ["broken", "charge"]`)
	f.call("GET /healthz", 200, `. == {ok: true}`)
	f.call("GET /v1/runs?state=dead", 200, `.runs == []`)
	f.call("GET /v1/runs?state=dead&workspace=a/b", 200, `.runs[0].input == {a: "<b>"}`)
	f.call("GET /v1/runs?allWorkspaces=true&job=broken&limit=1", 200, `.next == "`+later+`"`)
	f.call("GET /v1/runs/"+later, 200, `.state == "scheduled" and .expiresAt > .dueAt`)
	f.call("POST /v1/runs/"+later+"/retry", 409, `.error.kind == "wrongState"`)
	f.call("POST /v1/runs/"+later+"/cancel", 200, `.state == "cancelled"`)
	f.call("POST /v1/runs/"+later+"/retry", 200, `.state != "cancelled"`)
	f.call("POST /v1/runs/"+charge+`/settle {"as": "failed"}`, 200, `.state == "failed"`)
	f.call("POST /v1/reconcile", 200, `.deleted == 0`)

	f.call("POST /v1/jobs/yearly/pause", 200, `. == {jobName: "yearly", paused: true}`)
	f.call("GET /v1/jobs", 200, `.jobs | map([.name, .paused]) == [["broken", false], ["charge", false], ["yearly", true]]`)
	f.call("POST /v1/resume", 200, `. == {paused: false}`)
	f.call("GET /v1/jobs", 200, `.jobs[2].paused == false`)

	f.call("POST /v1/workspaces/a%2Fb/purge", 400, `.error.message | contains("confirm")`)
	f.call("GET /v1/runs/"+broken, 200, `.workspace == "a/b"`)
	f.call(`POST /v1/workspaces/a%2Fb/reset {"confirm": "a/b"}`, 200, `.purged == false`)
	f.call("GET /v1/runs/"+broken, 404, `.error.kind == "notFound"`)
	f.call(`POST /v1/workspaces/a%2Fb/purge {"confirm": "a/b"}`, 200, `.purged`)

	f.call("GET /v1/next?cron=0+9+*+*+*&tz=Asia/Tokyo&from=2026-01-01&n=1", 200, `.times == ["2026-01-01T09:00:00+09:00"]`)
	f.call("GET /v1/export/wrangler?job=yearly", 200, `.files[0].content | contains("17 4 1 1 *")`)
	if backup := f.send("bearer t0ken", "GET /v1/backup"); !strings.HasPrefix(backup.Body.String(), "SQLite format 3") {
		t.Errorf("the backup is %d %.40q", backup.Code, backup.Body)
	}
}

func TestABadRequestAddsNothing(t *testing.T) {
	f := serve(t)
	const enqueue = "POST /v1/jobs/yearly/enqueue"
	for _, c := range []struct {
		line    string
		status  int
		message string
	}{
		{enqueue + ` {"dealy": "1h"}`, 400, "unknown key"},
		{enqueue + ` {"delay": 5}`, 400, "delay is not a string"},
		{enqueue + ` {"key": "a", "key": "b"}`, 400, "body:1:"},
		{enqueue + ` [1]`, 400, "not a JSON object"},
		{enqueue + ` {"input": ` + strings.Repeat("[", 5000), 400, "body"},
		{enqueue + "?delay=1h", 400, "takes no query"},
		{enqueue + ` {"input": "` + strings.Repeat("x", 1_000_000) + `"}`, 400, "over the ceiling"},
		{enqueue + ` {"input": "` + strings.Repeat("x", 3<<20) + `"}`, 413, "the body is over"},
		{"POST /v1/jobs/yerly/enqueue", 404, "did you mean"},
		{"GET /v1/jobs/yearly/enqueue", 405, "use POST"},
		{"GET /v2/jobs", 404, "no such route"},
		{"GET /v1/runs?stat=failed", 400, "did you mean"},
		{"GET /v1/runs?limit=1001", 400, "out of range"},
		{"GET /v1/runs?limit=many", 400, "limit cannot be"},
		{"GET /v1/runs?before=zzz", 400, "is not a run id"},
		{"GET /v1/runs?job=a&job=b", 400, "more than once"},
		{"GET /v1/jobs?paused=true", 400, "no parameters"},
		{"GET /v1/runs/x?workspace=a", 400, "no parameters"},
		{"GET /v1/health?a", 400, "no parameters"},
		{"GET /v1/backup?a", 400, "no parameters"},
		{"GET /metrics?a", 400, "no parameters"},
		{"GET /v1/export/cron", 400, "unknown runner"},
	} {
		f.call(c.line, c.status, `.ok == false and (.error.message | contains("`+c.message+`"))`)
	}
	f.call("GET /v1/runs", 200, `.runs == []`)
}

func TestPrometheusReadsTheMetrics(t *testing.T) {
	f := serve(t)
	f.call(`POST /v1/jobs/yearly/enqueue {"workspace": "a\"} 1 \\"}`, 200, `true`)
	f.call(`POST /v1/jobs/broken/enqueue`, 200, `true`)
	f.work()
	page := f.send("Bearer t0ken", "GET /metrics").Body.String()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	testenv.Must(t, err)
	if spent := families["rcf_jobs_spent_today"].GetMetric()[0]; spent.GetLabel()[0].GetValue() != `a"} 1 \` || spent.GetGauge().GetValue() != 5 {
		t.Errorf("got %v", spent)
	}
	for _, sample := range []string{
		`runs{job_name="broken",state="failed"} 1`, `runs{job_name="charge",state="queued"} 0`, `consecutive_failures{job_name="broken"} 1`,
		`outcomes_total{job_name="yearly",outcome="completed"} 1`, `outcomes_total{job_name="broken",outcome="failed"} 1`,
		`open_episodes 1`, `alarm{alarm="dispatcherSilent"} 0`,
	} {
		if !strings.Contains(page, "\nrcf_jobs_"+sample+"\n") {
			t.Errorf("no %s in\n%s", sample, page)
		}
	}
}

func TestListen(t *testing.T) {
	listener, err := httpapi.Listen("0", "t0ken")
	testenv.Must(t, err)
	defer listener.Close()
	if address := listener.Addr().(*net.TCPAddr); !address.IP.IsLoopback() {
		t.Errorf("a bare port listens on %s", address)
	}
}
