package files_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

func TestWhatAnAttemptLeavesBehindDoesNotFailTheNext(t *testing.T) {
	f := load(t, evaluator)
	for _, leftover := range []string{
		`later.then(() => { throw new Error('from the first') })`,
		`later.then(() => setTimeout(() => { throw new Error('from the first') }))`,
		`later.then(() => process.exit(3))`,
	} {
		testenv.Must(t, f.evaluate(t.Context(), `const later = new Promise((go) => { globalThis.go = go }); `+leftover))
		if err := f.evaluate(t.Context(), `go(); await new Promise((done) => setTimeout(done, 50))`); err != nil {
			t.Errorf("%s: the next attempt got %v", leftover, err)
		}
		if printed := f.output(); len(printed) == 0 || !strings.HasPrefix(printed[0], "uncaught outside any attempt") {
			t.Errorf("%s: printed %q", leftover, printed)
		}
		testenv.Must(t, f.evaluate(t.Context(), `if (globalThis.go) throw new Error('the process was used again')`))
	}
}

func TestAnAttemptsFolderAndVariablesDoNotReachTheNext(t *testing.T) {
	f := load(t, evaluator)
	for change, fails := range map[string]bool{
		`process.env.TENANT = 'acme'`:            false,
		`process.chdir('..'); throw new Error()`: true,
		`const fs = await import('node:fs'); fs.mkdirSync('gone'); process.chdir('gone'); fs.rmSync('../gone', { recursive: true })`: runtime.GOOS == "windows",
	} {
		if err := f.evaluate(t.Context(), change); (err != nil) != fails {
			t.Errorf("%s: got %v", change, err)
		}
		f.output()
		testenv.Must(t, f.evaluate(t.Context(), `console.log(process.env.TENANT, process.cwd() === (await import('node:fs')).realpathSync(process.env.PWD))`))
		if got := f.output(); !slices.Equal(got, []string{"undefined true"}) {
			t.Errorf("%s: the next attempt printed %q", change, got)
		}
	}
}

func TestASignalFromOutside(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no SIGTERM")
	}
	testenv.Must(t, load(t, evaluator).evaluate(t.Context(),
		`process.kill(process.pid, 'SIGTERM'); await new Promise((done) => process.once('SIGTERM', done)); job.signal.throwIfAborted()`))
	for script, want := range map[string]bool{"kill $$": true, "exit 143": true, "exit 15": false, "kill -KILL $$": false} {
		err := load(t, testenv.Tree{"a.json": `{"name": "a", "command": ["sh", "-c", "` + script + `"]}`}).run(t.Context(), `{}`)
		if err == nil || errors.Is(err, jobs.ErrTerminated) != want || strings.Contains(err.Error(), "%") {
			t.Errorf("%s: got %v", script, err)
		}
	}
}

func TestAnInterruptReachesAModulesSignal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("processes are ended at once there")
	}
	f := load(t, evaluator)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && len(f.output()) == 0 {
			time.Sleep(time.Millisecond)
		}
		interrupt()
	}()
	err := f.evaluate(ctx, `console.log('started'); await new Promise((done) => { job.signal.onabort = done }); console.log('cleaned up')`)
	if printed := f.output(); !errors.Is(err, context.Canceled) || !slices.Equal(printed, []string{"cleaned up"}) {
		t.Errorf("got %v, and %q", err, printed)
	}
}

func TestAModuleGetsNumbersExactlyOrNotAtAll(t *testing.T) {
	f := load(t, testenv.Tree{"a.mjs": `export default { name: 'a', handler() {} }`})
	for input, isExact := range map[string]bool{
		`[9007199254740991, 0.1234567890123456789, "1234567890123456789"]`: true, `[1e21, -100000000000000000000.0, 1.5E+300]`: true,
		`{"id": 1234567890123456789}`: false, `[[-9007199254740993]]`: false, `1.234567890123456789e18`: false, `1152921504606846976`: false, `1e999`: false,
	} {
		if checked, ran := f.Files[0].CheckInput([]byte(input)), f.run(t.Context(), input); (checked == nil) != isExact || (ran == nil) != isExact {
			t.Errorf("%s: got %v at enqueue, and %v in the worker", input, checked, ran)
		}
	}
}

func TestASecretIsMaskedAnywhereInALine(t *testing.T) {
	f := load(t, evaluator)
	testenv.Must(t, f.evaluate(t.Context(), `for (const n of [4093, 16381, 65533, 2e6]) console.log(' '.repeat(n) + 's3cret')`))
	var got []string
	for _, line := range f.output() {
		got = append(got, strings.TrimSpace(line))
	}
	if want := []string{"***", "***", "***", "... (line cut at 1 MiB)"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPWDIsWhereAHandlerRuns(t *testing.T) {
	f := load(t, evaluator)
	testenv.Must(t, f.evaluate(t.Context(), `console.log(process.env.PWD)`))
	if got := f.output(); !slices.Equal(got, []string{f.root}) {
		t.Errorf("got %q", got)
	}
}
