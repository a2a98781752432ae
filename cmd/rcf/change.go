package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/project"
)

// changeOptions are common to the verbs that write to a project.
type changeOptions struct {
	dryRun, quiet bool
	// create makes the project if there is none, under projectName or else its folder's name.
	create      bool
	projectName string
}

func (a *app) bindChange(cmd *cobra.Command, options *changeOptions) {
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "print the plan, and write nothing")
	cmd.Flags().BoolVar(&options.quiet, "quiet", false, "print only what goes wrong")
	a.bindJSON(cmd)
}

// rootFor returns the project's folder, or the one in which it is to be created.
func (a *app) rootFor(options changeOptions) (string, error) {
	root, err := a.findRoot()
	if err == nil || !options.create {
		return root, err
	}
	if info, err := os.Stat(a.workDir()); err == nil && !info.IsDir() {
		return "", diag.Inputf("%s is a file; name a folder", a.dir)
	}
	return a.workDir(), nil
}

func (a *app) begin(root string, options changeOptions) (*apply.Draft, error) {
	if options.create && !isProject(root) {
		return apply.BeginNew(root, project.Confined(root), a.shelf, cmp.Or(options.projectName, filepath.Base(root)), time.Now())
	}
	p, err := project.Read(root, project.Confined(root), a.shelf)
	if err != nil {
		return nil, err
	}
	return apply.Begin(p, time.Now()), nil
}

// peek starts a draft that will not be committed, and holds no lock afterwards.
func (a *app) peek(ctx context.Context, root string, options changeOptions) (draft *apply.Draft, err error) {
	err = a.store(root).View(ctx, func() (err error) {
		draft, err = a.begin(root, options)
		return err
	})
	return draft, err
}

// change is the one way to write to a project: lock, read, draft, check, commit.
// A dry run does all of that but the last. It may call draft twice.
func (a *app) change(ctx context.Context, root string, options changeOptions, draft func(*apply.Draft) error) (*apply.Plan, error) {
	var plan *apply.Plan
	makePlan := func() (journal.Batch, error) {
		d, err := a.begin(root, options)
		if err == nil {
			err = draft(d)
		}
		if err == nil {
			plan, err = d.Plan()
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return journal.Batch{}, err
		}
		return plan.Batch, nil
	}
	err := a.commit(ctx, root, options.dryRun, makePlan)
	return plan, a.asRefusal(err)
}

// commit plans under the lock, and writes the batch. A dry run only checks where it would write.
func (a *app) commit(ctx context.Context, root string, dryRun bool, makePlan func() (journal.Batch, error)) error {
	store := a.store(root)
	if !dryRun {
		return store.Update(ctx, makePlan)
	}
	return store.View(ctx, func() error {
		batch, err := makePlan()
		return cmp.Or(err, store.Check(batch))
	})
}

// changeProject is change for a project that exists.
func (a *app) changeProject(ctx context.Context, options changeOptions, draft func(*apply.Draft) error) (*apply.Plan, error) {
	root, err := a.findRoot()
	if err != nil {
		return nil, err
	}
	return a.change(ctx, root, options, draft)
}

// planJSON is what every verb that writes prints for --json, beside keys of its own.
type planJSON struct {
	OK         bool            `json:"ok"`
	Refused    bool            `json:"refused"`
	DryRun     bool            `json:"dryRun"`
	Root       string          `json:"root"`
	Created    bool            `json:"created"`
	Blueprints []apply.Outcome `json:"blueprints"`
	Changes    []fileChange    `json:"changes"`
	Notes      []string        `json:"notes"`
	Warnings   diag.Faults     `json:"warnings"`
	Backup     string          `json:"backup,omitzero"`
}

type fileChange struct {
	Action string `json:"action"`
	Path   string `json:"path"`
}

func describePlan(plan *apply.Plan, options changeOptions) planJSON {
	return planJSON{
		OK: true, DryRun: options.dryRun, Root: plan.Project.Root, Created: plan.Created, Blueprints: plan.Outcomes,
		Changes: fileChanges(plan.Batch), Notes: plan.Notes, Warnings: plan.Warnings, Backup: plan.Backup,
	}
}

func fileChanges(batch journal.Batch) []fileChange {
	changes := make([]fileChange, len(batch.Changes))
	for i, change := range batch.Changes {
		changes[i] = fileChange{"update", change.Path}
		if change.Before == nil {
			changes[i].Action = "create"
		} else if change.After == nil {
			changes[i].Action = "delete"
		}
	}
	return changes
}

// tense picks the words for what was done, or for what a dry run would do.
func (o changeOptions) tense(done, planned string) string {
	if o.dryRun {
		return "would " + planned
	}
	return done
}

// printPlan tells people of a plan. Lines, if any, are the verb's own.
func (a *app) printPlan(plan *apply.Plan, options changeOptions, lines ...string) {
	a.printFaults(plan.Warnings)
	if a.json {
		return
	}
	if !options.quiet {
		if plan.Created {
			a.stdout.linef("[init] %s the project '%s' in %s.", options.tense("created", "create"), plan.Project.Manifest.ProjectName, plan.Project.Root)
		}
		for _, outcome := range plan.Outcomes {
			a.printOutcome(outcome, options)
		}
		for _, line := range lines {
			a.stdout.linef("%s", line)
		}
	}
	a.printSideEffects(plan, options)
	if options.dryRun {
		a.printDryRun(fileChanges(plan.Batch))
	}
}

func (a *app) printDryRun(changes []fileChange) {
	for _, change := range changes {
		a.stdout.linef("  %s %s", change.Action, change.Path)
	}
	a.stdout.linef("[dry-run] %d file(s) would change; nothing was written.", len(changes))
}

func (a *app) printOutcome(outcome apply.Outcome, options changeOptions) {
	say := func(format string, args ...any) { a.stdout.markedf(green, "[blueprint]", format, args...) }
	switch outcome.Action {
	case apply.Applied:
		say("%s '%s' at %s (%d contribution(s)).", options.tense("applied", "apply"), outcome.Slug, outcome.Version, outcome.Count)
	case apply.Upgraded:
		say("%s '%s' at %s (%d contribution(s)), in place of %s.", options.tense("applied", "apply"), outcome.Slug, outcome.Version, outcome.Count, outcome.Previous)
	case apply.Amended:
		say("'%s' is already applied at %s; %s %s.", outcome.Slug, outcome.Version, options.tense("amended", "amend"), strings.Join(outcome.Amended, " and "))
	case apply.Unchanged:
		say("'%s' is already applied at %s; nothing to change.", outcome.Slug, outcome.Version)
	case apply.Removed:
		say("%s '%s' at %s (%d contribution(s)).", options.tense("removed", "remove"), outcome.Slug, outcome.Version, outcome.Count)
	}
	for _, path := range outcome.Merged {
		a.stdout.linef("  %s your edits in %s", options.tense("merged", "merge"), path)
	}
	for _, path := range outcome.Restored {
		a.stdout.linef("  %s %s", options.tense("restored", "restore"), path)
	}
}

// printSideEffects prints what even --quiet must not hide.
func (a *app) printSideEffects(plan *apply.Plan, options changeOptions) {
	note := func(format string, args ...any) { a.stdout.markedf(yellow, "[note]", format, args...) }
	for _, outcome := range plan.Outcomes {
		for _, path := range outcome.Kept {
			note("%s dropped %s, which is edited: it is kept, as the project's own", outcome.Slug, path)
		}
	}
	for _, text := range plan.Notes {
		note("%s", text)
	}
	if plan.Backup != "" {
		note("%s a backup of the edited files in %s", options.tense("kept", "keep"), plan.Backup)
	}
}

// showPlan ends a verb that has nothing to add to its plan in JSON.
func (a *app) showPlan(plan *apply.Plan, options changeOptions, lines ...string) {
	a.printPlan(plan, options, lines...)
	if a.json {
		a.printJSON(describePlan(plan, options))
	}
}
