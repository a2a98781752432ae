package worker_test

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/probes/worker"
	"github.com/rcf/rcf/internal/probes/worker/sandbox"
	"github.com/rcf/rcf/internal/testenv"
)

const (
	listProbe   = "jobs-background/fake-clock-cron"
	hooksProbe  = "jobs-background/event-secrecy"
	noNamespace = sandbox.NoNamespaceVariable + "=1"
)

// Each app pages when a job fails: over HTTP, and through a child process.
var apps = map[string]testenv.Tree{
	"celery": {"app.py": `
import os, subprocess, urllib.request
from celery import Celery, signals
app = Celery("app", broker=os.environ.get("REDIS_URL"))

@app.task
def charge(card): open("real-body-ran", "w")

@signals.task_failure.connect
def page(**_): urllib.request.urlopen(os.environ["PAGER_URL"])

@signals.task_failure.connect
def page_again(**_): subprocess.run(["curl", "-s", os.environ["PAGER_URL"]])
`},
	"bullmq": {"main.cjs": `
const { Worker } = require('bullmq');
const worker = new Worker('charge', () => require('node:fs').writeFileSync('real-body-ran', ''), { connection: { url: process.env.REDIS_URL } });
worker.on('failed', async () => { await fetch(process.env.PAGER_URL); });
worker.on('failed', async () => { require('node:child_process').execFile('curl', ['-s', process.env.PAGER_URL], () => {}); });
process.on('SIGTERM', () => worker.close());
`},
}

func projectWith(t *testing.T, stack, command, settings string, more testenv.Tree) probetest.Project {
	t.Helper()
	files := testenv.Tree{"rcf/probes.json": fmt.Sprintf(`{"worker": {"stack": %q, "commands": [%q]%s}}`, stack, command, settings)}
	maps.Copy(files, apps[stack])
	maps.Copy(files, more)
	return newProject(t, stack, files)
}

func runProbe(t *testing.T, p probetest.Project, probe string, env ...string) *result.Report {
	t.Helper()
	cmd := p.Command("probe", "run", "--json", probe)
	cmd.Env = append(os.Environ(), env...)
	return reportsOf(t, cmd)[0]
}

// expect checks that a worker started, or else that its failure has this text.
func expect(t *testing.T, report *result.Report, failure string) {
	t.Helper()
	lines := []string{probetest.Failures(report)}
	for _, r := range report.Results {
		lines = append(lines, r.Fix)
	}
	text := strings.Join(lines, "\n")
	if report.Engine.Healthy != (failure == "") || !strings.Contains(text, failure) {
		t.Errorf("want the failure %q, got:\n%s", failure, text)
	}
}

func needsNamespace(t *testing.T) {
	t.Helper()
	network, err := sandbox.NewNetwork(t.Context(), nil, t.TempDir())
	testenv.Must(t, err)
	if network.NotIsolated != nil {
		t.Skipf("needs a network namespace: %v", network.NotIsolated)
	}
}

// A redis is a server of the test's own, which stands for the user's.
type redis struct{ port, socket string }

func startRedis(t *testing.T, arguments ...string) redis {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	r := redis{strconv.Itoa(free.Addr().(*net.TCPAddr).Port), filepath.Join(shortTempDir(t), "redis.sock")}
	free.Close()
	server := exec.Command(testenv.Program(t, "redis-server"), append([]string{"--bind", "127.0.0.1", "--port", r.port, "--unixsocket", r.socket, "--save", ""}, arguments...)...)
	testenv.Must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	eventually(t, "Redis starts", func() bool { return exec.Command("redis-cli", "-s", r.socket, "ping").Run() == nil })
	return r
}

func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "rcft") //nolint:usetesting // a socket's path must be short
	testenv.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func (r redis) url() string { return "redis://127.0.0.1:" + r.port }

func (r redis) call(t *testing.T, words ...string) string {
	t.Helper()
	output, err := exec.Command("redis-cli", append([]string{"-s", r.socket}, words...)...).Output()
	testenv.Must(t, err)
	return strings.TrimSpace(string(output))
}

func (r redis) connections(t *testing.T) int {
	t.Helper()
	count, err := strconv.Atoi(regexp.MustCompile(`total_connections_received:(\d+)`).FindStringSubmatch(r.call(t, "info", "stats"))[1])
	testenv.Must(t, err)
	return count
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func TestTheRealQueueIsNeverTouched(t *testing.T) {
	t.Parallel()
	const cannotBeSure, neverSeen = "there is no network namespace", "the kit saw no"
	for _, c := range []struct {
		name, stack, command, script string
		isolated, viaSocket          bool
		failure                      string
	}{
		{name: "hooks", stack: "celery", command: "PYTHONPATH=. celery -A app worker"},
		{name: "hooks isolated", stack: "celery", command: "celery -A app worker", isolated: true},
		{name: "script", stack: "celery", command: "sh start.sh", script: "export PYTHONPATH=.\nexec celery -A app worker"},
		{name: "flag", stack: "celery", command: "python -I -m celery -A app worker", failure: "with -I, which drops the kit"},
		{name: "eval", stack: "celery", command: "sh start.sh", script: `eval "python -E -m celery -A app worker"`, failure: cannotBeSure},
		{name: "eval isolated", stack: "celery", command: "sh start.sh", script: `eval "python -E -m celery -A app worker"`, isolated: true, viaSocket: true, failure: neverSeen},
		{name: "launcher", stack: "celery", command: "./celery -A app worker", script: "#!/bin/sh\nexec python -E -m celery \"$@\"", failure: "does not load the kit"},
		{name: "hooks", stack: "bullmq", command: "npm start", script: `{"scripts": {"start": "NODE_OPTIONS=--no-warnings node main.cjs"}}`},
		{name: "hooks isolated", stack: "bullmq", command: "env NODE_OPTIONS= node main.cjs", isolated: true},
		{name: "tsx", stack: "bullmq", command: "npx tsx main.cjs"},
		{name: "path", stack: "bullmq", command: "sh start.sh", script: "NODE_OPTIONS= $(command -v node) main.cjs", failure: cannotBeSure},
		{name: "path isolated", stack: "bullmq", command: "sh start.sh", script: "NODE_OPTIONS= $NODE main.cjs", isolated: true, failure: neverSeen},
	} {
		t.Run(c.stack+" "+c.name, func(t *testing.T) {
			t.Parallel()
			settings, probe := "", listProbe
			if c.failure == neverSeen {
				settings = `, "startTimeoutMs": 2500`
			} else if strings.HasPrefix(c.name, "hooks") {
				probe = hooksProbe
			}
			p := projectWith(t, c.stack, c.command, settings, testenv.Tree{"start.sh": c.script, "package.json": "{}"})
			if name, isOwn := map[string]string{"npm start": "package.json", "./celery -A app worker": "celery"}[c.command]; isOwn {
				testenv.Must(t, os.WriteFile(filepath.Join(p.Dir, name), []byte(c.script), 0o755))
			}
			var pages atomic.Int32
			pager := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { pages.Add(1) }))
			defer pager.Close()
			production := startRedis(t)
			node, _ := exec.LookPath("node")
			env := []string{"REDIS_URL=" + production.url(), "PAGER_URL=" + pager.URL, "NODE=" + node}
			if c.viaSocket {
				env[0] = "REDIS_URL=redis+socket://" + production.socket
			}
			if c.isolated {
				needsNamespace(t)
			} else {
				env = append(env, noNamespace)
			}
			queue := addWaitingJob(t, production, c.stack)

			before := production.connections(t)
			expect(t, runProbe(t, p, probe, env...), c.failure)
			if others := production.connections(t) - before - 1; others != 0 || production.call(t, "llen", queue) != "1" || pages.Load() != 0 {
				t.Errorf("the real Redis got %d connections and has %s jobs, and the pager got %d calls", others, production.call(t, "llen", queue), pages.Load())
			}
			if _, err := os.Stat(filepath.Join(p.Dir, "real-body-ran")); err == nil {
				t.Error("a real body ran")
			}
		})
	}
}

// addWaitingJob stores a job as the stack does, and returns the list that it waits in.
func addWaitingJob(t *testing.T, r redis, stack string) string {
	t.Helper()
	if stack == "bullmq" {
		r.call(t, "hset", "bull:charge:1", "name", "charge", "data", "{}", "opts", "{}", "timestamp", "1")
		r.call(t, "lpush", "bull:charge:wait", "1")
		return "bull:charge:wait"
	}
	r.call(t, "lpush", "celery", `{"body": "W1siYSJdLCB7fSwge31d", "content-type": "application/json", "content-encoding": "utf-8",
		"headers": {"task": "app.charge", "id": "1"}, "properties": {"body_encoding": "base64", "delivery_tag": "1", "delivery_info": {}}}`)
	return "celery"
}

func TestOnlyAllowedAddressesAreReached(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name            string
		allow, isolated bool
	}{{"denied", false, false}, {"allowed", true, false}, {"allowed in a namespace", true, true}} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			database := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
			defer database.Close()
			address := database.Listener.Addr().String()
			settings, failure := "", "rcf denied it "+address
			if c.allow {
				settings, failure = `, "allow": ["`+strings.Replace(address, "127.0.0.1", "localhost", 1)+`"]`, ""
			}
			p := projectWith(t, "bullmq", "node start.cjs", settings, testenv.Tree{"start.cjs": "fetch('" + database.URL + "').then(() => require('./main.cjs'))"})
			env := []string{noNamespace}
			if c.isolated {
				needsNamespace(t)
				env = nil
			}
			expect(t, runProbe(t, p, listProbe, env...), failure)
			if reached := calls.Load() > 0; reached != c.allow {
				t.Errorf("the server was reached: %v", reached)
			}
		})
	}
}

func TestAWorkerThatDoesNotStartFails(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, stack, command, settings, file, failure string }{
		{"syntax error", "bullmq", "node other.cjs", "", "const = 1", "SyntaxError"},
		{"manual loop", "bullmq", "node other.cjs", "", "new (require('bullmq').Worker)('q', null, {connection: {}}).getNextJob('t')", "getNextJob"},
		{"no such app", "celery", "celery -A nothing worker", "", "", "The module nothing was not found"},
		{"no such program", "celery", "venv/bin/celery -A app worker", "", "", "venv/bin/celery was not found"},
		{"a broker is allowed", "celery", "celery -A app worker", `, "allow": ["queue.invalid:6379"]`, "", "a broker's port"},
		{"eager", "celery", "python -c 'from app import app; app.conf.task_always_eager = True; app.worker_main([\"worker\"])'", "", "", "task_always_eager is on"},
		{"misspelt job", "celery", "celery -A app worker", `, "jobs": {"app.charg": {"sample": []}}`, "", "app.charge"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			expect(t, runProbe(t, projectWith(t, c.stack, c.command, c.settings, testenv.Tree{"other.cjs": c.file}), listProbe), c.failure)
		})
	}
}

func TestScratchBroker(t *testing.T) {
	t.Parallel()
	p := projectWith(t, "bullmq", "node main.cjs", "", nil)
	onlyNode := t.TempDir()
	testenv.Must(t, os.Symlink(testenv.Program(t, "node"), filepath.Join(onlyNode, "node")))
	expect(t, runProbe(t, p, listProbe, "PATH="+onlyNode), "apt install redis-server")

	lent := startRedis(t)
	env := []string{"PATH=" + onlyNode, worker.BrokerVariable + "=" + lent.url() + "/2"}
	lent.call(t, "set", "precious", "1")
	expect(t, runProbe(t, p, listProbe, env...), "the scratch broker is not empty")
	if lent.call(t, "del", "precious") != "1" {
		t.Error("rcf changed a server that was not empty")
	}
	// These are what a killed run leaves.
	lent.call(t, "-n", "2", "mset", "rcf:scratch-owner", "999999", "bull:charge:id", "3")
	expect(t, runProbe(t, p, listProbe, env...), "")
	if keys := lent.call(t, "info", "keyspace"); strings.Contains(keys, "db") {
		t.Errorf("keys were left:\n%s", keys)
	}
}

func TestNothingIsLeftRunning(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := projectWith(t, "celery", "celery -A app worker --hostname $TMPDIR", "", nil)
			// The worker's and the broker's arguments both have this folder.
			temp := shortTempDir(t)
			count := func() (running int) {
				paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
				for _, path := range paths {
					args, _ := os.ReadFile(path)
					running += strings.Count(string(args), temp)
				}
				return running
			}
			cmd := p.Command("probe", "run", "messaging-queue-external/worker-stop")
			cmd.Env = append(os.Environ(), "TMPDIR="+temp)
			testenv.Must(t, cmd.Start())
			eventually(t, "the worker has its children", func() bool { return count() >= 4 })
			testenv.Must(t, cmd.Process.Signal(signal))
			_ = cmd.Wait()
			eventually(t, "every process ends", func() bool { return count() == 0 })

			if signal == syscall.SIGKILL {
				next := p.Command("probe", "run", "jobs-background/apply-time-refusal")
				next.Env = cmd.Env
				testenv.Must(t, next.Run())
			}
			if left, _ := filepath.Glob(filepath.Join(temp, "rcfw*")); len(left) > 0 {
				t.Errorf("these were left: %v", left)
			}
		})
	}
}
