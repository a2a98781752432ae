package source

import (
	"net/url"
	"testing"

	"github.com/rcf/rcf/internal/base/redact"
)

func TestParseGit(t *testing.T) {
	for address, want := range map[string][3]string{
		"https://example.com:8443/a.git":      {"https://example.com:8443/a.git", "", ""},
		"https://example.com/a.git:sub/dir/":  {"https://example.com/a.git", "", "sub/dir"},
		`https://example.com/a#fix/x:sub\dir`: {"https://example.com/a", "fix/x", "sub/dir"},
		"git@example.com:team/a.git":          {"git@example.com:team/a.git", "", ""},
		"git@example.com:team/a.git:sub":      {"git@example.com:team/a.git", "", "sub"},
		"file:///C:/repos/a:sub":              {"file:///C:/repos/a", "", "sub"},
		"../a#v1":                             {"../a", "v1", ""},
	} {
		if origin := parseGit(address); [3]string{origin.Location, origin.Ref, origin.Subdir} != want {
			t.Errorf("%s: got %+v, want %q", address, origin, want)
		}
	}
}

func FuzzGitSource(f *testing.F) {
	for _, seed := range []string{"https://user:p@ss@example.com/a#v1:sub", "ssh://git:secret@example.com/a", "https://token@example.com/a@b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		stored := redact.URL(parseGit(address).Location)
		if parsed, err := url.Parse(stored); err == nil && parsed.Scheme != "" {
			if _, hasPassword := parsed.User.Password(); hasPassword {
				t.Fatalf("%q is stored as %q", address, stored)
			}
		}
	})
}
