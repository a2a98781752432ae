// Package clitest sets up the scripts in testdata/script, and gives them commands beyond testscript's own.
//
//	testscript.Run(t, clitest.Params("jobs_*"))
package clitest

import (
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rcf/rcf/internal/testenv"
)

// Fenced matches a Markdown code block. Its groups are the file that the sentence before it says to save it as, its language and its text.
var Fenced = regexp.MustCompile("(?s)(?:Save this as\\s`([^`]+)`:\n\n)?```(\\w*)\n(.*?)```\n")

func commands() map[string]func(ts *testscript.TestScript, negated bool, args []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
		"exits": exits,
		"needs": needs,

		"holds":    holds,
		"edit":     edit,
		"copytree": copyTree,
		"sametree": sameTree,
		"sample":   sample,
		"resave":   resave,
		"reformat": reformat,
		"bytes":    writeBytes,

		"jobs-project":     jobsProject,
		"jobs-known-since": jobsKnownSince,
		"jobs-sql":         jobsSQL,
		"holds-lines":      holdsLines,
		"await-text":       awaitText,
		"keep-stdout":      keepStdout,
		"alert-receiver":   alertReceiver,

		"example":  copyExample,
		"gomodule": goModule,
		"packages": linkPackages,
		"snippet":  snippet,
		"swap":     swap,
		"serves":   serves,

		"oneliner": oneLiner,
	}
}

type testKey struct{}

// Params runs the scripts whose names match a pattern. Each setup function is called before each script.
func Params(pattern string, setups ...func(testing.TB, *testscript.Env)) testscript.Params {
	scripts, _ := filepath.Glob(filepath.Join(testenv.Root(), "testdata", "script", pattern+".txtar")) // testscript fails if there are none
	return testscript.Params{
		Files: scripts, Cmds: commands(), RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("CHECKOUT", testenv.Root())
			for _, role := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+role+"_NAME", "test")
				env.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
			}
			for _, setup := range setups {
				setup(env.T().(testing.TB), env)
			}
			return nil
		},
	}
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

// needs skips a script if something that it names is missing: a program, or corpus, postgres or redis,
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
