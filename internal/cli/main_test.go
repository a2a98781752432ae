package cli

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this binary on PATH as rcf, for the tests that start it.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rcf": func() { os.Exit(Run(os.Args[1:])) }})
}
