// Package markdown puts users' text into a Markdown page, where it stays text.
package markdown

import (
	"strings"
	"unicode"
)

// Line returns text as part of one line: a heading, a link or a table's cell.
func Line(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	isWord := func(i int) bool {
		return 0 <= i && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var line strings.Builder
	leadingDigits := 0
	for i, r := range runes {
		opensBlock := i == 0 && strings.ContainsRune("-+=", r) || i > 0 && i == leadingDigits && (r == '.' || r == ')') && !isWord(i+1)
		if opensBlock || strings.ContainsRune("\\`*[]<>#|~&$", r) || r == '_' && (!isWord(i-1) || !isWord(i+1)) {
			line.WriteByte('\\')
		}
		if i == leadingDigits && unicode.IsDigit(r) {
			leadingDigits++
		}
		line.WriteRune(r)
	}
	return line.String()
}

// Text returns text as paragraphs, one for each of its lines.
func Text(text string) string {
	var paragraphs []string
	for line := range strings.Lines(text) {
		if paragraph := Line(line); paragraph != "" {
			paragraphs = append(paragraphs, paragraph)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
