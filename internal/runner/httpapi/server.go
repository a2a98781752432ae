// Package httpapi serves the operator's verbs as a JSON API, with health and Prometheus metrics.
//
//	listener, err := httpapi.Listen("8787", token)
//	server := httpapi.NewServer(operator, token, tally, logger)
//	go server.Serve(listener)
package httpapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/runner/ops"
)

// TokenVariable holds the bearer token.
const TokenVariable = "RCF_JOBS_TOKEN"

// DefaultAddress is on loopback.
const DefaultAddress = "127.0.0.1:8787"

// The time that the database has to answer. Routes that may have much to do have five minutes.
const (
	healthTimeout  = 3 * time.Second
	requestTimeout = 30 * time.Second
	longTimeout    = 5 * time.Minute
)

// Listen opens HOST:PORT, or a bare PORT on loopback, if the token is strong enough for it.
func Listen(address, token string) (net.Listener, error) {
	address, err := checkAddress(address, token)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", address)
}

func checkAddress(address, token string) (string, error) {
	const shortestPublicToken = 16
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	switch {
	case err != nil:
		return "", diag.Inputf("cannot listen on %q; give a port, or an address such as %s", address, DefaultAddress)
	case token == "":
		return "", diag.InputError("the HTTP API needs a bearer token; set " + TokenVariable + ", for example to the output of openssl rand -hex 32")
	case len(token) < shortestPublicToken && host != "localhost" && !net.ParseIP(host).IsLoopback():
		return "", diag.Inputf("%s is too short for an address other than loopback; use at least %d characters", TokenVariable, shortestPublicToken)
	}
	return address, nil
}

// An api holds what the routes share.
type api struct {
	ops.Operator
	tokenDigest [sha256.Size]byte
	tally       *Tally
	logger      *slog.Logger
	connections *connections
}

// NewServer returns a server that limits connections, and the time and size of requests.
func NewServer(operator ops.Operator, token string, tally *Tally, logger *slog.Logger) *http.Server {
	a := &api{operator, sha256.Sum256([]byte(token)), tally, logger, &connections{idleSince: map[net.Conn]time.Time{}}}
	open := http.NewServeMux()
	open.HandleFunc("GET /healthz", a.serveHealthz)
	open.Handle("/", a.guard(a.routes()))
	return &http.Server{
		Handler:           open,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      longTimeout + time.Minute,
		IdleTimeout:       time.Minute,
		ConnContext:       a.connections.admit,
		ConnState:         a.connections.forgetClosed,
		MaxHeaderBytes:    16 << 10,
		// Its lines contain clients' addresses.
		ErrorLog: log.New(io.Discard, "", 0),
	}
}

// guard lets through only the requests that have the token.
func (a *api) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		// Digests have one length, so the comparison does not reveal the token's length.
		digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if subtle.ConstantTimeCompare(digest[:], a.tokenDigest[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", `Bearer realm="rcf jobs"`)
			refuse(w, http.StatusUnauthorized, "unauthorized", "send the header Authorization: Bearer, with the value of "+TokenVariable)
			return
		}
		a.connections.setIdleSince(r, time.Time{})
		defer func() { a.connections.setIdleSince(r, time.Now()) }()
		next.ServeHTTP(w, r)
	})
}

// serveHealthz is for load balancers, which have no token. A job that keeps failing is no reason
// to restart a worker, so it checks only that the database answers and that work is being dispatched.
func (a *api) serveHealthz(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	health, err := a.Health(ctx)
	ok := err == nil && !health.DispatcherSilent
	respond(w, healthStatus(ok), struct {
		OK bool `json:"ok"`
	}{ok})
}

func healthStatus(ok bool) int {
	if ok {
		return http.StatusOK
	}
	return http.StatusServiceUnavailable
}
