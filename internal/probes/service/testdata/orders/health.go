package main

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"
)

var database struct {
	sync.Mutex
	// lost and checked are for a client that never reconnects, and one that caches its result.
	lost    bool
	checked time.Time
	last    error
}

// roundTrip asks an echo server, which stands for the dependency in a variable.
func roundTrip(variable string) error {
	server, err := url.Parse(os.Getenv(variable))
	if variable == "DATABASE_URL" && has("host-and-port") {
		server.Host = os.Getenv("DB_HOST") + ":" + os.Getenv("DB_PORT")
	}
	if err != nil || server.Host == "" {
		return nil
	}
	conn, err := net.Dial("tcp", server.Host)
	if err != nil {
		return err
	}
	defer conn.Close()
	if has("connects-only") {
		return nil
	}
	if !has("no-timeout") {
		conn.SetDeadline(time.Now().Add(700 * time.Millisecond))
	}
	conn.Write([]byte("?"))
	_, err = conn.Read(make([]byte, 1))
	return err
}

func checkDependencies() error {
	database.Lock()
	lost, last, isFresh := database.lost, database.last, time.Since(database.checked) < 400*time.Millisecond
	database.Unlock()
	if has("caches-readiness") && isFresh || has("never-reconnects") && lost {
		return last
	}
	err := roundTrip("DATABASE_URL")
	if !has("forgets-cache") {
		err = errors.Join(err, roundTrip("CACHE_URL"))
	}
	if err != nil && has("dies-on-cut") {
		os.Exit(1)
	}
	database.Lock()
	defer database.Unlock()
	database.lost, database.last, database.checked = err != nil, err, time.Now()
	return err
}

func live(w http.ResponseWriter, r *http.Request) {
	if has("health-needs-login") && !isAuthorised(w, r) {
		return
	}
	if has("slow-health") {
		time.Sleep(1100 * time.Millisecond)
	}
	if has("liveness-waits") {
		checkDependencies()
		checkDependencies()
	}
	worker.Lock()
	defer worker.Unlock()
	if has("liveness-checks-too") && checkDependencies() != nil {
		respond(w, http.StatusServiceUnavailable, fields{"status": "unavailable"})
		return
	}
	respond(w, http.StatusOK, fields{"status": "ok"})
}

func ready(w http.ResponseWriter, r *http.Request) {
	var err error
	if !has("always-ready") {
		err = checkDependencies()
	}
	switch {
	case has("never-ready"), has("warms-up") && time.Since(started) < 600*time.Millisecond:
		respond(w, http.StatusServiceUnavailable, fields{"status": "starting"})
	case err == nil:
		respond(w, http.StatusOK, fields{"postgres": choose("up", "shows-url", os.Getenv("DATABASE_URL"))})
	case has("unready-is-500"):
		panic(err)
	default:
		respond(w, http.StatusServiceUnavailable, fields{"postgres": choose("down", "shows-driver-error", err.Error())})
	}
}
