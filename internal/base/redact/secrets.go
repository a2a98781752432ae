package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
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

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)KEY|_PWD$|(^|[_.-])(KEYS?|PASS|PW|PAT|AUTH|AUTHORIZATION|BEARER|JWT|DSN|WEBHOOK|COOKIE|SALT|SIGNATURE)($|[_.-])`)
	})
	// A password may hold an @ that was not escaped, so the last one before the path ends it.
	urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:(?:\\?/){2}[^\s:/"\\]*:([^\s/"]+)@`) })
	urlToken    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://([^\s:/@"\\]{20,})@`) })
	assignment  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([A-Za-z][\w.-]*)=([^\s"'\\&,;]+)`) })
)

// Secrets masks known values in text. The zero value knows none. It is safe for concurrent use.
type Secrets struct {
	mu sync.RWMutex
	// forms holds each secret as it is, and as programs encode it.
	forms []string
}

// AddEnvironment takes NAME=VALUE pairs. It adds the values of those whose names look secret, and the
// passwords in any value.
func (s *Secrets) AddEnvironment(variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if secretName().MatchString(name) && !isSetting(name, value) {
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

// isSetting tells AUTH_ENABLED=true, MAX_TOKENS=4096 and SSH_AUTH_SOCK=/run/agent from secrets.
func isSetting(name, value string) bool {
	if filepath.IsAbs(value) {
		_, err := os.Stat(value)
		return err == nil
	}
	isCount := len(value) < shortestDistinct && strings.Trim(value, "0123456789") == "" && !strings.Contains(strings.ToUpper(name), "PASS")
	return isCount || slices.Contains([]string{"true", "false", "none", "null", "auto", "enabled", "disabled"}, strings.ToLower(value))
}

// Add adds values that are secret whatever they look like.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) < shortestSecret {
			continue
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

func inJSON(text string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // any string can be encoded
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}

type span struct{ from, to int }

// embedded finds the passwords of URLs, and the values in settings such as API_KEY=value.
// In a variable's value any secret-looking name counts. In other text it must be in capitals, or "password".
func embedded(text string, anyCase bool) (found []span) {
	if strings.Contains(text, "@") {
		for _, match := range slices.Concat(urlPassword().FindAllStringSubmatchIndex(text, -1), urlToken().FindAllStringSubmatchIndex(text, -1)) {
			found = append(found, span{match[2], match[3]})
		}
	}
	if !strings.Contains(text, "=") {
		return found
	}
	for _, match := range assignment().FindAllStringSubmatchIndex(text, -1) {
		name, value := text[match[2]:match[3]], text[match[4]:match[5]]
		counts := anyCase || name == strings.ToUpper(name) || strings.EqualFold(name, "password")
		if counts && secretName().MatchString(name) && !isSetting(name, value) {
			found = append(found, span{match[4], match[5]})
		}
	}
	return found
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
	inWord := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		letter := text[i] | 0x20
		return 'a' <= letter && letter <= 'z' || '0' <= text[i] && text[i] <= '9'
	}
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
