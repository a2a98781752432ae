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

// With -short, which goes with -race, TestScript runs only the scripts in which rcf does the most at once.
func TestScript(t *testing.T) {
	params := clitest.Params("*")
	if testing.Short() {
		params.Files = nil
		for _, pattern := range []string{"add_applies", "update_merges", "probe_secrets", "probe_recursive", "probe_targets", "jobs_queue_http", "jobs_queue_modules", "jobs_queue_signals"} {
			params.Files = append(params.Files, clitest.Params(pattern).Files...)
		}
	}
	testscript.Run(t, params)
}

// TestJobsOnPostgres repeats the scripts that TestScript runs on SQLite and that do not depend on the database.
func TestJobsOnPostgres(t *testing.T) {
	testenv.Slow(t)
	testscript.Run(t, clitest.Params("jobs_queue_*", func(t testing.TB, env *testscript.Env) {
		env.Setenv(config.URLVariable, testenv.Postgres(t))
	}))
}
