package report

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// visible spells control and text-direction characters as \uXXXX, except for line ends and tabs.
func visible(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// clip shortens text to about limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// OnGitHub reports whether this is a step of a GitHub Actions job.
func OnGitHub() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// Inert keeps a line of output from being a command to GitHub's runner, which obeys :: at the
// start of a line, after any white space, and ##[ anywhere in one. JSON keeps its value.
func Inert(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") && OnGitHub() {
		line = strings.Replace(line, ":", `\u003a`, 1)
	}
	if strings.Contains(line, "##[") && OnGitHub() {
		line = strings.ReplaceAll(line, "##[", `##\u005b`)
	}
	return line
}
