package library

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/testenv"
)

// pack returns the sample library as a git host would serve it, with some more entries.
func pack(t *testing.T, more ...tar.Header) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipped)
	libraries, err := fs.Sub(os.DirFS(testenv.Root()), "testdata/libraries")
	testenv.Must(t, errors.Join(err, writer.AddFS(libraries)))
	for _, header := range more {
		testenv.Must(t, writer.WriteHeader(&header))
	}
	_ = writer.Close() // an entry may promise more bytes than it has
	testenv.Must(t, zipped.Close())
	return archive.Bytes()
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func TestFetchTarballOverHTTP(t *testing.T) {
	archive := pack(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/acme.tgz" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Encoding", "gzip") // as some servers do for any .tgz
		_, _ = w.Write(archive)
	}))
	defer server.Close()
	withPassword := strings.Replace(server.URL, "://", "://user:s3cret@", 1)
	fetch := func(name, sum string) (Fetched, error) {
		return Fetch(t.Context(), source.Finder{}, Request{Source: withPassword + name + "?ref=v1&token=s3cret", SHA256: sum}, "now")
	}

	fetched, err := fetch("/acme.tgz", strings.ToUpper(checksum(archive)))
	testenv.Must(t, err)
	if entry := fetched.Entry; entry.Source != server.URL+"/acme.tgz?ref=v1" || entry.Pin() != checksum(archive) || fetched.Find("auth").Slug != "acme-auth" {
		t.Errorf("got %+v", entry)
	}
	for _, c := range [][3]string{{"/acme.tgz", "", "needs --sha256"}, {"/acme.tgz", checksum(nil), "should be"}, {"/gone.tgz", checksum(nil), "404"}} {
		if _, err := fetch(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestFetchTarballRefuses(t *testing.T) {
	dir := t.TempDir()
	finder := source.Finder{Root: dir, Locate: func(name string) string { return filepath.Join(dir, name) }}
	for want, header := range map[string]tar.Header{
		"outside the archive's folder": {Name: "../escaped", Typeflag: tar.TypeReg},
		"is a symlink":                 {Name: "acme/auth/link", Typeflag: tar.TypeSymlink, Linkname: filepath.Join(dir, "acme.tgz")},
		"holds more than":              {Name: "acme/large", Typeflag: tar.TypeReg, Size: blueprint.MaxBytes + 1},
	} {
		archive := pack(t, header)
		testenv.Must(t, os.WriteFile(filepath.Join(dir, "acme.tgz"), archive, 0o666))
		if _, err := Fetch(t.Context(), finder, Request{Source: "acme.tgz", SHA256: checksum(archive)}, "now"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", header.Name, err)
		}
	}
}
