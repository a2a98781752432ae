// Package redact keeps secrets out of what rcf prints and stores.
//
//	var secrets redact.Secrets
//	secrets.AddEnvironment(os.Environ()...)
//	shown := secrets.Mask(output)
package redact

import "strings"

// URL removes a password or token from the URL in a word. An SSH user's name stays.
func URL(word string) string {
	scheme, rest, isURL := strings.Cut(word, "://")
	host, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(host, '@')
	if !isURL || at < 0 {
		return word
	}
	if user, _, _ := strings.Cut(host[:at], ":"); strings.HasSuffix(scheme, "ssh") {
		return scheme + "://" + user + rest[at:]
	}
	return scheme + "://" + rest[at+1:]
}
