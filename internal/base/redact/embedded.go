package redact

import (
	"regexp"
	"strings"
)

// The first group of each is the secret.
var (
	// A password may hold an @ or a slash that was not escaped. Digits before a slash are a port.
	urlPassword = lazily(`:(?:\\?/){2}[^\s:/"\\\[]*:([^\s/"]+|\d*[^\s/"\d@,\\][^\s"@,]*)@`)
	// In a variable, no quote can end the URL.
	variablePassword = lazily(`^[\w+.-]+://[^\s:/\[]*:([^/]+)@`)
	urlToken         = lazily(`://([^\s:/@"\\]{20,})@`)
	redisPassword    = lazily(`rediss?://([^\s:/@"\\]+)@`)
	mysqlPassword    = lazily(`\w:([^\s"]+)@(?:tcp|unix)\(`)
	authorization    = lazily(`(?:Bearer|(?i:authorization)\W{1,8}\w+) +([\w.~+/=-]{12,})`)
)

type span struct{ from, to int }

// embedded finds the passwords of URLs, the credentials of headers, and the values in settings such as API_KEY=value.
func embedded(text string, inVariable bool) []span {
	found := settings(text, inVariable)
	add := func(patterns ...func() *regexp.Regexp) {
		for _, pattern := range patterns {
			for _, match := range pattern().FindAllStringSubmatchIndex(text, -1) {
				found = append(found, span{match[2], match[3]})
			}
		}
	}
	if strings.Contains(text, "@") {
		if add(urlPassword, urlToken, redisPassword, mysqlPassword); inVariable {
			add(variablePassword)
		}
	}
	if strings.Contains(text, "Bearer") || strings.Contains(text, "uthorization") || strings.Contains(text, "UTHORIZATION") {
		add(authorization)
	}
	return found
}

// settings finds NAME=value, NAME="value" and "NAME": "value", also when JSON has escaped the quotes.
func settings(text string, inVariable bool) (found []span) {
	const longestName = 100
	counts := isSecretInText
	if inVariable {
		counts = isSecret
	}
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		before := strings.TrimRight(text[max(0, at-longestName):at], `\"' `)
		name := before[len(strings.TrimRightFunc(before, func(r rune) bool { return isAlphanumeric(r) || r == '_' || r == '.' || r == '-' })):]
		if value := valueAfter(text, at); name != "" && value.to > value.from && counts(name, text[value.from:value.to]) {
			found, at = append(found, value), value.to-1
		}
	}
	return found
}

// valueAfter returns the value after an equals sign, or the quoted one after a colon.
func valueAfter(text string, separator int) span {
	const longestValue = 4 << 10
	text = text[:min(len(text), separator+longestValue)]
	rest := strings.TrimLeft(text[separator+1:], " ")
	if unescaped := strings.TrimLeft(rest, `\`); strings.HasPrefix(unescaped, `"`) || strings.HasPrefix(unescaped, "'") {
		from := len(text) - len(unescaped) + 1
		if from < len(text) && strings.ContainsRune(",:}]", rune(text[from])) {
			return span{} // the quote ends a string that the name is in
		}
		quote := text[len(text)-len(rest) : from]
		for to := from; to < len(text) && text[to] != '\n'; to++ {
			if strings.HasPrefix(text[to:], quote) && text[to-1] != '\\' {
				return span{from, to}
			}
		}
		return span{}
	}
	if text[separator] == ':' {
		return span{}
	}
	length := strings.IndexAny(text[separator+1:], " \t\r\n\"'\\&,;")
	if length < 0 {
		return span{separator + 1, len(text)}
	}
	return span{separator + 1, separator + 1 + length}
}

func isAlphanumeric(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' }
