package main

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"
)

type loggerKey struct{}

// logger adds the request's id to each line.
func logger(r *http.Request) *slog.Logger { return r.Context().Value(loggerKey{}).(*slog.Logger) }

// observe gives each request an id and a log line, and turns a panic into a 500.
func observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("X-Request-Id")
		if id == "" || len(id) > 64 {
			id = rand.Text()
		}
		w.Header().Set("X-Request-Id", id)
		log, began := slog.With("requestId", id), time.Now()
		recorder := &statusRecorder{w, http.StatusOK}
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("request failed", "error", cause, "stack", string(debug.Stack()))
				problem(recorder, http.StatusInternalServerError, "")
			}
			log.Info("request", "method", r.Method, "path", r.URL.Path, "status", recorder.status, "ms", time.Since(began).Milliseconds())
		}()
		next.ServeHTTP(recorder, r.WithContext(context.WithValue(r.Context(), loggerKey{}, log)))
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (s *statusRecorder) WriteHeader(status int) {
	s.status = status
	s.ResponseWriter.WriteHeader(status)
}
