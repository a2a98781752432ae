package probe

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/project"
)

type signOffOptions struct {
	by, reason     string
	remove, dryRun bool
}

func newSignOffCommand(env *ui.Env) *cobra.Command {
	var options signOffOptions
	cmd := &cobra.Command{
		Use:     "sign-off [SLUG/]CRITERION...",
		Aliases: []string{"signoff"},
		Short:   "Record that a person has checked a criterion that no probe can",
		Long: `Record that a person has checked a criterion that no probe can.

The sign-off goes in ` + probes.ConfigPath + `, with who, when and why. It lapses when the criterion's
text changes. It never overrides a probe's verdict.`,
		Example: `  rcf probe sign-off AC-30101-1 --reason 'Reviewed src/jobs: each job is registered in one place.'
  rcf probe sign-off jobs-background/AC-30101-1 --remove`,
		Args: ui.Takes(1, ui.AnyNumber),
		RunE: func(cmd *cobra.Command, names []string) error {
			if options.by, options.reason = strings.TrimSpace(options.by), strings.TrimSpace(options.reason); options.reason == "" && !options.remove {
				return ui.Usagef("--reason is needed: say how the criterion was checked")
			}
			return runSignOff(cmd.Context(), env, names, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.reason, "reason", "", "how the criterion was checked")
	flags.StringVar(&options.by, "by", "", "who checked it (default git's user.name)")
	flags.BoolVar(&options.remove, "remove", false, "delete the sign-off")
	flags.BoolVar(&options.dryRun, "dry-run", false, "show the change, and write nothing")
	ui.BindJSON(cmd, env)
	return cmd
}

func runSignOff(ctx context.Context, env *ui.Env, names []string, options signOffOptions) error {
	ws, err := env.Workspace()
	if err != nil {
		return err
	}
	if options.by = cmp.Or(options.by, probes.GitUser(ctx, ws.Root)); options.by == "" && !options.remove {
		return ui.Usagef("--by is needed, since git has no user.name here")
	}
	var changed []probes.SignOff
	err = ws.ChangeFiles(ctx, options.dryRun, func(p *project.Project) (journal.Batch, error) {
		return probes.PlanSignOffs(p, func(all []probes.SignOff) (kept []probes.SignOff, err error) {
			if options.remove {
				changed, err = findSignOffs(all, names)
			} else {
				changed, err = newSignOffs(p, names, options)
			}
			kept = slices.DeleteFunc(all, func(old probes.SignOff) bool {
				return slices.ContainsFunc(changed, func(s probes.SignOff) bool { return s.ID == old.ID })
			})
			if options.remove {
				return kept, err
			}
			return append(kept, changed...), err
		})
	})
	if err != nil {
		return err
	}
	if printSignOffs(env, changed, options); !options.remove && !options.dryRun {
		warnOfUnusedSignOffs(ctx, env, changed)
	}
	return nil
}

// warnOfUnusedSignOffs names those that do not count, going by the saved reports.
func warnOfUnusedSignOffs(ctx context.Context, env *ui.Env, signOffs []probes.SignOff) {
	p, err := env.ReadProject(ctx)
	if err != nil {
		return
	}
	summary, _, _ := savedSummary(ctx, env, p, nil)
	for _, b := range summary.Blueprints {
		for _, criterion := range b.Criteria {
			if criterion.SignOff != nil && criterion.Status != report.SignedOff && slices.Contains(signOffs, *criterion.SignOff) {
				env.Warnf("%s is checked by the probe %s, so the sign-off counts only if that runs and cannot judge it; its state is still %s",
					criterion.SignOff.ID, strings.Join(criterion.Probes, " and "), criterion.Status.Label())
			}
		}
	}
}

func newSignOffs(p *project.Project, names []string, options signOffOptions) (made []probes.SignOff, err error) {
	for _, name := range names {
		suite, criterion, err := probes.FindCriterion(p, name)
		if err != nil {
			return nil, err
		}
		signOff := probes.SignOff{ID: suite.Slug + "/" + criterion.ID, By: options.by, On: time.Now().UTC().Format(time.DateOnly), Reason: options.reason, Text: criterion.Text()}
		if !slices.Contains(made, signOff) {
			made = append(made, signOff)
		}
	}
	return made, nil
}

// findSignOffs does not look the criteria up, since they may be gone.
func findSignOffs(all []probes.SignOff, names []string) (found []probes.SignOff, err error) {
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(all), func(s probes.SignOff) bool { return s.ID != name && !strings.HasSuffix(s.ID, "/"+name) })
		if len(matches) != 1 {
			return nil, diag.Inputf("%s has %d sign-offs for %q; write the id of one, as SLUG/CRITERION", probes.ConfigPath, len(matches), name)
		}
		found = append(found, matches[0])
	}
	return found, nil
}

func printSignOffs(env *ui.Env, changed []probes.SignOff, options signOffOptions) {
	if env.JSON {
		env.PrintJSON(struct {
			OK       bool             `json:"ok"`
			DryRun   bool             `json:"dryRun"`
			Removed  bool             `json:"removed"`
			SignOffs []probes.SignOff `json:"signOffs"`
		}{true, options.dryRun, options.remove, changed})
		return
	}
	done, would := "signed off", "would sign off"
	if options.remove {
		done, would = "removed the sign-off of", "would remove the sign-off of"
	}
	if options.dryRun {
		done = would
	}
	for _, signOff := range changed {
		env.Stdout.Linef("%s %s, by %s: %s", done, signOff.ID, signOff.By, signOff.Text)
	}
}
