// Package repair holds rcf define blueprint repair: its flags and its output.
package repair

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply/repair"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
)

type options struct{ dryRun, quiet, ours, theirs bool }

// NewCommand returns rcf define blueprint repair.
func NewCommand(env *ui.Env) *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Rebuild the manifest after a git merge or rebase",
		Long: `Rebuild the manifest's blueprint records from the sidecars and copies in rcf/blueprints/.

Git conflicts in the manifest and in rcf's other record files are merged first, keeping what each side
added. If both sides changed the same value, nothing is written until you choose one.`,
		Example: `  git merge main || rcf define blueprint repair
  rcf define blueprint repair --dry-run`,
		Args: ui.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), env, o) },
	}
	cmd.Flags().BoolVar(&o.ours, "ours", false, "where both sides changed a value, keep the one from git's HEAD")
	cmd.Flags().BoolVar(&o.theirs, "theirs", false, "where both sides changed a value, keep the incoming one (in a rebase, that is your commit)")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show what would change, without writing anything")
	cmd.Flags().BoolVar(&o.quiet, "quiet", false, "print only errors and notes")
	ui.BindJSON(cmd, env)
	return cmd
}

type repairJSON struct {
	OK         bool                  `json:"ok"`
	Refused    bool                  `json:"refused"`
	DryRun     bool                  `json:"dryRun"`
	Root       string                `json:"root"`
	Merged     []string              `json:"merged"`
	Blueprints []repair.RecordChange `json:"blueprints"`
	Changes    []ui.FileChange       `json:"changes"`
	Notes      []string              `json:"notes"`
	Remaining  diag.Faults           `json:"remaining"`
	Backup     string                `json:"backup,omitzero"`
}

func run(ctx context.Context, env *ui.Env, o options) error {
	var prefer repair.Side
	switch {
	case o.ours && o.theirs:
		return ui.Usagef("pass only one of --ours and --theirs")
	case o.ours:
		prefer = repair.Ours
	case o.theirs:
		prefer = repair.Theirs
	}
	ws, err := env.Workspace()
	if err != nil {
		return err
	}
	plan, err := ws.Repair(ctx, o.dryRun, prefer)
	if undecided, ok := errors.AsType[*repair.UndecidedError](err); ok {
		env.Summary = "needs a decision"
		return refusal(env, ws.Root, undecided)
	} else if err != nil {
		return err
	}
	env.Summary = fmt.Sprintf("%d change(s), %d other issue(s)", len(plan.Changes), len(plan.Remaining))
	if env.JSON {
		env.PrintJSON(repairJSON{
			OK: plan.Remaining == nil, DryRun: o.dryRun, Root: ws.Root, Merged: plan.Merged, Blueprints: plan.Records,
			Changes: ui.FileChanges(plan.Batch), Notes: plan.Notes, Remaining: plan.Remaining, Backup: plan.Backup,
		})
	} else {
		printPlan(env, plan, o)
	}
	if plan.Remaining == nil {
		return nil
	}
	return &ui.Refusal{
		Tag: "repair-incomplete", Message: fmt.Sprintf("the records need no more repair, but the project has %d other issue(s)", len(plan.Remaining)),
		Details: strings.Split(plan.Remaining.Error(), "\n"),
		Ways:    []ui.Way{ui.Try("fix those, then run", env.Command("define", "validate", "--strict"))},
	}
}

var plannedWords = map[string]string{"merged": "merge", "restored": "restore", "rebuilt": "rebuild", "dropped": "drop", "kept": "keep"}

func printPlan(env *ui.Env, plan *repair.Plan, o options) {
	tense := func(done string) string {
		if o.dryRun {
			return "would " + plannedWords[done]
		}
		return done
	}
	say := func(format string, args ...any) {
		if !o.quiet {
			env.Stdout.Markedf(ui.Green, "[repair]", format, args...)
		}
	}
	for _, name := range plan.Merged {
		say("%s both sides of %s.", tense("merged"), name)
	}
	for _, record := range plan.Records {
		say("%s the record of '%s' at %s.", tense(record.Action), record.Slug, record.Version)
	}
	for _, note := range plan.Notes {
		env.Stdout.Markedf(ui.Yellow, "[note]", "%s", note)
	}
	if plan.Backup != "" {
		env.Stdout.Markedf(ui.Yellow, "[note]", "%s a backup in %s", tense("kept"), plan.Backup)
	}
	switch {
	case o.dryRun:
		env.PrintDryRun(ui.FileChanges(plan.Batch))
	case plan.Empty():
		say("the manifest matches the blueprints' files; nothing to change.")
	case plan.Remaining == nil:
		say("done; stage the changes in rcf/ with git add.")
	}
}

func refusal(env *ui.Env, root string, e *repair.UndecidedError) *ui.Refusal {
	r := &ui.Refusal{Tag: "repair-undecided", Message: e.Error(), Evidence: e}
	for _, clash := range e.Clashes {
		ours, theirs := clash.Summary()
		r.Details = append(r.Details, "both sides changed "+clash.Field.Path()+" in "+clash.Path, "  ours:   "+ours, "  theirs: "+theirs)
	}
	for _, broken := range e.Broken {
		r.Details = append(r.Details, broken.Slug+": "+broken.Problem)
		r.Ways = append(r.Ways, waysPast(env, root, broken)...)
	}
	if e.Clashes != nil {
		r.Ways = append(r.Ways, ui.Try("to keep the values from git's HEAD", env.Again("--ours")), ui.Try("to keep the incoming ones", env.Again("--theirs")))
	} else {
		r.Ways = append(r.Ways, ui.Try("then run", env.Again()))
	}
	return r
}

func waysPast(env *ui.Env, root string, broken repair.Broken) []ui.Way {
	if broken.Diverged {
		return []ui.Way{ui.Try("abort the merge or rebase, bring both branches to the same version of "+broken.Slug+" as follows, and merge again", env.BlueprintCommand("update", broken.Slug))}
	}
	if broken.Paths == nil {
		return nil
	}
	var paths []string
	for _, name := range broken.Paths {
		path := filepath.Join(root, name)
		if relative, err := filepath.Rel(ui.Folder("").Abs(), path); err == nil {
			path = relative
		}
		paths = append(paths, filepath.ToSlash(path))
	}
	source := broken.Source
	if source == "" {
		source = "SOURCE"
	}
	return []ui.Way{
		ui.Try("to keep "+broken.Slug+", restore its files from git, or settle the manifest's conflict and apply it again", env.BlueprintCommand("add", source, "--force")),
		ui.Try("to do without it, delete its documents and", "rm -r "+shellquote.Join(paths...)),
	}
}
