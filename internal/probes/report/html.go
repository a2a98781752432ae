package report

import (
	"bytes"
	"embed"
	"html/template"
	"slices"
	"time"
)

//go:embed page.html page.css
var pageFiles embed.FS

// HTML returns one page that needs no other file, no network and no script.
func (s Summary) HTML() ([]byte, error) {
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"timeline": newTimeline,
		"duration": duration,
		"when":     func(at time.Time) string { return at.UTC().Format("2 Jan 2006, 15:04 UTC") },
		"lastRun":  s.lastRun,
		"failing":  s.failing,
		"waived":   func() bool { return s.ProbeTally()[Warn] > 0 },
		"criteria": criteria,
		"caveat":   func() string { return ReferenceWarning },
	}).ParseFS(pageFiles, "page.*")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, s)
	// The page's own text has no such characters, so one pass over it all misses no field.
	return []byte(visible(out.String())), err
}

func (s Summary) lastRun() (last time.Time) {
	for _, probe := range s.current() {
		if probe.Report.RunAt.After(last) {
			last = probe.Report.RunAt
		}
	}
	return last
}

func (s Summary) failing() []Probe {
	return slices.DeleteFunc(s.Probes(), func(p Probe) bool { return p.Status != Fail })
}

// criteria returns those that have a probe, or else those that have none.
func criteria(b Blueprint, covered bool) []Criterion {
	return slices.DeleteFunc(slices.Clone(b.Criteria), func(c Criterion) bool { return (len(c.Probes) > 0) != covered })
}
