package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask is what stands in place of a secret.
const Mask = "***"

const (
	// A shorter value would hide ordinary text, and keeps nobody out.
	shortestSecret = 4
	// A secret shorter than this is masked only as a whole word.
	shortestDistinct = 8
)

// Secrets masks known values in text. The zero value knows none. It is safe for concurrent use.
type Secrets struct {
	mu sync.RWMutex
	// forms holds each secret as it is, and as programs encode it.
	forms []string
	// escaped holds the secrets that have punctuation, which each language escapes in its own way.
	escaped []escapable
}

// AddEnvironment takes NAME=VALUE pairs. It adds the values of those whose names look secret, and the
// passwords in any value.
func (s *Secrets) AddEnvironment(variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if isSecret(name, value) {
			s.Add(value)
		}
		for _, found := range embedded(value, true) {
			password := value[found.from:found.to]
			decoded, _ := url.PathUnescape(password) // without a valid escape, there is no other form
			s.Add(password, decoded)
		}
	}
}

// AddCommand adds the secrets among a command's words: in a URL, a setting, or after a flag such as --token.
func (s *Secrets) AddCommand(words []string) {
	for i, word := range words {
		s.AddEnvironment("=" + word)
		if i > 0 && strings.HasPrefix(words[i-1], "--") && !strings.Contains(words[i-1], "=") && !strings.HasPrefix(word, "-") {
			s.AddEnvironment(words[i-1] + "=" + word)
		}
	}
}

// Add adds values that are secret whatever they look like.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) < shortestSecret || slices.Contains(s.forms, value) {
			continue
		}
		if secret, ok := asEscapable(value); ok {
			s.escaped = append(s.escaped, secret)
		}
		for _, form := range formsOf(value) {
			if !slices.Contains(s.forms, form) {
				s.forms = append(s.forms, form)
			}
		}
	}
}

func formsOf(secret string) []string {
	forms := []string{secret, url.QueryEscape(secret), url.PathEscape(secret)}
	for _, escapeHTML := range []bool{false, true} {
		once := inJSON(secret, escapeHTML)
		forms = append(forms, once, inJSON(once, false), strings.ReplaceAll(once, "/", `\/`))
	}
	if len(secret) < shortestDistinct {
		return forms
	}
	forms = append(forms, hex.EncodeToString([]byte(secret)))
	// Inside longer base64, as in a Basic header, a secret starts at one of three offsets.
	for skipped := range 3 {
		whole := secret[skipped:]
		if whole = whole[:len(whole)/3*3]; len(whole) >= shortestDistinct-2 {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole)), base64.URLEncoding.EncodeToString([]byte(whole)))
		}
	}
	// A private key is printed line by line, and a token without its "Bearer".
	for _, piece := range strings.FieldsFunc(secret, func(r rune) bool { return strings.ContainsRune(" \t\r\n,\"", r) }) {
		if len(piece) >= 2*shortestDistinct {
			forms = append(forms, piece)
		}
	}
	return forms
}

// An escapable secret has a pattern for its spellings. Only text with its longest word can match.
type escapable struct {
	word    string
	pattern func() *regexp.Regexp
}

func asEscapable(secret string) (escapable, bool) {
	const longestSecret = 256
	words := strings.FieldsFunc(secret, func(r rune) bool { return !isAlphanumeric(r) })
	if len(secret) < shortestDistinct || len(secret) > longestSecret || len(words) == 0 || words[0] == secret {
		return escapable{}, false
	}
	var pattern strings.Builder
	for _, r := range secret {
		if isAlphanumeric(r) {
			pattern.WriteRune(r)
		} else {
			// As in a string literal, a URL or HTML, each of which may be inside JSON.
			pattern.WriteString(`(?:\\*` + regexp.QuoteMeta(string(r)) + `|\+|\\+[nrt]|(?i:\\+u[0-9a-f]{4}|(?:\\+x|%(?:25)?)[0-9a-f]{2}){1,4}|&#?\w+;)`)
		}
	}
	return escapable{slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }), lazily(pattern.String())}, true
}

func inJSON(text string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // any string can be encoded
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}

// Mask hides each known secret, the password of any URL, and the value in a setting such as API_KEY=value.
// It also hides the start of a secret where the text was cut: at its end, or before an ellipsis.
func (s *Secrets) Mask(text string) string {
	found := embedded(text, false)
	cuts := []int{len(text)}
	for _, ellipsis := range []string{" ...", "...", "…"} {
		for _, at := range occurrences(text, ellipsis) {
			cuts = append(cuts, at.from)
		}
	}
	s.mu.RLock()
	for _, form := range s.forms {
		for _, at := range occurrences(text, form) {
			if len(form) >= shortestDistinct || isWholeWord(text, at) {
				found = append(found, at)
			}
		}
		for _, cut := range cuts {
			if length := startedBy(text[:cut], form); length > 0 {
				found = append(found, span{cut - length, cut})
			}
		}
	}
	for _, secret := range s.escaped {
		if strings.Contains(text, secret.word) {
			for _, match := range secret.pattern().FindAllStringIndex(text, -1) {
				found = append(found, span{match[0], match[1]})
			}
		}
	}
	s.mu.RUnlock()
	return replace(text, found)
}

func occurrences(text, part string) (found []span) {
	for from := 0; ; {
		at := strings.Index(text[from:], part)
		if at < 0 {
			return found
		}
		from += at + len(part)
		found = append(found, span{from - len(part), from})
	}
}

func isWholeWord(text string, at span) bool {
	inWord := func(i int) bool { return i >= 0 && i < len(text) && isAlphanumeric(rune(text[i])) }
	afterEscape := at.from >= 2 && text[at.from-2] == '\\'
	return (!inWord(at.from-1) || afterEscape) && !inWord(at.to)
}

// startedBy returns how much of the start of a secret the text ends with, if that is enough to matter.
func startedBy(text, secret string) int {
	if len(secret) <= shortestDistinct {
		return 0
	}
	end := text[max(0, len(text)-len(secret)):]
	for _, at := range occurrences(end, secret[:shortestDistinct]) {
		if strings.HasPrefix(secret, end[at.from:]) {
			return len(end) - at.from
		}
	}
	return 0
}

func replace(text string, spans []span) string {
	if spans == nil {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var masked strings.Builder
	done := 0
	for i, next := range spans {
		if i == 0 || next.from > done {
			masked.WriteString(text[done:next.from] + Mask)
		}
		done = max(done, next.to)
	}
	return masked.String() + text[done:]
}
