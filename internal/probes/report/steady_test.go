package report

import (
	"testing"
	"time"

	"github.com/rcf/rcf/internal/probes/result"
)

func TestOnlyWhatVariesIsLeftOutOfTheChecklist(t *testing.T) {
	ranAt := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	for _, test := range []struct{ expected, seen, want string }{
		{"", `["0198c5a2-7b1e-7c3d-9f10-5d2e8a6b4c11","01JH8Z3K4M5N6P7Q8R9S0T1V2W"]`, `["<id>","<id>"]`},
		{"", `{"time":1799139600123,"at":"2027-01-05T09:00:00.123Z","slot":"2026-03-02T12:00:00Z"}`, `{"time":<time>,"at":"<time>","slot":"2026-03-02T12:00:00Z"}`},
		{"", `GET http://127.0.0.1:41873/ready took 1204 ms, pid 4711`, `GET http://127.0.0.1:<port>/ready took <number> ms, pid <number>`},
		{"", `[{"afterAttempt":2,"waitedMs":41}]`, `[{"afterAttempt":2,"waitedMs":<number>}]`},
		{"", `{"remotePort":37162,"support":1000} [05/Jan/2027 09:00:01] [09:00:01.123]`, `{"remotePort":<number>,"support":1000} [<time>] [<time>]`},
		{"at most 200", "312", "more"},
		{"at most 3", "4", "4"},
		{"201", "500", "500"},
		{"", `[1,2,3,4] in shop.send_invoice, jobs-background`, `[1,2,3,4] in shop.send_invoice, jobs-background`},
	} {
		finding := result.Finding{Failure: result.Failure{Expected: test.expected, Seen: test.seen}}
		if got := steady(finding, ranAt); got.Seen != test.want || got.Expected != test.expected {
			t.Errorf("%s became %s", test.seen, got.Seen)
		}
	}
}
