// Package probes finds a blueprint's probe scripts, runs them against a subject, and keeps their reports.
//
//	suite, err := probes.Open(p, p.Find(slug))
//	reports, err := probes.Run(ctx, suite.Probes, probes.Options{Root: p.Root, Reference: reference})
//
// docs/probe-scripts.md describes the scripts, and docs/protocol.md the subject.
package probes
