// Package engine runs probe scripts. It knows no kind of subject: a [Family] adds one.
//
//	language := engine.NewLanguage(command.Family(), stdio.Family())
//	script := language.Parse(file, text, criteria, language.Definitions())
//	run, err := engine.Start(ctx, language, engine.Options{Root: root, Settings: settings})
//	defer run.Close()
//	err = run.Play(ctx, engine.Probe{Script: script}, report)
//
// A family has three lifetimes. The [Family] is its commands and jq definitions. A [Scope] lasts for a
// whole run, and holds what is costly. A [Session] lasts for one part of one probe, which is a [Trial].
//
// A script runs on one goroutine. Other goroutines hand it work with [Trial.Post], and it does that work
// while a command waits, so a session needs no locks.
//
// docs/probe-scripts.md describes the scripts.
package engine
