package setup_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rcf/rcf/internal/probes/setup"
)

func TestServiceIsProposedFromTheProjectsFiles(t *testing.T) {
	const program = "package main\n"
	goBuild := func(folder string) string {
		return "go|build|-o|" + setup.GoBinary() + "|" + folder + " then " + setup.GoBinary()
	}
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a Procfile comes first": {map[string]string{
			"Procfile": "# web: old\nworker: celery\nweb: gunicorn app:app -b :$PORT\n", "package.json": `{"scripts": {"start": "vite"}}`,
		}, "gunicorn|app:app|-b|:$PORT"},
		"a Procfile from Windows":  {map[string]string{"Procfile": "\uFEFFweb:node app.js\r\nworker: x\r\n"}, "node|app.js"},
		"a Procfile in UTF-16":     {map[string]string{"Procfile": "\xff\xfew\x00e\x00b\x00:\x00 \x00x\x00\r\x00\n\x00"}, "x"},
		"a Procfile with a shell":  {map[string]string{"Procfile": "web: ./migrate && ./app -w $WORKERS"}, "sh|-c|./migrate && ./app -w $WORKERS"},
		"a Procfile without web":   {map[string]string{"Procfile": "worker: x", "package.json": `{}`, "server.js": ""}, "node|server.js"},
		"a start script":           {map[string]string{"package.json": `{"scripts": {"start": "NODE_ENV=production node 'my app.js'", "build": "vite"}}`}, "node|my app.js"},
		"a package's own program":  {map[string]string{"package.json": `{"scripts": {"start": "tsx src/main.ts"}, "devDependencies": {"tsx": "4"}}`}, "node_modules/.bin/tsx|src/main.ts"},
		"another program":          {map[string]string{"package.json": `{"scripts": {"start": "python app.py"}}`}, "npm|run|start"},
		"built files":              {map[string]string{"package.json": `{"scripts": {"start": "nest start", "start:prod": "node dist/main", "build": "nest build"}}`}, "npm|run|build then node|dist/main"},
		"a script that needs npm":  {map[string]string{"package.json": `{"scripts": {"start": "tsc && node out.js"}}`}, "npm|run|start"},
		"a package's main":         {map[string]string{"package.json": `{"main": "./index.js"}`, "index.js": ""}, "node|./index.js"},
		"a broken package.json":    {map[string]string{"package.json": `{"scripts": `}, "error: package.json"},
		"a Go program":             {map[string]string{"go.mod": "", "main.go": program, "package.json": `{"scripts": {"lint": "x"}}`}, goBuild(".")},
		"a Go program under cmd":   {map[string]string{"go.mod": "", "gen.go": "//go:build ignore\n\n" + program, "cmd/shop/main.go": program}, goBuild("./cmd/shop")},
		"a Go server among others": {map[string]string{"go.mod": "", "cmd/migrate/main.go": program, "cmd/api/main.go": program}, goBuild("./cmd/api")},
		"several Go programs":      {map[string]string{"go.mod": "", "cmd/a/main.go": program, "cmd/b/main.go": program}, "error: several programs could be the service: ./cmd/a, ./cmd/b"},
		"a Go library":             {map[string]string{"go.mod": "", "lib.go": "package lib\n"}, "error: found no web process"},
	} {
		files := fstest.MapFS{}
		for path, text := range test.files {
			files[path] = &fstest.MapFile{Data: []byte(text)}
		}
		plan, err := setup.Service(files, setup.ServiceOptions{})
		got := strings.TrimPrefix(strings.Join(plan.Service.Build, "|")+" then "+strings.Join(plan.Service.Command, "|"), " then ")
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != test.want && (err == nil || !strings.HasPrefix(got, test.want)) {
			t.Errorf("%s gives %q, want %q", name, got, test.want)
		}
	}
}
