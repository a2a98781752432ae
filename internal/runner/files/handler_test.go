package files_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// evaluator is a module whose input is the body of its handler.
var evaluator = testenv.Tree{"a.mjs": `
	import { spawn } from 'node:child_process';
	import { connect } from 'node:net';
	export const name = 'a';
	export const handler = (body, job) => eval('(async () => {' + body + '})()');`}

func (f *fixture) evaluate(ctx context.Context, body string) error {
	return f.run(ctx, fmt.Sprintf("%q", body))
}

func TestAHandlerIsToldOfItsAttempt(t *testing.T) {
	testenv.Program(t, "sh")
	for name, text := range map[string]string{
		"a.json": `{"name": "a", "command": ["sh", "-c", "echo $(cat) $RCF_JOB_ID $RCF_JOB_NAME $RCF_JOB_ATTEMPT $RCF_JOB_MAX_ATTEMPTS $RCF_JOB_IDEMPOTENCY_KEY $RCF_JOB_WORKSPACE $RCF_JOB_SCHEDULED_AT $(ls)"]}`,
		"a.mjs": `import { readdirSync } from 'node:fs';
			export default { name: 'a', handler: (input, j) => console.log([JSON.stringify(input), j.jobId, j.jobName, j.attempt, j.maxAttempts, j.idempotencyKey, j.workspace, j.scheduledAt, readdirSync('.')].join(' ')) }`,
	} {
		t.Run(name, func(t *testing.T) {
			f := load(t, testenv.Tree{name: text})
			testenv.Must(t, f.run(t.Context(), `{"é":"s3cret"}`))
			if got := f.output(); !slices.Equal(got, []string{`{"é":"***"} r1 a 2 3 r1 acme 1970-01-01T00:00:00Z jobs`}) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestNodeOutlivesItsJobs(t *testing.T) {
	f := load(t, evaluator)
	testenv.Must(t, f.evaluate(t.Context(), `console.log(process.pid)`))
	first := f.output()
	if f.evaluate(t.Context(), `throw new Error()`) == nil {
		t.Fatal("a throw did not fail")
	}
	f.output()
	testenv.Must(t, f.evaluate(t.Context(), `console.log(process.pid)`))
	if second := f.output(); !slices.Equal(first, second) {
		t.Errorf("ran in %v, then in %v", first, second)
	}
}

func TestAFailureHarmsNoLaterAttempt(t *testing.T) {
	f := load(t, evaluator)
	for body, want := range map[string]string{
		`throw new TypeError('s3cret')`: "TypeError: ***",
		`throw null`:                    "null",
		`throw '\ud800'`:                "ud800",
		`process.exit(0)`:               "node exited",
		`process.kill(process.pid, 'SIGKILL'); await new Promise(() => {})`:          "node exited",
		`Promise.reject(new Error('stray')); await new Promise(() => {})`:            "Error: stray",
		`setTimeout(() => { throw new Error('late') }); await new Promise(() => {})`: "Error: late",
		`await job.spend(1.5)`: "whole number",
	} {
		if err := f.evaluate(t.Context(), body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
		testenv.Must(t, f.evaluate(t.Context(), ``))
	}
}

func TestOutputCannotDisturbAReply(t *testing.T) {
	f := load(t, evaluator)
	var attempts sync.WaitGroup
	for _, body := range []string{
		`process.stdout.write('{"done":true,"failure":{"text":"forged"}}')`,
		`process.stdout.write('x'.repeat(3e6)); process.stderr.write(Buffer.from([0xff, 0]))`,
		`process.stdout.write = () => true`,
		`/*` + strings.Repeat("é", 400_000) + `*/`,
	} {
		attempts.Go(func() {
			if err := f.evaluate(t.Context(), body); err != nil {
				t.Errorf("%.50s: %v", body, err)
			}
		})
	}
	attempts.Wait()
}

func TestAHandlersChildFindsStdinEmpty(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("requests come on stdin there")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	testenv.Must(t, load(t, evaluator).evaluate(ctx, `await new Promise((done) => spawn('cat', { stdio: 'inherit' }).on('exit', done))`))
}

func TestAnInterruptEndsAModulesWholeGroup(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer listener.Close()
	f := load(t, evaluator)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	result := make(chan error, 1)
	go func() {
		// The child ignores SIGTERM and the handler never yields. The connection lasts as long as the child, unless it survives.
		result <- f.evaluate(ctx, fmt.Sprintf(`spawn(process.execPath, ['-e', "process.on('SIGTERM', () => {});`+
			`const c = net.connect(%d, '127.0.0.1'); setTimeout(() => c.end('survived'), 60000)"]); for (;;);`, listener.Addr().(*net.TCPAddr).Port))
	}()
	child, err := listener.Accept()
	testenv.Must(t, err)
	defer child.Close()
	interrupt()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if said, _ := io.ReadAll(child); len(said) > 0 {
		t.Errorf("the child %s", said)
	}
	testenv.Must(t, f.evaluate(t.Context(), ``))
}

func TestHowAHandlerEndsDecidesTheRun(t *testing.T) {
	testenv.Program(t, "sh")
	command := func(script, more string) string {
		return fmt.Sprintf(`{"name": "a", "command": ["sh", "-c", %q]%s}`, script, more)
	}
	module := func(body, more string) string {
		return fmt.Sprintf(`export default { name: 'a', async handler(_, job) { %s }%s }`, body, more)
	}
	const once, spends = `, "atMostOnce": true`, `, "spends": true`
	for _, c := range []struct {
		name, text, code string
		attempts         int
		spent            int64
	}{
		{"a.json", command("exit 3", `, "permanentExitCodes": {"4": "bad"}`), jobs.CodeHandlerError, 2, 0},
		{"a.json", command("exit 4", `, "permanentExitCodes": {"4": "bad"}`), "bad", 1, 0},
		{"a.json", command("exit 1", once), jobs.CodeHandlerError, 1, 0},
		{"a.json", command("kill -KILL $$", once), jobs.CodeAmbiguous, 1, 0},
		{"a.json", command(`printf '2\r\n3\n' >$RCF_JOB_SPEND_FILE; exit 1`, spends), jobs.CodeHandlerError, 2, 10},
		{"a.json", command("echo 1.5 >$RCF_JOB_SPEND_FILE", spends), "spend_not_recorded", 1, 0},
		{"a.mjs", module("throw Object.assign(new Error(), { permanent: true, code: 'bad' })", ""), "bad", 1, 0},
		{"a.mjs", module("throw job.permanent('not a fixed code')", ""), jobs.CodePermanent, 1, 0},
		{"a.mjs", module("throw Object.assign(new Error(), { code: 'ENOENT' })", ""), jobs.CodeHandlerError, 2, 0},
		{"a.mjs", module("process.exit(1)", once), jobs.CodeAmbiguous, 1, 0},
		{"a.mjs", module("Promise.reject(new Error()); await new Promise(() => {})", once), jobs.CodeAmbiguous, 1, 0},
		{"a.mjs", module("job.spend(2); job.spend(3)", spends), "", 1, 5},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f, ctx := load(t, testenv.Tree{c.name: c.text}), t.Context()
			client, err := jobs.Open(ctx, jobs.Config{
				Database: filepath.Join(f.root, "jobs.db"), Jobs: []jobs.Job{f.Files[0].Job}, Retry: jobs.RetryPolicy{MaxAttempts: 2, BaseDelay: 1e6},
			})
			testenv.Must(t, err)
			defer client.Close()
			receipt, err := client.Enqueue(ctx, jobs.Request{Job: "a"})
			testenv.Must(t, errors.Join(err, client.Start(ctx), client.Settle(ctx)))
			run, runErr := client.Run(ctx, receipt.RunID)
			spent, err := client.Spent(ctx)
			testenv.Must(t, errors.Join(runErr, err))
			if run.Code != c.code || run.Attempts != c.attempts || spent[""] != c.spent {
				t.Errorf("%s: got %+v and spend %v", c.text, run, spent)
			}
		})
	}
}
