package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
)

type runOptions struct {
	subject, answers []string
	fallback         probes.Fallback
	timeout          time.Duration
	parallel         int
	// outputs are the files that the run writes.
	outputs []string
	quiet   bool
}

func newRunCommand(env *ui.Env, recurse ui.Recursion) *cobra.Command {
	var options runOptions
	var subject string
	var requireSubject, reference bool
	cmd := &cobra.Command{
		Use:   "run [SLUG[/PROBE] | FOLDER[/PROBE]]...",
		Short: "Run probes against the project's code, and save their reports",
		Long: `Run probes against the project's code, and save their reports.

` + probes.ConfigPath + ` says how to start that code: as a worker, a service or an adapter. rcf probe init
writes it. A probe whose subject is not there fails, unless the project's jobs run on rcf's own runner.

Name a folder to probe a blueprint that is not applied. Its reports are not saved.`,
		Example: `  rcf probe run
  rcf probe run jobs-background/retry-and-fail --subject 'python3 rcf/subject.py'
  rcf probe run --recursive --junit report.xml --markdown rcf-report.md
  rcf probe run ./my-blueprint`,
		ValidArgsFunction: completeProbes(env),
	}
	flags := cmd.Flags()
	flags.StringVar(&subject, "subject", "", "test this `COMMAND`, which is split as in a shell and run from the project's root")
	flags.StringArrayVar(&options.answers, "answer", nil, "answer a parameter of a blueprint that is named by its folder, as `ID=VALUE`; repeatable")
	flags.BoolVar(&requireSubject, "require-subject", false, "never use the reference subject, even in a project that runs on it")
	flags.BoolVar(&reference, "reference", false, "check rcf's reference subject instead of your code")
	flags.DurationVar(&options.timeout, "timeout", 0, "stop each probe after `DURATION` (default timeoutMs in "+probes.ConfigPath+", or 1m)")
	flags.IntVar(&options.parallel, "parallel", probes.DefaultParallel, "run at most `N` probes at once")
	flags.BoolVar(&options.quiet, "quiet", false, "print only what did not pass")
	recursive := ui.BindRecursive(cmd)
	ui.BindJSON(cmd, env)
	files := bindReportFiles(env, cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if flags.Changed("subject") {
			if options.subject, err = shellquote.Split(subject); err != nil || len(options.subject) == 0 {
				return ui.Usagef("--subject needs a command with its quotes closed, such as 'node rcf/subject.mjs'")
			}
		}
		if flags.Changed("timeout") && (options.timeout <= 0 || options.timeout > engine.MaxTimeout) {
			return ui.Usagef("--timeout must be more than 0s and at most 24h")
		}
		if options.parallel < 1 {
			return ui.Usagef("--parallel must be at least 1")
		}
		switch {
		case reference && (requireSubject || options.subject != nil):
			return ui.Usagef("--reference cannot be used with --subject or --require-subject")
		case reference:
			options.fallback = probes.OnlyReference
		case requireSubject:
			options.fallback = probes.NoReference
		}
		if options.outputs = files.paths(env); *recursive {
			return recurse(env, cmd, args, runInEachProject(cmd.Context(), env, options, files))
		}
		return runProbes(cmd.Context(), env, args, options, files)
	}
	return cmd
}

var errNoProbes = errors.New("there are no probes to run, so nothing was checked")

func runProbes(ctx context.Context, env *ui.Env, args []string, options runOptions, files *reportFiles) error {
	run, err := runInProject(ctx, env, args, options)
	if errors.Is(err, errNoProbes) {
		return fmt.Errorf("%w; to see each blueprint's probes: %s", err, env.Command("probe", "list"))
	} else if err != nil {
		return err
	}
	exit := run.conclude(env)
	return cmp.Or(publish(env, run.Root, run.summary, files), exit)
}

// runInEachProject gathers the projects' results into one set of report files.
func runInEachProject(ctx context.Context, env *ui.Env, options runOptions, files *reportFiles) ui.PerProject {
	root := env.Folder.Abs()
	whole := report.Summary{Project: filepath.Base(root), OfRun: true}
	return ui.PerProject{
		Run: func(folder string, args []string) error {
			run, err := runInProject(ctx, env, args, options)
			if errors.Is(err, errNoProbes) {
				if env.Summary = "no probes"; env.JSON {
					env.PrintJSON(runJSON{OK: true, Subject: result.Subject{Kind: result.NoSubject}})
				}
				return nil
			} else if err != nil {
				whole.Include(folder, report.Summary{}, ui.Message(err))
				return err
			}
			failure := ""
			if refusal := run.refusal(env); refusal != nil && !run.failed() {
				failure = refusal.Message
			}
			whole.Include(folder, run.summary, failure)
			env.Summary = run.summary.Counts()
			return run.conclude(env)
		},
		Finish: func() error {
			if whole.Blueprints == nil && whole.Errors == nil {
				return errNoProbes
			}
			return publish(env, root, whole, files)
		},
	}
}

func runInProject(ctx context.Context, env *ui.Env, args []string, options runOptions) (*probeRun, error) {
	choice, err := chooseProbes(ctx, env, args)
	if err == nil {
		if err := choice.Answer(options.answers); err != nil {
			return nil, err
		}
	}
	// A misspelt name deletes nothing. After any other error, no old pass may be left.
	if !ui.Is[diag.InputError](err) || choice != nil {
		err = cmp.Or(choice.ForgetReports(), deleteFiles(options.outputs), err)
	}
	if err != nil {
		return nil, err
	}
	if choice.Project != nil && len(choice.Folders) < max(len(choice.Suites), 1) { // unless only folders were named
		if err := choice.Project.CheckRecorded(); err != nil {
			return nil, env.ExplainUnrecorded(err)
		}
	}
	if len(choice.Probes) == 0 {
		printNotRun(env, choice)
		return nil, errNoProbes
	}
	return runChosenProbes(ctx, env, choice, options)
}
