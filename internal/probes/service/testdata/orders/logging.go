package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type fields = map[string]any

var (
	started  = time.Now()
	idHeader = choose("X-Request-Id", "correlation-id", "X-Correlation-Id")
	writing  sync.Mutex
	// lastID is the global that a buggy service keeps a request's id in.
	lastID atomic.Value
)

func timestamp() any {
	now := time.Now()
	switch {
	case has("epoch-ms"):
		return now.UnixMilli()
	case has("epoch-float"):
		return float64(now.UnixMicro()) / 1e6
	case has("epoch-seconds"):
		return now.Unix()
	case has("frozen-clock"):
		now = started
	case has("local-time-as-utc"):
		now = now.Add(2 * time.Hour)
	case has("offset"):
		return now.In(time.FixedZone("", 19800)).Format("2006-01-02 15:04:05,000-0700")
	}
	return now.UTC().Format(choose(time.RFC3339Nano, "no-zone", "2006-01-02T15:04:05.000", "whole-seconds", time.RFC3339))
}

func log(level, message string, extra fields) {
	line := fields{"level": level, "message": message, "timestamp": timestamp(), "service": "orders", "version": "1"}
	switch {
	case has("silent"), has("loses-lines") && extra != nil:
		return
	case has("numeric-levels"):
		line["level"] = map[string]int{"debug": 20, "info": 30, "error": 50}[level]
	case has("upper-levels"):
		line["level"] = strings.ToUpper(level)
	case has("own-level-field"):
		line["priority"] = level
		delete(line, "level")
	case has("no-level") && message == "request":
		delete(line, "level")
	case has("no-message") && message == "request":
		delete(line, "message")
	case has("no-version") && message == "listening":
		delete(line, "version")
	case has("ecs"):
		line = fields{"log.level": level, "event": fields{"text": message}, "@timestamp": timestamp(), "service": fields{"name": "orders"}}
	}
	maps.Copy(line, extra)
	text, _ := json.Marshal(line)
	if has("logfmt") {
		text = fmt.Appendf(nil, "level=%s msg=%q id=%v", level, message, extra["requestId"])
	}
	if has("unescaped-path") {
		text = fmt.Appendf(text[:len(text)-1], `,"url":"%v"}`, extra["path"])
	}
	if has("unescaped-agent") {
		text = fmt.Appendf(text[:len(text)-1], `,"ua":"%v"}`, extra["agent"])
	}
	write := func() {
		writing.Lock()
		defer writing.Unlock()
		os.Stdout.Write(append(text, '\n'))
	}
	if has("late-lines") && extra != nil {
		time.AfterFunc(150*time.Millisecond, write)
	} else {
		write()
	}
}

type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) {
		id := cmp.Or(r.Header.Get(idHeader), choose(rand.Text(), "assigns-no-id", "", "constant-id", "unknown"))
		id = choose(id, "replaces-id", rand.Text())
		lastID.Store(id)
		w := &recorder{writer, http.StatusOK}
		w.Header().Set(idHeader, id)
		if has("debug-lines") {
			log("debug", "routing", nil)
		}
		defer func() {
			if cause := recover(); cause != nil {
				fail(w, r, id, cause)
			}
			logRequest(r, id, w.status)
			if has("exits-after-a-request") {
				http.NewResponseController(w).Flush()
				os.Exit(0)
			}
		}()
		if has("global-id-without-path") {
			log("info", "incoming", fields{"requestId": id})
		}
		switch allowOrigin(w, r); {
		case has("checks-host"):
			problem(w, r, http.StatusBadRequest, "")
		case has("wants-https"):
			http.Redirect(w, r, "https://"+r.Host+r.URL.RequestURI(), http.StatusMovedPermanently)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func logRequest(r *http.Request, id string, status int) {
	line := fields{"requestId": id, "path": r.URL.Path, "status": status, "agent": r.UserAgent()}
	switch {
	case has("global-id"):
		line["requestId"] = lastID.Load()
		log("info", "handled", fields{"requestId": id})
	case has("global-id-without-path"):
		line = fields{"requestId": lastID.Load()}
	case has("ecs"):
		line = fields{"http": fields{"request": fields{"id": id}}}
	case has("logs-query"), has("logs-query-on-404") && status == http.StatusNotFound:
		line["path"] = r.URL.RequestURI()
	case has("logs-authorization"):
		line["authorization"] = r.Header.Get("Authorization")
	case has("logs-valid-token") && status == http.StatusOK:
		line["token"] = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	case has("logs-cookie"):
		line["cookie"] = r.Header.Get("Cookie")
	case has("redacts"):
		line["headers"], line["query"] = fields{"authorization": "[redacted]", "cookie": "[redacted]"}, fields{"token": "[redacted]"}
	case has("anonymous-4xx-errors") && status/100 == 4:
		log("error", "bad request", nil)
	}
	level := "info"
	if has("4xx-errors") && status >= http.StatusBadRequest {
		level = "error"
	}
	log(level, "request", line)
}

func fail(w http.ResponseWriter, r *http.Request, id string, cause any) {
	line := fields{"requestId": id, "error": fmt.Sprint(cause), "stack": string(debug.Stack())}
	if has("error-without-id") {
		delete(line, "requestId")
	}
	if has("logs-no-exception") {
		line = fields{"requestId": id}
	}
	if has("logs-headers-on-error") {
		line["headers"] = r.Header
	}
	if has("prints-stack") {
		debug.PrintStack()
	}
	if !has("swallows-error") {
		log(choose("error", "error-as-info", "info"), "request failed", line)
	}
	if has("500-loses-id") {
		w.Header().Del("X-Request-Id")
	}
	switch {
	case has("no-recover"):
		panic(http.ErrAbortHandler)
	case has("error-as-200"):
		problem(w, r, http.StatusOK, "")
	case has("html-error"):
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprint(w, "<h1>Internal Server Error</h1>")
	case has("cut-error"):
		w.Header().Set("Content-Length", "100")
		problem(w, r, http.StatusInternalServerError, "")
	default:
		problem(w, r, http.StatusInternalServerError, choose("", "shows-stack", string(debug.Stack()), "shows-sql", fmt.Sprint(cause),
			"shows-exception", fmt.Sprint("failed: ", cause), "short-exception", fmt.Sprint(cause),
			"shows-host", "could not connect to db-prod-3.internal",
			"shows-path", "ENOENT: no such file or directory, open '/srv/shop/rates.json'",
			"wordy-error", "Select another report from /v1/reports, or see https://example.com/errors/internal.html at 12:30"))
	}
	if has("rethrows") {
		time.AfterFunc(20*time.Millisecond, func() { os.Exit(1) })
	}
}
