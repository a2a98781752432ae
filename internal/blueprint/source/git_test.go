package source

import (
	"net/url"
	"strings"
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

func TestNewestAfter(t *testing.T) {
	tags := strings.Fields("v1 v1.0.0 v1.9.0 v1.10.0 v2.0.0-rc.1 20260101 latest billing/v1.0.0 billing/v3.0.0 tax-1.0.0 tax-1.02.0 s3-v1.0.0 s3-v1.1.0 r1 r12 net-1.0.0.2 py-1.0 py-1.1rc1")
	for pin, want := range map[string]string{
		"v1.0.0": "v1.10.0", "1.9.0": "v1.10.0", "v1.10.0": "", "v2.0.0-alpha": "v2.0.0-rc.1", "latest": "",
		"billing/v1.0.0": "billing/v3.0.0", "tax-1.0.0": "tax-1.02.0", "s3-v1.0.0": "s3-v1.1.0", "v1": "",
		"r1": "r12", "net-1.0.0.1": "net-1.0.0.2", "py-0.9": "py-1.0", "py-1.0rc1": "py-1.1rc1",
		seriesFor("blueprints/billing", tags) + "v0.0.0": "billing/v3.0.0", seriesFor("other", tags) + "v0.0.0": "v1.10.0",
		seriesFor("", []string{"tax-1.0.0"}) + "v0.0.0": "tax-1.02.0",
	} {
		if got := newestAfter(pin, tags); got != want {
			t.Errorf("after %s: got %q, want %q", pin, got, want)
		}
	}
}

func TestSubmoduleURL(t *testing.T) {
	for parent, want := range map[string]string{
		"https://example.com/team/a.git":  "https://example.com/team/b.git",
		"https://example.com/team/a.git/": "https://example.com/team/b.git",
		"git@example.com:a.git":           "git@example.com:b.git",
		"file:///srv/a":                   "file:///srv/b.git",
	} {
		if got := relativeTo(parent, "../b.git"); got != want {
			t.Errorf("%s: got %s, want %s", parent, got, want)
		}
	}
}
