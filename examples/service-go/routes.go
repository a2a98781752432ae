package main

import (
	"context"
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"net/http"
	"time"
)

//go:embed openapi.json
var openAPI json.RawMessage

func routes(token string, ping func(context.Context) error) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { problem(w, http.StatusNotFound, "") })
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) { respond(w, http.StatusOK, openAPI) })
	mux.HandleFunc("GET /live", func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	mux.HandleFunc("GET /ready", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 800*time.Millisecond)
		defer cancel()
		if err := ping(ctx); err != nil {
			logger(r).Warn("the database does not answer", "error", err)
			respond(w, http.StatusServiceUnavailable, map[string]string{"status": "unavailable"})
			return
		}
		respond(w, http.StatusOK, map[string]string{"status": "ok"})
	})

	protect := func(pattern string, handler http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 0 {
				w.Header().Set("WWW-Authenticate", "Bearer")
				problem(w, http.StatusUnauthorized, "")
				return
			}
			handler(w, r)
		})
	}
	store := newOrders()
	protect("GET /v1/orders", store.list)
	protect("POST /v1/orders", store.create)
	protect("GET /v1/orders/{id}", store.get)
	protect("GET /v1/ping", func(w http.ResponseWriter, _ *http.Request) { respond(w, http.StatusOK, map[string]bool{"pong": true}) })
	protect("GET /v1/boom", func(http.ResponseWriter, *http.Request) { panic("SELECT total FROM reports failed") })
	protect("GET /v1/report", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(time.Second):
			respond(w, http.StatusOK, map[string]int{"total": 42})
		case <-r.Context().Done():
		}
	})
	return http.MaxBytesHandler(mux, 64<<10)
}

func respond[Body any](w http.ResponseWriter, status int, body Body) {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}

// problem sends an RFC 9457 problem document.
func problem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	respond(w, status, struct {
		Type   string `json:"type"`
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail,omitempty"`
	}{"about:blank", http.StatusText(status), status, detail})
}
