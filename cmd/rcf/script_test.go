package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rcf/rcf/internal/cli/clitest"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/testenv"
)

// TestMain puts this binary on PATH as rcf, for the scripts.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rcf": main})
}

func TestScript(t *testing.T) {
	testscript.Run(t, clitest.Params("*"))
}

// TestJobsOnPostgres repeats the scripts that TestScript runs on SQLite and that do not depend on the database.
func TestJobsOnPostgres(t *testing.T) {
	testscript.Run(t, clitest.Params("jobs_queue_*", func(t testing.TB, env *testscript.Env) {
		env.Setenv(config.URLVariable, testenv.Postgres(t))
	}))
}
