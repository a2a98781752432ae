package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rcf/rcf/internal/testenv"
)

// TestMain puts this binary on PATH as rcf, for scripts and for tests that start it themselves.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rcf": main})
}

// scriptCommands are what scripts can use beyond testscript's own. A test file may add to them in its init.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"exits": exits,
	"needs": needs,

	"holds":    holds,
	"edit":     edit,
	"copytree": copyTree,
	"sametree": sameTree,
	"sample":   sample,
	"resave":   resave,
}

type testKey struct{}

func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(testenv.Root(), "testdata", "script"),
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("CHECKOUT", testenv.Root())
			for _, role := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+role+"_NAME", "test")
				env.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
			}
			return nil
		},
	})
}

// scriptTest returns the test that a script runs as.
func scriptTest(ts *testscript.TestScript) testing.TB {
	return ts.Value(testKey{}).(testing.TB)
}

// exits runs a program and checks its exit code: exits 3 rcf define validate
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// needs skips a script without what it names: a program, or corpus, postgres or redis,
// whose folder or URL it puts in $CORPUS, $POSTGRES or $REDIS.
func needs(ts *testscript.TestScript, _ bool, names []string) {
	t := scriptTest(ts)
	provided := map[string]func(testing.TB) string{"corpus": testenv.Corpus, "postgres": testenv.Postgres, "redis": testenv.Redis}
	for _, name := range names {
		if provide := provided[name]; provide != nil {
			ts.Setenv(strings.ToUpper(name), provide(t))
		} else {
			testenv.Program(t, name)
		}
	}
}
