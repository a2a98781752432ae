//go:build unix

package source

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/testenv"
)

// A plain file server cannot make a shallow clone, so rcf has to connect twice.
func TestAPasswordIsAskedForOnce(t *testing.T) {
	dir := t.TempDir()
	repo, asked, askpass := filepath.Join(dir, "repo"), filepath.Join(dir, "asked"), filepath.Join(dir, "askpass")
	testenv.Blueprint("billing", "1.0.0", 1).Write(t, repo)
	testenv.Must(t, os.WriteFile(askpass, []byte("#!/bin/sh\necho asked >>\"$ASKED\"\necho \"$TYPED\"\n"), 0o700))
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ASKPASS": askpass, "ASKED": asked, "no_proxy": "*"} {
		t.Setenv(name, value)
	}
	for _, command := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm one", "update-server-info"} {
		testenv.Must(t, exec.Command("git", append([]string{"-C", repo}, strings.Fields(command)...)...).Run())
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(filepath.Join(repo, ".git"))).ServeHTTP(w, r)
	}))
	defer server.Close()

	for _, typed := range []string{"right", "wrong"} {
		t.Setenv("TYPED", typed)
		testenv.Must(t, os.RemoveAll(asked))
		_, _, err := Finder{Root: dir}.Find(t.Context(), "git+"+strings.Replace(server.URL, "//", "//me@", 1))
		if prompts, _ := os.ReadFile(asked); string(prompts) != "asked\n" || (err == nil) != (typed == "right") {
			t.Errorf("with the %s password: %q, and the error %v", typed, prompts, err)
		}
	}
}
