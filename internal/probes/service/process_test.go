package service_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/probes/service"
	"github.com/rcf/rcf/internal/probes/service/server"
	"github.com/rcf/rcf/internal/testenv"
)

func TestAServiceThatDoesNotStartSaysWhy(t *testing.T) {
	t.Parallel()
	const probe, notStarted = rest + "/cors", "the service did not start"
	brief := func(c *service.Config) { c.StartTimeoutMs = 2500 }
	variants := []variant{
		bug(probe, "crashes-at-start", "ended (exit status 3) before it answered", notStarted),
		bug(probe, "tls", "plain HTTP/1.1", notStarted).with(brief),
		bug(probe, "", "executable file not found", notStarted).with(func(c *service.Config) { c.Command = []string{"rcf-no-such-program"} }),
		bug(probe, "", "in the foreground", notStarted).with(throughShell(`sleep 60 & exit 0`)),
		bug(probe, "", "did not listen on its port", notStarted).with(func(c *service.Config) { c.Command, c.StartTimeoutMs = []string{"sleep", "60"}, 300 }),
		bug(probe, "", "the build, sh -c 'exit 2', failed", notStarted).with(func(c *service.Config) { c.Build = []string{"sh", "-c", "exit 2"} }),
		bug(probe, "", "uses ${RCF_NOT_SET}, which is not set", "the service could not be set up").with(func(c *service.Config) { c.Headers["X-Key"] = "${RCF_NOT_SET}" }),
	}
	if runtime.GOOS == "linux" {
		variants = append(variants, bug(probe, "own-port", "not on the one that it was given", notStarted).with(brief))
	}
	tryAll(t, variants)
}

func TestAServiceThatExitsByItselfNeverPasses(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	v := variant{probe: logging + "/log-lines", quirks: "exits-after-a-request"}
	runProbes(t, v.project(t, buildOrders(t)), v.probe).expect(t, []string{"a request is logged with its id [*]", "overlapping requests keep their ids apart"}, nil, "it has exited")
}

func TestAFailedStartIsTriedOnceAndShowsItsOutput(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	v := variant{quirks: "crashes-at-start", adjust: throughShell(`echo >>starts; exec "$0"`)}
	p := v.project(t, buildOrders(t))
	for _, report := range runProbes(t, p).Reports {
		if report.Verdict != result.Fail || report.Extra.Failures[0].Cause == result.BadScript || report.Extra.Stderr != "cannot open the database with the token ***" {
			t.Errorf("%s is %s, with the output %q", report.ID(), report.Verdict, report.Extra.Stderr)
		}
	}
	if starts, _ := os.ReadFile(filepath.Join(p.Dir, "starts")); len(starts) != 1 {
		t.Errorf("it was started %d times", len(starts))
	}
}

func TestAProbeThatRunsAloneUsesTheFirstCopy(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	v := variant{probe: rest + "/problem-details", adjust: throughShell(`echo >>starts; exec "$0"`)}
	p := v.project(t, buildOrders(t))
	runProbes(t, p, v.probe).expect(t, nil, nil, "")
	if starts, _ := os.ReadFile(filepath.Join(p.Dir, "starts")); len(starts) != 1 {
		t.Errorf("it was started %d times", len(starts))
	}
}

func TestNothingIsLeftRunning(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	v := variant{probe: rest, quirks: "never-exits leaves-child", adjust: throughShell(`echo $PORT >>ports; "$0"; true`)}
	// A copy of the program tells this test's processes from those of others.
	binary := filepath.Join(t.TempDir(), "orders")
	testenv.Must(t, exec.Command("cp", buildOrders(t), binary).Run())
	p := v.project(t, binary)
	runProbes(t, p).expect(t, nil, nil, "")
	// Four of the five probes share a copy. A start is repeated if another test takes its port.
	if ports, _ := os.ReadFile(filepath.Join(p.Dir, "ports")); !slices.Contains([]int{2, 3}, len(strings.Fields(string(ports)))) {
		t.Errorf("it was started on the ports %q", ports)
	}
	programs, _ := filepath.Glob("/proc/*/exe")
	for _, program := range programs {
		if target, _ := os.Readlink(program); target == binary {
			t.Errorf("%s still runs", filepath.Dir(program))
		}
	}
}

// decoy serves on an address, and counts its requests.
func decoy(t *testing.T, address string, requests *atomic.Int64) string {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Error(err)
		return ""
	}
	other := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) })}}
	other.Start()
	t.Cleanup(other.Close)
	return listener.Addr().String()
}

func TestLinksToAnotherServerAreNotFollowed(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var requests atomic.Int64
	elsewhere := decoy(t, "127.0.0.1:0", &requests)
	v := variant{probe: rest, quirks: "foreign-links redirects-elsewhere", adjust: func(c *service.Config) { c.Env["ELSEWHERE"] = elsewhere }}
	runProbes(t, v.project(t, buildOrders(t))).expect(t, []string{"an OpenAPI document is served"}, []string{
		"it is well formed", "it has the route", "its Location can be read", "a limit over the maximum is refused or reduced", "a page leads to the next",
	}, "rcf sends requests nowhere else")
	if requests.Load() != 0 {
		t.Errorf("the other server got %d requests", requests.Load())
	}
}

func TestAListenerThatIsNotTheChildGetsNoRequest(t *testing.T) {
	skipIfShort(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells who listens on a port")
	}
	t.Parallel()
	// The first time, the command waits while this test takes its port.
	v := variant{probe: rest + "/cors", adjust: throughShell(`[ -e port ] && exec "$0"; echo $PORT >port.new; mv port.new port; exec sleep 60`)}
	p := v.project(t, buildOrders(t))
	var requests atomic.Int64
	taken := make(chan struct{})
	go func() {
		defer close(taken)
		var port []byte
		if server.Poll(t.Context(), time.Minute, func() bool { port, _ = os.ReadFile(filepath.Join(p.Dir, "port")); return port != nil }) {
			decoy(t, "127.0.0.1:"+strings.TrimSpace(string(port)), &requests)
		}
	}()
	runProbes(t, p).expect(t, nil, nil, "")
	if <-taken; requests.Load() != 0 {
		t.Errorf("the other server got %d requests", requests.Load())
	}
}

func TestTheHistoryHasRequestsOutputSignalsAndTheExit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var seen []string
	for _, entry := range runProbes(t, variant{probe: lifecycle}.project(t, buildOrders(t)), lifecycle+"/shutdown").Reports[0].Extra.History {
		seen = append(seen, fmt.Sprint(entry.Kind, " ", entry.Name))
	}
	rest := seen
	for _, wanted := range []string{"process started", "output stdout", "send slow", "signal TERM", "process exited"} {
		at := slices.Index(rest, wanted)
		if at < 0 || !slices.Contains(seen, "response slow") {
			t.Fatalf("%q is missing or out of order in %q", wanted, seen)
		}
		rest = rest[at:]
	}
}

const ownScript = `anchor AC-own-wellFormed
service start QUIRKS=$mode
keep id 'uuid(1)'
request /v1/orders/$id '{name: "missing", headers: {"X-Request-Id": $id}}'
check 'a kept value is in the path' '.response.status == 404 and .response.json.instance == "/v1/orders/" + $id'
await 'the line arrives' 'any(logLines[]; .json.requestId == $id and .json.level == "INFO")' 10000
keep address .service.address
run echo $address
check 'a program gets it too' '.run.stdout == .service.address + "\n"'
send slow
check 'the script goes on' '.response.pending'
signal KILL
await 'the signal ends it' '.service.exit.signal == "KILL" and .responses.slow.closed' 10000

part 'jobs'
subject start
check 'the same project has a job system' '.subject.name != null'
`

func TestAScriptOfOnesOwnBesideAnAdapter(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	p := variant{probe: logging}.project(t, buildOrders(t))
	edit(t, p, "rcf/probes.json", `"service":`, `"subject": ["rcf", "subject"], "service":`)
	testenv.Must(t, p.Command("define", "blueprint", "new", "own").Run())
	edit(t, p, "own/blueprint.json", `"contributions"`, `"elicits": [{"id": "mode", "prompt": "Which?", "kind": "string", "default": "upper-levels"}], "contributions"`)
	testenv.Must(t, os.WriteFile(filepath.Join(p.Dir, "own/contributions/probes/well-formed.txtar"), []byte(ownScript), 0o666))
	own := runProbes(t, p, "./own")
	own.expect(t, nil, nil, "")
	if passed, _ := own.checks(result.Pass); len(passed) != 6 || len(own.Reports[0].Subjects) != 2 {
		t.Errorf("%q passed, on %v", passed, own.Reports[0].Subjects)
	}
}
