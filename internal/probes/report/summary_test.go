package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/probes/result"
)

func TestStatusesOfCriteria(t *testing.T) {
	charge := func() *result.Report { return passing("charge", "AC-1", "AC-2") }
	refund := func() *result.Report { return passing("refund", "AC-2", "AC-3") }
	chargeWith := func(change func(*result.Extra)) *result.Report {
		r := charge()
		change(&r.Extra)
		return r
	}
	oldCopy := charge()
	oldCopy.RunAt = oldCopy.RunAt.AddDate(0, 0, -1)
	type reports = []*result.Report
	const stale, oneStale, oneFails = "stale stale pass", "1 of 2 probes has a stale report", "1 of 2 probes fails"
	for name, test := range map[string]struct {
		reports            reports
		statuses, headline string
		ok                 bool
	}{
		"nothing ran":    {nil, "unjudged unjudged unjudged", "No probe has run", false},
		"one of two ran": {reports{charge()}, "pass unjudged unjudged", "1 of 2 probes has not run", false},
		"all pass":       {reports{charge(), refund()}, "pass pass pass", "All 2 probes pass", true},

		"a rule fails only its own criterion": {reports{failing(charge(), "AC-2", result.BrokenRule), refund()}, "pass fail pass", oneFails, false},
		"a criterion that was not reached":    {reports{failing(passing("charge"), "AC-1", result.BrokenRule), refund()}, "fail unjudged pass", oneFails, false},
		"setup error proves no pass":          {reports{failing(charge(), result.NoAnchor, result.SetUp), refund()}, "unjudged unjudged pass", oneFails, false},
		"a needless waiver breaks no rule":    {reports{failing(charge(), "AC-1", result.BadWaiver), refund()}, "pass pass pass", oneFails, false},
		"a waived failure":                    {reports{waived(failing(charge(), "AC-1", result.BrokenRule)), refund()}, "warn pass pass", "1 of 2 probes fails under a waiver", true},

		"an old copy does not count": {reports{failing(charge(), "AC-1", result.BrokenRule), oldCopy, refund()}, "fail pass pass", oneFails, false},

		"another version":      {reports{chargeWith(func(e *result.Extra) { e.BlueprintVersion = "0.9.0" }), refund()}, stale, oneStale, false},
		"other content":        {reports{chargeWith(func(e *result.Extra) { e.BlueprintDigest = "d0" }), refund()}, stale, oneStale, false},
		"rcf-lite's":           {reports{chargeWith(func(e *result.Extra) { e.Format = 0 }), refund()}, stale, oneStale, false},
		"a probe that is gone": {reports{charge(), refund(), passing("audit", "AC-4")}, "pass pass pass", "1 of 3 probes has a stale report", false},
	} {
		t.Run(name, func(t *testing.T) {
			summary := summarise(test.reports...)
			var statuses []string
			for _, criterion := range summary.Blueprints[0].Criteria {
				statuses = append(statuses, string(criterion.Status))
			}
			got := fmt.Sprint(strings.Join(statuses, " "), "; ", summary.Headline(), "; ", summary.OK())
			if want := fmt.Sprint(test.statuses, " uncovered; ", test.headline, "; ", test.ok); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestARunIsAboutTheProbesThatItChose(t *testing.T) {
	summary := summarise(passing("charge", "AC-1", "AC-2"))
	summary.OfRun = true
	if !summary.OK() || summary.Headline() != "The probe passes" {
		t.Errorf("ok is %t, under the headline %q", summary.OK(), summary.Headline())
	}
	if got, want := summary.CriterionTally().String(), "2 unjudged, 1 pass, 1 with no probe"; got != want {
		t.Errorf("the criteria are %q, want %q", got, want)
	}
}
