package jobs

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/internal/runner/ops"
)

type exportOptions struct {
	export.Options
	out string
}

func newExportCommand(env *ui.Env) *cobra.Command {
	var options exportOptions
	cmd := &cobra.Command{
		Use:   "export kubernetes|systemd|github|wrangler [NAME...]",
		Short: "Print configuration for running the cron jobs from an external scheduler",
		Example: `  rcf jobs export kubernetes --image registry.example.com/shop:1.4
  rcf jobs export systemd --out units
  rcf jobs export github nightly-report --out .github/workflows
  rcf jobs export wrangler`,
		Args: ui.Takes(1, ui.AnyNumber),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return export.Runners(), cobra.ShellCompDirectiveNoFileComp
			}
			return completeJobs(env, ui.AnyNumber)(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return runExport(cmd.Context(), env, args[0], args[1:], options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Image, "image", "", "a container `IMAGE` that has rcf, for kubernetes and github")
	flags.StringVar(&options.Program, "program", "", "the `PATH` of rcf on the runner (default rcf; for systemd, this program)")
	flags.StringVar(&options.Dir, "project-dir", "", "the project's `DIR` on the runner (default its working folder; for systemd, this project)")
	flags.StringVar(&options.out, "out", "", "write the files in `DIR`, and delete those of jobs that no longer have a schedule")
	ui.BindJSON(cmd, env)
	return cmd
}

func runExport(ctx context.Context, env *ui.Env, target string, names []string, options exportOptions) error {
	r, err := newRunner(ctx, env)
	if err != nil {
		return err
	}
	jobFiles, err := r.JobFiles(ctx)
	if err != nil {
		return err
	}
	exported, err := ops.Operator{Config: r.Config, Files: jobFiles}.Export(target, names, options.Options)
	if err == nil && options.out != "" {
		var deleted []string
		deleted, err = exported.WriteIn(env.Folder.OutputPath(options.out))
		for _, name := range deleted {
			exported.Notes = append(exported.Notes, "deleted "+filepath.Join(options.out, name)+", whose job no longer has a schedule; remove any installed copy too")
		}
	}
	return printResult(env, exported, err, func(exported export.Export) {
		for _, file := range exported.Files {
			switch {
			case options.out != "":
				env.Stdout.Linef("wrote %s", filepath.Join(options.out, file.Name))
			case len(exported.Files) > 1:
				env.Stdout.Block("", "# "+file.Name+"\n"+file.Content+"\n")
			default:
				env.Stdout.Block("", file.Content)
			}
		}
		for _, note := range exported.Notes {
			env.Notef("%s", note)
		}
	})
}

func inexpressibleRefusal(env *ui.Env, e *export.InexpressibleError) error {
	refusal := &ui.Refusal{
		Tag: "jobs-inexpressible-schedule", Message: e.Error(), Details: e.Reasons, Evidence: e.Reasons,
		Ways: []ui.Way{ui.Try("change those schedules, then run", env.Again())},
	}
	if e.Others != nil {
		refusal.Ways = append(refusal.Ways, ui.Try("to export only the others", env.Command(append([]string{"jobs", "export", e.Runner}, e.Others...)...)))
	}
	return refusal
}
