package escape_test

import (
	"testing"

	"github.com/rcf/rcf/internal/base/escape"
)

func TestInertLines(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "true")
	for line, want := range map[string]string{
		"  \t::error::x": "  \t\\u003a:error::x", "a ##[group]b": `a ##\u005bgroup]b`, "std::vector at ::1": "std::vector at ::1",
	} {
		if got := escape.Inert(line); got != want {
			t.Errorf("%q became %q", line, got)
		}
	}
	t.Setenv("GITHUB_ACTIONS", "")
	if got := escape.Inert("::1 ##[a]"); got != "::1 ##[a]" {
		t.Errorf("elsewhere it became %q", got)
	}
}

func TestControls(t *testing.T) {
	if got, want := escape.Controls("é\x1b[2J\t\n\u202e\u2028\u0085", "\t"), "é\\u001b[2J\t\\u000a\\u202e\\u2028\\u0085"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
