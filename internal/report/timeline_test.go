package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/jsondoc"
	"github.com/rcf/rcf/internal/probes"
)

func TestAnAnswerJoinsOnlyItsOwnRequest(t *testing.T) {
	ask := func(job string) probes.Entry {
		return probes.Entry{Kind: probes.Asked, Name: "handle", Data: jsondoc.Compact(map[string]string{"jobName": job})}
	}
	reply := probes.Entry{Kind: probes.Replied, Name: "handle", Data: jsondoc.Raw(`{"outcome":"throw","message":"down"}`)}
	elsewhere := ask("b")
	elsewhere.Process = "second"
	for want, history := range map[string][]probes.Entry{
		"a → throw; b → throw":                {ask("a"), reply, ask("b"), reply},
		"a; b; → throw; → throw; c → throw":   {ask("a"), ask("b"), reply, reply, ask("c"), reply},
		"a; b; → throw":                       {ask("a"), ask("b"), reply},
		"a → throw; b → no answer":            {ask("a"), elsewhere, reply},
		"→ throw; a → no answer; → no answer": {reply, ask("a"), {Kind: probes.Called, Name: "settle"}},
	} {
		var gists []string
		for _, row := range newTimeline(&probes.Report{Extra: probes.Extra{History: history}}).Rows {
			gists = append(gists, row.Gist)
		}
		if got := strings.Join(gists, "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for end, want := range map[int64]string{0: "[{0 ms 0} {1 ms 100}]", 250: "[{0 ms 0} {100 ms 40} {200 ms 80}]", 2000: "[{0 ms 0} {500 ms 25} {1 s 50} {1.5 s 75} {2 s 100}]"} {
		if got := fmt.Sprint(newTimeline(&probes.Report{Extra: probes.Extra{DurationMs: end}}).Ticks); got != want {
			t.Errorf("up to %d ms they are %s", end, got)
		}
	}
}
