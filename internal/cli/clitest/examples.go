package clitest

import (
	"bufio"
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/testenv"
)

// copyExample copies an example into the current folder, and links its packages: example bullmq
func copyExample(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(testenv.Root(), "examples", args[0])
	if _, err := os.Stat(filepath.Join(dir, "package.json")); err == nil {
		linkPackages(ts, false, args)
	}
	// Copy only source files, not anything left over from running the example.
	for _, pattern := range []string{"*.json", "*.mjs", "*.py", "src/*", "rcf/probes.json", "rcf/*.mjs", "rcf/*.py"} {
		names, err := fs.Glob(os.DirFS(dir), pattern)
		ts.Check(err)
		for _, name := range names {
			ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o777))
			ts.Check(os.WriteFile(ts.MkAbs(name), []byte(ts.ReadFile(filepath.Join(dir, name))), 0o666))
		}
	}
}

// linkPackages gives the current folder an example's node_modules: packages bullmq
func linkPackages(ts *testscript.TestScript, _ bool, args []string) {
	packages := filepath.Join(testenv.Root(), "examples", args[0], "node_modules")
	if _, err := os.Stat(packages); err != nil {
		testenv.Skip(scriptTest(ts), "needs npm ci --prefix examples/"+args[0])
	}
	ts.Check(os.Symlink(packages, ts.MkAbs("node_modules")))
}

// snippet saves the code block of a page whose opening comment names a file: snippet README.md lib/queue.js
func snippet(ts *testscript.TestScript, _ bool, args []string) {
	for _, block := range Fenced.FindAllStringSubmatch(ts.ReadFile(args[0]), -1) {
		if strings.HasPrefix(block[3], "// "+args[1]+":") {
			ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(block[3]), 0o666))
			return
		}
	}
	ts.Fatalf("%s shows no %s", args[0], args[1])
}

// goModule makes the current folder a module that uses this checkout, offline and with the
// caches of the test's own build: gomodule example.com/shop
func goModule(ts *testscript.TestScript, _ bool, args []string) {
	goProgram := testenv.Program(scriptTest(ts), "go")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOFLAGS", "CGO_ENABLED"} {
		value, err := exec.Command(goProgram, "env", name).Output()
		ts.Check(err)
		ts.Setenv(name, strings.TrimSpace(string(value)))
	}
	ts.Setenv("GOPROXY", "off")
	for _, name := range []string{"go.mod", "go.sum"} {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(ts.ReadFile(filepath.Join(testenv.Root(), name))), 0o666))
	}
	const ours = "github.com/rcf/rcf"
	ts.Check(ts.Exec("go", "mod", "edit", "-module", args[0], "-require", ours+"@v0.0.0", "-replace", ours+"="+testenv.Root()))
}

// swap replaces text that occurs exactly once in a file: swap src/jobs.mjs OLD NEW
func swap(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if count := strings.Count(text, args[1]); count != 1 {
		ts.Fatalf("%s holds %q %d times", args[0], args[1], count)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o666))
}

// serves runs a program that never exits until it has printed some text: serves TEXT PROGRAM [ARG...]
func serves(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Dir = ts.MkAbs(".")
	cmd.Env = append(os.Environ(), "REDIS_URL="+ts.Getenv("REDIS_URL"), "TMPDIR="+ts.Getenv("TMPDIR"))
	ctx, done := context.WithTimeout(context.Background(), 2*time.Minute)
	defer done()
	var output strings.Builder
	child, err := proc.Start(cmd, proc.Streams{Stdout: func(r io.Reader) {
		defer done()
		for lines := bufio.NewScanner(r); !strings.Contains(output.String(), args[0]) && lines.Scan(); {
			output.WriteString(lines.Text() + "\n")
		}
	}})
	ts.Check(err)
	<-ctx.Done()
	_ = child.End(time.Second) // it is expected to die of the signal
	if !strings.Contains(output.String(), args[0]) {
		ts.Fatalf("it never printed %q:\n%s", args[0], &output)
	}
}

// oneLiner runs the shell command that follows a comment in docs/ci.md: oneliner 'Every verdict'
func oneLiner(ts *testscript.TestScript, negated bool, args []string) {
	_, rest, found := strings.Cut(ts.ReadFile(filepath.Join(testenv.Root(), "docs", "ci.md")), "\n# "+args[0]+"\n")
	if !found {
		ts.Fatalf("docs/ci.md has no comment %q", args[0])
	}
	line, _, _ := strings.Cut(rest, "\n")
	if err := ts.Exec("sh", "-c", line); (err != nil) != negated {
		ts.Fatalf("%s: %v", line, err)
	}
}
