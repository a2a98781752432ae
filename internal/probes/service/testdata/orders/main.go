// Command orders is a service that meets all five blueprints, except for the quirks in QUIRKS.
// A quirk is a bug, or a legal way to do the same thing.
package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var quirks = strings.Fields(os.Getenv("QUIRKS"))

func has(quirk string) bool { return slices.Contains(quirks, quirk) }

// choose returns the value of the first quirk that is on, from pairs of a quirk and a value.
func choose(usual string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if has(pairs[i]) {
			return pairs[i+1]
		}
	}
	return usual
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "helper" {
		time.Sleep(time.Hour)
	}
	stop := make(chan os.Signal, 1)
	if !has("no-signal-handler") {
		signal.Notify(stop, syscall.SIGTERM)
	}
	prepare()
	listener := listen()
	takeLocks()
	server := &http.Server{Handler: observe(routes()), ConnState: func(conn net.Conn, state http.ConnState) {
		if idle.Delete(conn); state == http.StateIdle {
			idle.Store(conn, true)
		}
	}}
	go server.Serve(listener)
	log("info", "listening", nil)

	<-stop
	stopping.Store(true)
	if has("plain-goodbye") {
		fmt.Println("Shutting down")
	}
	if has("waits-before-stopping") {
		time.Sleep(2600 * time.Millisecond)
	}
	poolClosed.Store(has("closes-pool-first"))
	switch {
	case has("never-exits"):
		time.Sleep(time.Hour)
	case has("waits-for-keep-alive"):
		listener.Close()
		limit := time.Now().Add(4 * time.Second)
		waitWhile(func() bool { return hasIdleConnection() && time.Now().Before(limit) })
	}
	server.Shutdown(context.Background())
	for _, listener := range held {
		listener.Close()
	}
	if has("exits-1") {
		os.Exit(1)
	}
	if has("dies-by-signal") {
		signal.Reset(syscall.SIGTERM)
		self, _ := os.FindProcess(os.Getpid())
		self.Signal(syscall.SIGTERM)
		time.Sleep(time.Hour)
	}
}

var (
	stopping, poolClosed atomic.Bool
	idle                 sync.Map
)

func hasIdleConnection() (found bool) {
	idle.Range(func(any, any) bool { found = true; return false })
	return found
}

// waitWhile reports whether it had to wait.
func waitWhile(holds func() bool) (waited bool) {
	for limit := time.Now().Add(20 * time.Second); holds() && time.Now().Before(limit); waited = true {
		time.Sleep(20 * time.Millisecond)
	}
	return waited
}

var held []net.Listener

// takeLocks lets only one copy run at a time.
func takeLocks() {
	for quirk, address := range map[string][2]string{"metrics-port": {"tcp", os.Getenv("METRICS")}, "lock": {"unix", "lock.sock"}} {
		if has(quirk) {
			listener, err := net.Listen(address[0], address[1])
			if err != nil {
				log("error", "another copy is running", nil)
				os.Exit(1)
			}
			held = append(held, listener)
		}
	}
}

func prepare() {
	if has("banner") {
		fmt.Println("Server starting")
	}
	if os.Getenv("API_TOKEN") == "" && !has("ignores-missing-variable") {
		log("error", choose("API_TOKEN is not set", "vague-about-variable", "invalid configuration"), nil)
		os.Exit(1)
	}
	if has("crashes-at-start") {
		fmt.Fprintln(os.Stderr, "cannot open the database with the token "+os.Getenv("API_TOKEN"))
		os.Exit(3)
	}
	if has("resets-at-start") {
		os.WriteFile("database", []byte(fmt.Sprint(os.Getpid())), 0o666)
	}
	if has("slow-start") {
		time.Sleep(400 * time.Millisecond)
	}
	if has("leaves-child") {
		exec.Command(os.Args[0], "helper").Start()
	}
	if has("noisy-neighbour") {
		go func() {
			for range time.Tick(50 * time.Millisecond) {
				log("error", "cannot send metrics", nil)
			}
		}()
	}
	if has("floods") {
		for range 11000 {
			log("info", "warming up", nil)
		}
	}
}

func listen() net.Listener {
	listener, err := net.Listen("tcp", choose("127.0.0.1:", "ipv6", "[::1]:")+choose(os.Getenv("PORT"), "own-port", "0"))
	switch {
	case err == nil && has("tls"):
		return tls.NewListener(listener, &tls.Config{})
	case err == nil:
		return listener
	case has("ignores-listen-error"):
		log("info", "listening on "+os.Getenv("PORT"), nil)
		os.Exit(0)
	case has("vague-about-port"):
		log("info", "listening on "+os.Getenv("PORT"), nil)
		log("error", "start-up failed", nil)
	default:
		log("error", "cannot listen", fields{"error": err.Error()})
	}
	os.Exit(1)
	return nil
}
