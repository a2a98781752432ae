package engine

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

// A word is one argument of a script's command.
type word struct {
	text         string
	quoted       bool
	line, column int
}

// A scanner cuts a script into commands. A quoted word may span lines.
type scanner struct {
	rest         string
	line, column int
}

func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	if last := strings.LastIndexByte(taken, '\n'); last >= 0 {
		s.line, s.column = s.line+strings.Count(taken, "\n"), n-last
	} else {
		s.column += n
	}
	return taken
}

func (s *scanner) takeUntil(stops string) string {
	if end := strings.IndexAny(s.rest, stops); end >= 0 {
		return s.take(end)
	}
	return s.take(len(s.rest))
}

// command returns the next line's words, which are none for a blank line or a comment.
// With an error, the last word is the one at fault.
func (s *scanner) command() ([]word, error) {
	var words []word
	for s.rest != "" {
		next := word{line: s.line, column: s.column}
		switch s.rest[0] {
		case '\n':
			s.take(1)
			return words, nil
		case ' ', '\t', '\r':
			s.take(1)
		case '#':
			s.takeUntil("\n")
		case '\'':
			var closed bool
			next.quoted = true
			next.text, closed = s.quotedText()
			if words = append(words, next); !closed {
				return words, errors.New("this quote is never closed")
			}
		default:
			next.text = s.takeUntil(" \t\r\n")
			words = append(words, next)
		}
	}
	return words, nil
}

func (s *scanner) quotedText() (text string, closed bool) {
	var parts []string
	for strings.HasPrefix(s.rest, "'") {
		s.take(1)
		parts = append(parts, s.takeUntil("'"))
		if s.rest == "" {
			return "", false
		}
		s.take(1)
	}
	return strings.Join(parts, "'"), true
}

// openingComment joins the comment lines that a script starts with.
func openingComment(script string) string {
	var words []string
	for line := range strings.Lines(strings.TrimSpace(script)) {
		text, isComment := strings.CutPrefix(line, "#")
		if !isComment {
			break
		}
		words = append(words, strings.Fields(text)...)
	}
	return strings.Join(words, " ")
}

func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.text
	}
	return all
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\w+|\$\{[\w.-]+\}`) })

// expand replaces $NAME and ${NAME} in a word that is not quoted. An unknown name stays as it is, for a shell to see.
func (w word) expand(lookUp func(name string) (string, bool)) string {
	if w.quoted || !strings.Contains(w.text, "$") {
		return w.text
	}
	return reference().ReplaceAllStringFunc(w.text, func(match string) string {
		if text, known := lookUp(strings.Trim(match, "${}")); known {
			return text
		}
		return match
	})
}
