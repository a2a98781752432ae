package files_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/runner/alert"
	"github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// A fixture is a project's loaded job files, and what their handlers have printed.
type fixture struct {
	*files.Folder
	root string

	mu      sync.Mutex
	printed []string
}

func tryLoad(t testing.TB, tree testenv.Tree) (*fixture, error) {
	t.Helper()
	for name := range tree {
		if strings.HasSuffix(name, ".mjs") {
			testenv.Program(t, "node")
		}
	}
	f := &fixture{root: t.TempDir()}
	dir := filepath.Join(f.root, "jobs")
	tree.Write(t, dir)
	secrets := &redact.Secrets{}
	secrets.Add("s3cret")
	var err error
	f.Folder, err = files.Load(context.Background(), files.Options{Root: f.root, Dir: dir, Env: os.Environ(), Secrets: secrets, Output: func(_, line string) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.printed = append(f.printed, line)
	}})
	if err == nil {
		t.Cleanup(f.Close)
	}
	return f, err
}

func load(t *testing.T, tree testenv.Tree) *fixture {
	t.Helper()
	f, err := tryLoad(t, tree)
	testenv.Must(t, err)
	return f
}

// run makes one attempt at the first job.
func (f *fixture) run(ctx context.Context, input string) error {
	return f.Files[0].Job.Handler(ctx, &jobs.Attempt{
		RunID: "r1", Job: "a", Workspace: "acme", Number: 2, MaxAttempts: 3, DueAt: time.Unix(0, 0), Input: json.RawMessage(input),
	})
}

// output returns the lines since the last call.
func (f *fixture) output() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	lines := f.printed
	f.printed = nil
	return lines
}

const everyField = `"name": "a", "description": "d", "inputSchema": {"type":"object"}, "timeoutMs": 5e3,
	"retryPolicy": {"maxAttempts": 4, "backoff": "linear", "baseDelayMs": 20}, "cron": "0 9 * * 1", "timezone": "Europe/Paris",
	"workspace": "acme", "allowOverlap": true, "catchUp": false, "atMostOnce": true, "spends": true, "alertRoute": {"telegramTopic": 42}`

func TestEveryKindOfFileHasEveryField(t *testing.T) {
	want := files.File{Description: "d", AlertRoute: alert.Route{TelegramTopic: 42}, Job: jobs.Job{
		Name: "a", InputSchema: json.RawMessage(`{"type":"object"}`), Timeout: 5 * time.Second,
		Retry: jobs.RetryPolicy{MaxAttempts: 4, Backoff: jobs.Linear, BaseDelay: 20 * time.Millisecond}, Cron: "0 9 * * 1", Zone: "Europe/Paris",
		Workspace: "acme", AllowOverlap: true, SkipCatchUp: true, AtMostOnce: true, Spends: true,
	}}
	for name, text := range map[string]string{
		"command.json": `{"command": ["go"], ` + everyField + `}`,
		"windows.JSON": "\ufeff" + strings.ReplaceAll(`{"command": ["go"], `+everyField+`}`, "\n", "\r\n"),
		"default.mjs":  `export default {handler() {}, ` + everyField + `}`,
		"named.mjs": `export const { handler, name, description, inputSchema, timeoutMs, retryPolicy, cron, timezone,
			workspace, allowOverlap, catchUp, atMostOnce, spends, alertRoute, helper } = {handler() {}, helper() {}, ` + everyField + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			want.Path = "jobs/" + name
			got := load(t, testenv.Tree{name: text}).Files[0]
			if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(files.File{}, "Job.Handler", "Unrunnable")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	f := load(t, testenv.Tree{"_lib.json": "", ".#a.json": "", "a.test.json": "", "a.schema.json": "", "package.json": "", "a.py": "", "lib/": "", "lib/b.json": ""})
	if f.Files != nil {
		t.Errorf("got %+v", f.Files)
	}
}

func TestABadFileIsNamedWithItsPlace(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.json", `{"name": "a"}`, `jobs/a.json: $.command: is missing`},
		{"a.json", `{"name": "a", "command": "echo hi"}`, `jobs/a.json: $.command: expected array`},
		{"a.json", `{"name": "a", "command": ["x"], "cron": "@daily", "timezone": "Paris"}`, `jobs/a.json: $.timezone: `},
		{"a.json", `{"name": "a", "command": ["x"], "alertRoute": {"webhook": "https://example.com/s3cret"}}`, `jobs/a.json: $.alertRoute.webhook: is not a name`},
		{"a.mjs", `export const name = 'a'`, `jobs/a.mjs: $.handler: is not an exported function`},
		{"a.mjs", `export function handler() {}`, `jobs/a.mjs: $.name: `},
		{"a.mjs", `export default { name: 'a', handler() {}, timeout: 5 }`, `jobs/a.mjs: $.timeout: unknown key; did you mean "timeoutMs"?`},
		{"a.mjs", `export const name = 'a', corn = '* * * * *', handler = () => {}`, `jobs/a.mjs: $.corn: unknown key; did you mean "cron"?`},
		{"a.mjs", `export const name = 'a', atmostonce = true, handler = () => {}`, `jobs/a.mjs: $.atmostonce: unknown key`},
		{"a.mjs", "\nexport const = 1", `jobs/a.mjs:2:14: cannot be imported: SyntaxError`},
		{"a.mjs", "\n\nthrow new Error('no\\nmore')", `jobs/a.mjs:3:7: cannot be imported: Error: no; correct`},
		{"a.mjs", `import 'no-such-package'`, `jobs/a.mjs: cannot be imported: Error [ERR_MODULE_NOT_FOUND]`},
		{"a.mjs", `process.exit(0)`, `jobs/a.mjs: cannot be imported: node exited`},
		{"a.mjs", "\xff\xfee\x00", `jobs/a.mjs: is saved as UTF-16`},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := tryLoad(t, testenv.Tree{c.name: c.text})
			faults, ok := errors.AsType[diag.Faults](err)
			if !ok || !strings.HasPrefix(faults[0].String(), c.want) || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestAModuleWithoutNodeSaysSo(t *testing.T) {
	dir := t.TempDir()
	testenv.Tree{"a.mjs": ""}.Write(t, dir)
	t.Setenv("PATH", dir)
	if _, err := files.Load(t.Context(), files.Options{Root: dir, Dir: dir}); err == nil || !strings.Contains(err.Error(), "a.mjs: needs Node") {
		t.Errorf("got %v", err)
	}
}

func TestOtherExportedValuesAreWarnedOf(t *testing.T) {
	f := load(t, testenv.Tree{"a.mjs": `export const name = 'a', schedule = '* * * * *', helper = () => {}, handler = helper`})
	if warnings := f.Files[0].Warnings; len(warnings) != 1 || warnings[0].Field != "schedule" {
		t.Errorf("got %v", warnings)
	}
}

func TestAScriptSavedOnWindowsIsNamed(t *testing.T) {
	testenv.Program(t, "sh")
	for text, isBroken := range map[string]bool{"#!/bin/sh\n": false, "#!/bin/sh\r\n": true, "\ufeff#!/bin/sh\n": true} {
		dir := t.TempDir()
		testenv.Tree{"a.json": `{"name": "a", "command": ["./a.sh"]}`}.Write(t, dir)
		testenv.Must(t, os.WriteFile(filepath.Join(dir, "a.sh"), []byte(text), 0o777))
		f, err := files.Load(t.Context(), files.Options{Root: dir, Dir: dir})
		testenv.Must(t, err)
		if got := f.Files[0].Unrunnable.Error(); strings.Contains(got, "CRLF") != isBroken {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAValidatorIsNoJSONSchema(t *testing.T) {
	f := load(t, testenv.Tree{"a.mjs": `export default { name: 'a', handler() {}, inputSchema: new (class Zod { type = 'nonsense' })() }`})
	if schema := f.Files[0].Job.InputSchema; schema != nil {
		t.Errorf("got %s", schema)
	}
}

func TestGuessNames(t *testing.T) {
	dir := t.TempDir()
	testenv.Tree{
		"a.json": `{"command": ["x"], "name": "a:1"}`,
		"b.mjs":  "const user = { name: 'Ann' };\nexport const name = `b`;",
		"c.mjs":  `export default { name: "c" }`,
		"d.mjs":  `export const name = compute()`,
		"_e.mjs": `export const name = 'e'`,
	}.Write(t, dir)
	if got := files.GuessNames(dir); !slices.Equal(got, []string{"a:1", "b", "c"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzCommandFile(f *testing.F) {
	f.Add(`{"command": ["go"], "permanentExitCodes": {"65": "bad"}, ` + everyField + `}`)
	f.Add(`{"name": "a", "command": [""], "inputSchema": false}`)
	f.Fuzz(func(t *testing.T, text string) {
		loaded, err := tryLoad(t, testenv.Tree{"a.json": text})
		if err == nil && loaded.Files[0].Job.Name == "" || err != nil && !strings.Contains(err.Error(), "jobs/a.json") {
			t.Errorf("got %v", err)
		}
	})
}
