// Package report matches probes' reports to their blueprints' criteria, and writes the
// result for people and for CI systems.
//
//	summary := report.Summary{Project: name}
//	summary.Add(suite, reports, rerun)
//	page, err := summary.HTML()
//
// Reports hold what a subject said. Every format here keeps that as text.
package report
