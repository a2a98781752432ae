// Package escape stops text that users wrote from controlling a terminal or a CI runner.
//
//	fmt.Println(escape.Line(title, ""))
package escape

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// Line makes text safe to print as one line. Characters in keep are not escaped.
func Line(text, keep string) string { return Inert(Controls(text, keep)) }

// Controls writes control and text-direction characters as \uXXXX, except for those in keep.
func Controls(text, keep string) string {
	var escaped strings.Builder
	escaped.Grow(len(text))
	for _, r := range text {
		if isControl(r) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// OnGitHub reports whether this is a step of a GitHub Actions job.
func OnGitHub() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// Inert stops GitHub's runner from reading a line of output as a command. The runner looks for :: at the
// start of a line, after any white space, and ##[ anywhere in one. A line of JSON still decodes to the same value.
func Inert(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") && OnGitHub() {
		line = strings.Replace(line, ":", `\u003a`, 1)
	}
	if strings.Contains(line, "##[") && OnGitHub() {
		line = strings.ReplaceAll(line, "##[", `##\u005b`)
	}
	return line
}
