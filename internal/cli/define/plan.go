package define

import (
	"strings"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
)

// planJSON is what every verb that writes prints for --json, along with its own keys.
type planJSON struct {
	OK         bool            `json:"ok"`
	Refused    bool            `json:"refused"`
	DryRun     bool            `json:"dryRun"`
	Root       string          `json:"root"`
	Created    bool            `json:"created"`
	Blueprints []apply.Outcome `json:"blueprints"`
	Changes    []ui.FileChange `json:"changes"`
	Notes      []string        `json:"notes"`
	Warnings   diag.Faults     `json:"warnings"`
	Backup     string          `json:"backup,omitzero"`
}

func describePlan(plan *apply.Plan, options changeOptions) planJSON {
	return planJSON{
		OK: true, DryRun: options.DryRun, Root: plan.Project.Root, Created: plan.Created, Blueprints: plan.Outcomes,
		Changes: ui.FileChanges(plan.Batch), Notes: plan.Notes, Warnings: plan.Warnings, Backup: plan.Backup,
	}
}

// tense picks the words for what was done, or for what a dry run would do.
func (o changeOptions) tense(done, planned string) string {
	if o.DryRun {
		return "would " + planned
	}
	return done
}

// printPlan prints a plan as text, with any extra lines from the verb.
func printPlan(env *ui.Env, plan *apply.Plan, options changeOptions, lines ...string) {
	env.PrintFaults(plan.Warnings)
	if env.JSON {
		return
	}
	if !options.quiet {
		if plan.Created {
			env.Stdout.Linef("[init] %s the project '%s' in %s.", options.tense("created", "create"), plan.Project.Manifest.ProjectName, plan.Project.Root)
		}
		for _, outcome := range plan.Outcomes {
			printOutcome(env, outcome, options)
		}
		for _, line := range lines {
			env.Stdout.Linef("%s", line)
		}
	}
	printSideEffects(env, plan, options)
	if options.DryRun {
		env.PrintDryRun(ui.FileChanges(plan.Batch))
	}
}

func printOutcome(env *ui.Env, outcome apply.Outcome, options changeOptions) {
	say := func(format string, args ...any) { env.Stdout.Markedf(ui.Green, "[blueprint]", format, args...) }
	switch outcome.Action {
	case apply.Applied:
		say("%s '%s' at %s (%d contribution(s)).", options.tense("applied", "apply"), outcome.Slug, outcome.Version, outcome.Count)
	case apply.Upgraded:
		say("%s '%s' at %s (%d contribution(s)), replacing %s.", options.tense("applied", "apply"), outcome.Slug, outcome.Version, outcome.Count, outcome.Previous)
	case apply.Amended:
		say("'%s' is already applied at %s; %s %s.", outcome.Slug, outcome.Version, options.tense("amended", "amend"), strings.Join(outcome.Amended, " and "))
	case apply.Unchanged:
		say("'%s' is already applied at %s; nothing to change.", outcome.Slug, outcome.Version)
	case apply.Restored:
		say("%s the copy of '%s' at %s.", options.tense("restored", "restore"), outcome.Slug, outcome.Version)
	case apply.Removed:
		say("%s '%s' at %s (%d contribution(s)).", options.tense("removed", "remove"), outcome.Slug, outcome.Version, outcome.Count)
	}
	for _, path := range outcome.Merged {
		env.Stdout.Linef("  %s your edits in %s", options.tense("merged", "merge"), path)
	}
	for _, path := range outcome.Restored {
		env.Stdout.Linef("  %s %s", options.tense("restored", "restore"), path)
	}
}

// printSideEffects prints what even --quiet must not hide.
func printSideEffects(env *ui.Env, plan *apply.Plan, options changeOptions) {
	note := func(format string, args ...any) { env.Stdout.Markedf(ui.Yellow, "[note]", format, args...) }
	for _, outcome := range plan.Outcomes {
		for _, path := range outcome.Kept {
			note("%s no longer includes %s; you edited it, so it is kept as a project document", outcome.Slug, path)
		}
	}
	for _, text := range plan.Notes {
		note("%s", text)
	}
	if plan.Backup != "" {
		note("%s a backup of the changed files in %s", options.tense("kept", "keep"), plan.Backup)
	}
}

// showPlan prints a plan as text or JSON, for verbs that add no JSON keys.
func showPlan(env *ui.Env, plan *apply.Plan, options changeOptions, lines ...string) {
	printPlan(env, plan, options, lines...)
	if env.JSON {
		env.PrintJSON(describePlan(plan, options))
	}
}
