package service_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/service"
	"github.com/rcf/rcf/internal/testenv"
)

// copyOf applies blueprints to a copy of a folder of this repository, which shares its node_modules.
func copyOf(t *testing.T, folder string, args ...string) probetest.Project {
	t.Helper()
	skipIfShort(t)
	p, source := probetest.Apply(t, args...), filepath.Join(testenv.Root(), folder)
	entries, err := os.ReadDir(source)
	testenv.Must(t, err)
	for _, entry := range entries {
		switch from, to := filepath.Join(source, entry.Name()), filepath.Join(p.Dir, entry.Name()); {
		case entry.Name() == "rcf":
			copyFile(t, filepath.Join(from, "probes.json"), filepath.Join(to, "probes.json"))
		case entry.Name() == "node_modules":
			testenv.Must(t, os.Symlink(from, to))
		case !entry.IsDir():
			copyFile(t, from, to)
		case entry.Name() != ".rcf":
			testenv.Must(t, os.CopyFS(to, os.DirFS(from)))
		}
	}
	if _, err := os.Stat(filepath.Join(source, "package.json")); err == nil {
		testenv.Program(t, "node")
		if _, err := os.Stat(filepath.Join(source, "node_modules")); err != nil {
			testenv.Skip(t, "needs npm ci in "+folder)
		}
	}
	return p
}

func copyFile(t *testing.T, from, to string) {
	t.Helper()
	text, err := os.ReadFile(from)
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(to, text, 0o666))
}

func edit(t *testing.T, p probetest.Project, file, old, replacement string) {
	t.Helper()
	path := filepath.Join(p.Dir, file)
	text, err := os.ReadFile(path)
	testenv.Must(t, err)
	if !strings.Contains(string(text), old) {
		t.Fatalf("%s does not have %q", file, old)
	}
	testenv.Must(t, os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o666))
}

func needPython(t *testing.T, modules string) {
	t.Helper()
	skipIfShort(t)
	if exec.Command(testenv.Program(t, "python3"), "-c", "import "+modules).Run() != nil {
		testenv.Skip(t, "needs Python with "+modules)
	}
}

// example sets one up as its README says, with its dependency in a variable.
func example(t *testing.T, name, variable, url string) probetest.Project {
	t.Helper()
	folder := filepath.Join("examples", name)
	p := copyOf(t, folder, append(slices.Clone(shelf), "--answers", filepath.Join(testenv.Root(), folder, "answers.json"))...)
	edit(t, p, "rcf/probes.json", `"env": {`, `"env": {"`+variable+`": "`+url+`", `)
	return p
}

func TestExpressExample(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	p := example(t, "service-express", "DATABASE_URL", testenv.Postgres(t))
	runProbes(t, p).expect(t, nil, nil, "")

	edit(t, p, "src/logging.js", "serializers:", "unused:")
	edit(t, p, "src/server.js", `database?.on("error"`, `database?.on("unused"`)
	runProbes(t, p, logging+"/log-safety", essentials+"/dependency-outage").expect(t, []string{
		"a secret is not logged [Authorization]", "a secret is not logged [Cookie]", "a secret is not logged [query]",
		"the process outlives the cut [DATABASE_URL]",
	}, nil, "error listener")
}

func TestFastAPIExample(t *testing.T) {
	needPython(t, "fastapi, redis, structlog, uvicorn")
	t.Parallel()
	p := example(t, "service-fastapi", "REDIS_URL", testenv.Redis(t))
	runProbes(t, p).expect(t, nil, nil, "")

	edit(t, p, "app/main.py", "await asyncio.sleep(1)", `__import__("time").sleep(1)`)
	edit(t, p, "app/main.py", "edge.install(app)", "edge.install(app)\nfrom fastapi.middleware.cors import CORSMiddleware\n"+
		`app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_credentials=True)`)
	runProbes(t, p, essentials+"/health-endpoints", rest+"/cors").expect(t, []string{
		"a slow request does not hold it up [*]", "an unknown origin gets no access with credentials [*]",
	}, nil, "do not block the event loop")
}

func TestGoExample(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	p := example(t, "service-go", "DATABASE_URL", testenv.Postgres(t))
	// The example belongs to this module, so it is built where it is.
	edit(t, p, "rcf/probes.json", `"-o", ".rcf/service"`,
		`"-C", "`+filepath.Join(testenv.Root(), "examples/service-go")+`", "-buildvcs=false", "-o", "`+filepath.Join(p.Dir, ".rcf/service")+`"`)
	runProbes(t, p).expect(t, nil, nil, "")
}

const nodeServices = "internal/probes/service/testdata/node"

func TestFastify(t *testing.T) {
	t.Parallel()
	p := copyOf(t, nodeServices, errorRules, lifecycle, "--answer", "max-body-bytes=1000")
	config := service.Config{Command: []string{"node", "fastify.js"}, Routes: routes()}
	runProbes(t, withService(t, p, config), errorRules, lifecycle+"/shutdown").expect(t, nil, nil, "")

	p = copyOf(t, nodeServices, lifecycle, "--answer", "stop-within-ms=3000")
	config.Env = map[string]string{"KEEP_CONNECTIONS": "1"}
	runProbes(t, withService(t, p, config), lifecycle+"/shutdown").
		expect(t, []string{"it exits in time", "keep-alive connections do not delay the exit"}, nil, "closeIdleConnections")
}

func TestLinesFromNpmAreNotTheServices(t *testing.T) {
	t.Parallel()
	p := copyOf(t, nodeServices, logging, "--answer", "log-preset=pino", "--answer", "request-id-field=reqId", "--answer", "identity-fields=hostname")
	config := service.Config{Command: []string{testenv.Program(t, "npm"), "start"}, Routes: routes(), Env: map[string]string{"npm_config_update_notifier": "false"}}
	runProbes(t, withService(t, p, config), logging+"/log-lines").expect(t, nil, nil, "")
}

// runOnADefaultApp leaves out the probes that would tell nothing of a framework's defaults, since each costs a start.
func runOnADefaultApp(t *testing.T, folder string, config service.Config) run {
	t.Helper()
	return runProbes(t, withService(t, copyOf(t, folder, shelf...), config),
		logging, errorRules, rest+"/problem-details", lifecycle+"/start-failure", lifecycle+"/shutdown")
}

// defaultFailures are what both frameworks' first apps get wrong.
func defaultFailures() []string {
	return []string{
		"every line is one JSON object", "every line is one JSON object, also after hostile requests",
		"the response is JSON with a code and a message", "that response is JSON with a code and a message",
		"the failure is logged at error level with its request's id",
		"an error is a problem document [*]", "a request's id is echoed [*]", "a request without an id is given one [*]",
		"a request in progress completes",
	}
}

func TestDefaultExpressAppIsToldWhatToChange(t *testing.T) {
	t.Parallel()
	config := service.Config{Command: []string{"node", "express-default.js"}, Routes: routes(), Env: map[string]string{"NODE_ENV": "development"}}
	runOnADefaultApp(t, nodeServices, config).expect(t, append(defaultFailures(),
		"a secret is not logged [malformed body]", "the response shows no stack, file path, SQL or server address", "that response shows no stack, file path, SQL or server address",
		"a client's mistake is not logged as an error", "with its port taken, it exits non-zero",
	), nil, "NODE_ENV was development")
}

func TestDefaultFlaskAppIsToldWhatToChange(t *testing.T) {
	needPython(t, "flask")
	t.Parallel()
	config := service.Config{Command: []string{"python3", "-m", "flask", "run", "--port", "$PORT"}, Routes: routes()}
	runOnADefaultApp(t, "internal/probes/service/testdata/flask", config).
		expect(t, append(defaultFailures(), "a secret is not logged [query]"), nil, "development server")
}

func TestPythonsBufferHidesNeitherLostLinesNorALeak(t *testing.T) {
	needPython(t, "json")
	t.Parallel()
	config := service.Config{Command: []string{"python3", "app.py"}, Routes: map[string]service.Route{"ok": {Path: "/"}}, Env: map[string]string{"PYTHONUNBUFFERED": ""}}
	runProbes(t, withService(t, copyOf(t, "internal/probes/service/testdata/buffered", logging), config)).
		expect(t, []string{"it writes log lines", "a secret is not logged [query]"}, nil, "print to a pipe is buffered")
}
