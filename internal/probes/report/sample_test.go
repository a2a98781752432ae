package report_test

import (
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
)

// markup is text that means something in each format, if it is not kept as text.
const markup = "</pre></title>]]><script>document.title='ran'</script><img src=/leak onerror=alert(1)>\" onclick=\"x' &amp; | ``` [a](b)" +
	"\n::error::forged\r\n  ##[group]x %0A [[ATTACHMENT|/x]] \x00\x1b[31m\u202e end"

func suite() *probes.Suite {
	return &probes.Suite{
		Slug: "billing", Version: "1.0.0", Digest: "d1",
		Probes: []*probes.Probe{
			{Name: "charge", Description: "A charge is made once.", Anchors: []string{"AC-1", "AC-2"}},
			{Name: "refund", Description: "A refund undoes a charge.", Anchors: []string{"AC-2", "AC-3"}},
		},
		Criteria: []probes.Criterion{
			{ID: "AC-1", Description: "Charged once."}, {ID: "AC-2", Description: "In the ledger."},
			{ID: "AC-3", Description: "Refunded."}, {ID: "AC-4", Description: "Audited."},
		},
	}
}

// passing is a report with one check that holds for each anchor.
func passing(name string, anchors ...string) *result.Report {
	r := &result.Report{
		Slug: "billing", Probe: name, Verdict: result.Pass, RunAt: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC),
		Subject: result.Subject{Kind: result.ProjectSubject, Name: "shop", Command: []string{"node", "subject.mjs"}},
		Extra: result.Extra{Format: result.Format, BlueprintVersion: "1.0.0", BlueprintDigest: "d1", DurationMs: 200, History: []result.Entry{
			{AtMs: 0, Kind: result.Process, Name: "started"},
			{AtMs: 50, Kind: result.Called, Name: "enqueue", Data: jsondoc.Raw(`{"jobName":"charge"}`)},
			{AtMs: 100, Kind: result.Answered, Name: "enqueue", Data: jsondoc.Raw(`{"jobId":"7"}`)},
			{AtMs: 150, Kind: result.Logged, Name: "jobFailed", Data: jsondoc.Raw(`{"jobName":"charge","attempts":2}`)},
			{AtMs: 160, Kind: result.Asked, Name: "handle"},
		}},
	}
	r.Subjects, r.Engine.Kind = []result.Subject{r.Subject}, result.WithSubject
	for _, anchor := range anchors {
		r.Results = append(r.Results, result.Result{Anchor: anchor, Verdict: result.Pass, Detail: "it holds"})
	}
	return r
}

func failing(r *result.Report, anchor string, cause result.Cause) *result.Report {
	r.Extra.Failures = append(r.Extra.Failures, result.Failure{
		Result: len(r.Results), Cause: cause, Check: "one charge", Expected: "1", Seen: "2", File: "rcf/" + r.Probe + ".txtar", Line: 7,
	})
	if cause != result.BrokenRule {
		anchor = result.NoAnchor
	}
	r.Results, r.Verdict = append(r.Results, result.Result{Anchor: anchor, Verdict: result.Fail, Detail: "one charge: saw 2"}), result.Fail
	return r
}

func waived(r *result.Report) *result.Report {
	r.Verdict, r.Results[len(r.Results)-1].Verdict = result.Warn, result.Warn
	r.Extra.Waiver = &result.Waiver{Probe: r.ID(), Reason: "being rewritten", Expires: "2027-01-01"}
	r.Results[len(r.Results)-1].Waiver = r.Extra.Waiver
	return r
}

func summarise(reports ...*result.Report) report.Summary {
	summary := report.Summary{Project: "shop"}
	summary.Add(suite(), reports, func(p report.Probe) string { return "rcf probe run " + p.ID })
	return summary
}

// saying is a failure and a waived one, with text wherever a subject, a blueprint or a project can put its own.
func saying(text string) report.Summary {
	reports := []*result.Report{failing(passing("charge", "AC-1"), "AC-2", result.BrokenRule), waived(failing(passing("refund"), "AC-3", result.BrokenRule))}
	data := jsondoc.Compact(map[string]string{"jobName": text})
	for _, r := range reports {
		failure := &r.Extra.Failures[0]
		failure.Check, failure.Expected, failure.Seen, failure.Criterion, failure.File = text, text, text, text, text
		r.Subjects[0].Name, r.Extra.Stderr = text, text
		r.Extra.History = append(r.Extra.History, result.Entry{AtMs: 170, Kind: result.Logged, Name: text, Process: text, Data: data})
	}
	reports[1].Extra.Waiver.Reason = text
	billing := suite()
	billing.Criteria[0].Description, billing.Criteria[3].ID, billing.Probes[0].Description = text, text, text
	summary := report.Summary{Project: text}
	summary.Add(billing, reports, func(report.Probe) string { return text })
	return summary
}
