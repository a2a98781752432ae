package report

import (
	"fmt"
	"strings"

	"github.com/rcf/rcf/internal/base/escape"
)

// visible escapes control and text-direction characters, except for line ends and tabs.
func visible(text string) string {
	return escape.Controls(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// clip shortens text to about limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
