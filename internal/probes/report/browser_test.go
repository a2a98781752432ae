package report_test

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/testenv"
)

// A view is what testdata/inspect.html finds in one frame.
type view struct {
	OpenAtFirst, Marks, Verdicts, Gaps          []string
	StillClosed, Overflow, BrokenLinks, Foreign int
	IsDark                                      bool
	LowestContrast                              float64
	Stderr                                      string
}

// browse returns a page's DOM once it has loaded.
func browse(t *testing.T, url string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir(), "--dump-dom", url)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	var dom, log bytes.Buffer
	child, err := proc.Start(cmd, proc.Streams{Stdout: proc.CopyTo(&dom), Stderr: proc.CopyTo(&log)})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	select {
	case <-child.Exited():
	case <-ctx.Done():
	}
	if err := child.End(time.Second).Err(); err != nil {
		t.Fatalf("chromium: %v\n%s", err, &log)
	}
	return dom.String()
}

func TestPageInChromium(t *testing.T) {
	testenv.Slow(t)
	page, err := saying(markup + strings.Repeat("w", 300)).HTML()
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.ServeFile(w, r, "testdata/inspect.html")
		case "/report.html":
			http.ServeContent(w, r, "report.html", time.Time{}, bytes.NewReader(page))
		case "/favicon.ico":
		default:
			t.Errorf("the page asked for %s", r.URL)
		}
	}))
	defer server.Close()

	_, found, _ := strings.Cut(browse(t, server.URL), "<output>")
	found, _, _ = strings.Cut(found, "</output>")
	var views map[string]view
	if err := json.Unmarshal([]byte(html.UnescapeString(found)), &views); err != nil {
		t.Fatalf("%v in %q", err, found)
	}
	for _, frame := range []string{"light", "dark", "phone"} {
		got := views[frame]
		if got.LowestContrast < 4.5 {
			t.Errorf("%s: some text has a contrast of %.2f", frame, got.LowestContrast)
		}
		want := view{
			OpenAtFirst: []string{"billing/charge"},
			Marks:       []string{"0-0", "25-50", "75-75", "80-100", "85-85"},
			Verdicts:    []string{"AC-1 pass", "AC-2 fail", "AC-3 warn"},
			Gaps:        []string{"Audited."},
			IsDark:      frame == "dark", LowestContrast: got.LowestContrast,
			Stderr: strings.NewReplacer("\r", "", "\x00", "\ufffd", "\x1b", `\u001b`, "\u202e", `\u202e`).Replace(markup) + strings.Repeat("w", 300),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", frame, diff)
		}
	}
}
