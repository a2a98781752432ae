package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/result"
)

func TestAnAnswerJoinsOnlyItsOwnRequest(t *testing.T) {
	ask := func(job string) result.Entry {
		return result.Entry{Kind: result.Asked, Name: "handle", Data: jsondoc.Compact(map[string]string{"jobName": job})}
	}
	reply := result.Entry{Kind: result.Replied, Name: "handle", Data: jsondoc.Raw(`{"outcome":"throw","message":"down"}`)}
	elsewhere := ask("b")
	elsewhere.Process = "second"
	for want, history := range map[string][]result.Entry{
		"a → throw; b → throw":                {ask("a"), reply, ask("b"), reply},
		"a; b; → throw; → throw; c → throw":   {ask("a"), ask("b"), reply, reply, ask("c"), reply},
		"a; b; → throw":                       {ask("a"), ask("b"), reply},
		"a → throw; b → no answer":            {ask("a"), elsewhere, reply},
		"→ throw; a → no answer; → no answer": {reply, ask("a"), {Kind: result.Called, Name: "settle"}},
	} {
		var gists []string
		for _, row := range newTimeline(&result.Report{Extra: result.Extra{History: history}}).Rows {
			gists = append(gists, row.Gist)
		}
		if got := strings.Join(gists, "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for end, want := range map[int64]string{0: "[{0 0} {1 100}]", 20: "[{0 0} {5 25} {10 50} {15 75} {20 100}]", 400: "[{0 0} {100 25} {200 50} {300 75} {400 100}]"} {
		if got := fmt.Sprint(newTimeline(&result.Report{Extra: result.Extra{DurationMs: end}}).Ticks); got != want {
			t.Errorf("up to %d ms they are %s", end, got)
		}
	}
}

func TestTheAxisLeavesOutTheSubjectsStart(t *testing.T) {
	line := newTimeline(&result.Report{Extra: result.Extra{DurationMs: 1450, History: []result.Entry{
		{AtMs: 5, Kind: result.Process, Name: "started"},
		{AtMs: 5, Kind: result.Called, Name: "initialize"}, {AtMs: 1050, Kind: result.Answered, Name: "initialize"},
		{AtMs: 1150, Kind: result.Called, Name: "settle"}, {AtMs: 1350, Kind: result.Answered, Name: "settle"},
	}}})
	got := fmt.Sprint(line.Ticks, line.Rows[1].Width, line.Rows[2].Left, line.Rows[2].Width)
	if want := "[{1100 12.5} {1200 37.5} {1300 62.5} {1400 87.5}] 0 25 50"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
