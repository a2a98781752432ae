package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	jobexport "github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/internal/runner/ops"
)

type jobsExportOptions struct {
	jobexport.Options
	out string
}

func newJobsExportCommand(a *app) *cobra.Command {
	var options jobsExportOptions
	cmd := &cobra.Command{
		Use:   "export kubernetes|systemd|github|wrangler [NAME...]",
		Short: "Print the configuration that has an outside runner fire the cron jobs",
		Example: `  rcf jobs export kubernetes --image registry.example.com/shop:1.4
  rcf jobs export systemd --out units
  rcf jobs export github nightly-report --out .github/workflows
  rcf jobs export wrangler`,
		Args: takes(1, anyNumber),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return jobexport.Runners(), cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeJobs(anyNumber)(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.exportJobs(cmd.Context(), args[0], args[1:], options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Image, "image", "", "a container `IMAGE` that has rcf, for kubernetes and github")
	flags.StringVar(&options.Program, "program", "", "the `PATH` of rcf on the runner (default rcf; for systemd, this program)")
	flags.StringVar(&options.Dir, "project-dir", "", "the project's `DIR` on the runner (default where it starts; for systemd, this project)")
	flags.StringVar(&options.out, "out", "", "write the files in `DIR`, replacing those of an earlier export")
	a.bindJSON(cmd)
	return cmd
}

func (a *app) exportJobs(ctx context.Context, runner string, names []string, options jobsExportOptions) error {
	config, err := a.readJobsConfig(ctx)
	if err != nil {
		return err
	}
	files, err := describeJobFiles(ctx, config)
	if err != nil {
		return err
	}
	export, err := ops.Operator{Config: config, Files: files}.Export(runner, names, options.Options)
	if err == nil && options.out != "" {
		err = writeExport(a.outputPath(options.out), export.Files)
	}
	return printResult(a, export, err, func(export jobexport.Export) {
		for _, file := range export.Files {
			switch {
			case options.out != "":
				a.stdout.linef("wrote %s", filepath.Join(options.out, file.Name))
			case len(export.Files) > 1:
				a.stdout.block("", "# "+file.Name+"\n"+file.Content+"\n")
			default:
				a.stdout.block("", file.Content)
			}
		}
		for _, note := range export.Notes {
			a.stderr.linef("[note] %s", note)
		}
	})
}

func writeExport(dir string, files []jobexport.File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		if err := atomic.WriteFile(path, strings.NewReader(file.Content)); err != nil {
			return err
		}
		// A new file would keep the mode of the temporary one, which only its owner can read.
		if err := os.Chmod(path, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) inexpressibleRefusal(e *jobexport.InexpressibleError) error {
	refusal := &refusalError{
		tag: "jobs-inexpressible-schedule", message: e.Error(), details: e.Reasons, evidence: e.Reasons,
		ways: []way{{"change those schedules, then", a.again()}},
	}
	if e.Others != nil {
		refusal.ways = append(refusal.ways, way{"to export only the others", a.command(append([]string{"jobs", "export", e.Runner}, e.Others...)...)})
	}
	return refusal
}
