// Package probes finds a blueprint's probe scripts, runs them against a subject, and keeps their reports.
//
//	suite, err := probes.Open(p, p.Find(slug))
//	reports, err := probes.Run(ctx, suite.Probes, probes.Options{Root: p.Root, Config: config})
//
// The package engine plays one script, and families.go lists the kinds of subject.
package probes
