package clitest

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/jobs"
)

// jobsProject applies jobs-background on the SQL queue, with more arguments for add: jobs-project jobs-catch-up
func jobsProject(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("rcf", append(strings.Fields("define blueprint add --init --no-probes messaging-queue-sql jobs-background"), args...)...))
}

// jobsKnownSince has a worker register jobs in the past: jobs-known-since 48h nightly hourly
func jobsKnownSince(ts *testscript.TestScript, _ bool, args []string) {
	ago, err := time.ParseDuration(args[0])
	ts.Check(err)
	settings := jobs.Config{Database: ts.Getenv(config.URLVariable), Clock: jobs.NewManualClock(time.Now().Add(-ago))}
	if settings.Database == "" {
		settings.Database = ts.MkAbs(config.SQLitePath)
	}
	for _, name := range args[1:] {
		settings.Jobs = append(settings.Jobs, jobs.Job{Name: name, Handler: func(context.Context, *jobs.Attempt) error { return nil }})
	}
	client, err := jobs.Open(context.Background(), settings)
	ts.Check(err)
	defer client.Close()
	ts.Check(client.Start(context.Background()))
}

// jobsSQL runs a statement on the SQLite queue.
func jobsSQL(ts *testscript.TestScript, _ bool, args []string) {
	db, err := sql.Open("sqlite", ts.MkAbs(config.SQLitePath))
	ts.Check(err)
	defer db.Close()
	_, err = db.Exec(args[0])
	ts.Check(err)
}

// holdsLines is holds for JSON lines, which it reads as an array: holds-lines stdout 'length == 3'
func holdsLines(ts *testscript.TestScript, negated bool, args []string) {
	lines := strings.ReplaceAll(strings.TrimSpace(ts.ReadFile(args[0])), "\n", ",\n")
	array := filepath.Join(scriptTest(ts).TempDir(), "lines.json")
	ts.Check(os.WriteFile(array, []byte("["+lines+"]"), 0o666))
	holds(ts, negated, []string{array, args[1]})
}

// awaitText waits until a file matches, and can keep the first group in a variable: await-text err 'at (\S+)' URL
func awaitText(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[1])
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		text, _ := os.ReadFile(ts.MkAbs(args[0])) // it may not exist yet
		if found := pattern.FindSubmatch(text); found != nil {
			if len(args) > 2 {
				ts.Setenv(args[2], string(found[1]))
			}
			return
		}
		if time.Since(start) > 2*time.Minute {
			ts.Fatalf("%s never matched %s:\n%s", args[0], args[1], text)
		}
	}
}

// keepStdout puts the last command's output in a variable: keep-stdout ID
func keepStdout(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// alertReceiver serves $RECEIVER, and appends each request to a file as {path, body}: alert-receiver alerts
// Under /broken it answers 500, quoting the path.
func alertReceiver(ts *testscript.TestScript, _ bool, args []string) {
	file, err := os.OpenFile(ts.MkAbs(args[0]), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o666)
	ts.Check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		path, _ := json.Marshal(r.URL.Path)
		fmt.Fprintf(file, `{"path":%s,"body":%s}`+"\n", path, body)
		if strings.HasPrefix(r.URL.Path, "/broken") {
			http.Error(w, r.URL.Path, http.StatusInternalServerError)
		}
	}))
	ts.Defer(func() {
		server.Close()
		file.Close()
	})
	ts.Setenv("RECEIVER", server.URL)
}
