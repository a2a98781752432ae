package library

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

const downloadTimeout = 5 * time.Minute

func isTarball(location string) bool {
	name, _, _ := strings.Cut(strings.ToLower(location), "?")
	return slices.ContainsFunc([]string{".tar", ".tar.gz", ".tgz"}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func fetchTarball(ctx context.Context, finder source.Finder, request Request) (Fetched, error) {
	want := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(request.SHA256)), "sha256:")
	if sum, err := hex.DecodeString(want); err != nil || len(sum) != sha256.Size {
		return Fetched{}, diag.Inputf("a tarball needs --sha256 with the 64 hex digits of its checksum; get them from its publisher")
	}
	name, archive, err := download(ctx, finder, request.Source)
	switch {
	case err != nil:
		return Fetched{}, cmp.Or(ctx.Err(), diag.Inputf("%s cannot be fetched: %v", name, err))
	case len(archive) > blueprint.MaxBytes:
		return Fetched{}, tooLarge(name)
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(archive)); got != want {
		return Fetched{}, &MovedError{name, want, got}
	}
	dir, err := os.MkdirTemp("", "rcf-library-")
	if err != nil {
		return Fetched{}, err
	}
	defer os.RemoveAll(dir)
	if err := unpack(name, archive, dir); err != nil {
		return Fetched{}, err
	}
	folder := confined.Dir(dir)
	// Archives from git hosts and npm put everything in one folder.
	if found, _ := fs.Glob(folder, "*/"+HeaderFile); len(found) == 1 {
		if _, err := fs.Stat(folder, HeaderFile); err != nil {
			folder, _ = fs.Sub(folder, path.Dir(found[0]))
		}
	}
	l, err := Load(name, folder, request.Prefix)
	return Fetched{l, Entry{Kind: Tarball, Source: name, Provenance: Provenance{SHA256: want}}}, err
}

// A MovedError is a source whose commit or checksum is not the expected one.
type MovedError struct{ Source, Want, Got string }

func (e *MovedError) Error() string {
	return fmt.Sprintf("%s should be %s, but is %s", e.Source, e.Want, e.Got)
}

// download returns a tarball, or one byte more than the limit, with the name under which it can be recorded.
func download(ctx context.Context, finder source.Finder, location string) (name string, data []byte, err error) {
	var body io.ReadCloser
	switch address, _ := url.Parse(location); {
	case address != nil && (address.Scheme == "http" || address.Scheme == "https"):
		name = withoutCredentials(*address)
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
		body, err = get(ctx, location)
	case address != nil && address.Scheme == "file":
		name = location
		body, err = openPlain(address.Path)
	case strings.Contains(location, "://"):
		name, _, _ = strings.Cut(redact.URL(location), "?")
		err = errors.New("it is not an http, https or file URL")
	default:
		name = finder.Portable(finder.Locate(location))
		body, err = openPlain(finder.Locate(location))
	}
	if err != nil {
		return name, nil, err
	}
	defer body.Close()
	data, err = io.ReadAll(io.LimitReader(body, blueprint.MaxBytes+1))
	return name, data, err
}

func openPlain(file string) (io.ReadCloser, error) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("there is no such file")
	}
	return os.Open(file)
}

func get(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header.Set("Accept-Encoding", "identity") // or the client would unzip what the checksum is for
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the outer error repeats the URL
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body, nil
}

// withoutCredentials keeps only the query parameters that choose a version, since any other may be a token.
func withoutCredentials(address url.URL) string {
	query := address.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		return !slices.Contains([]string{"sha", "ref", "at", "path", "version", "raw"}, name)
	})
	address.User, address.RawQuery = nil, query.Encode()
	return address.String()
}

// unpack extracts an archive into an empty folder. Nothing can be written outside it.
func unpack(name string, archive []byte, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var stream io.Reader = bytes.NewReader(archive)
	if unzipped, err := gzip.NewReader(bytes.NewReader(archive)); err == nil {
		stream = unzipped
	}
	reader, size := tar.NewReader(stream), int64(0)
	for count := 0; ; count++ {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return diag.Inputf("%s is not a tar archive that rcf can read: %v", name, err)
		}
		if size += min(header.Size, blueprint.MaxBytes+1); size > blueprint.MaxBytes || count > 2*blueprint.MaxFiles {
			return tooLarge(name)
		}
		if err := unpackEntry(root, header, reader); err != nil {
			return diag.Inputf("%s: %s cannot be unpacked: %v; ask its publisher for a corrected archive", name, header.Name, err)
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(blueprint.CleanPath(header.Name))
	if blueprint.Escapes(name) {
		return errors.New("it is outside the archive's folder")
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name) // reading the library refuses one that leads out
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.WriteFile(name, data, 0o666)
	}
	return nil
}
