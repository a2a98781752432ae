package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/result"
)

type probeRunOptions struct {
	subject, answers []string
	requireSubject   bool
	timeout          time.Duration
	parallel         int
	quiet            bool
}

// A probeRun is the outcome of running the chosen probes. Its reports are in their order.
type probeRun struct {
	*probeChoice
	options probeRunOptions
	reports []*result.Report
	took    time.Duration
}

func newProbeRunCommand(a *app) *cobra.Command {
	var options probeRunOptions
	var subject string
	cmd := &cobra.Command{
		Use:   "run [SLUG[/PROBE] | FOLDER[/PROBE]]...",
		Short: "Run probes against the project's subject, and save their reports",
		Long: `Run probes against the project's subject, and save their reports.

The subject is the command in ` + probes.ConfigPath + `. Without one, probes judge rcf's own reference
subject, which says nothing about your code. A folder names a blueprint that need not be applied;
its reports are not saved.`,
		Example: `  rcf probe run --require-subject
  rcf probe run jobs-background/retry-and-fail --subject 'python3 rcf/subject.py'
  rcf probe run ./my-blueprint`,
		ValidArgsFunction: a.completeProbes(),
	}
	flags := cmd.Flags()
	flags.StringVar(&subject, "subject", "", "judge this `COMMAND`, split as a shell would and run from the project's root")
	flags.StringArrayVar(&options.answers, "answer", nil, "answer a parameter of a blueprint that is named by its folder, as `ID=VALUE`; repeatable")
	flags.BoolVar(&options.requireSubject, "require-subject", false, "fail instead of judging the reference subject")
	flags.DurationVar(&options.timeout, "timeout", 0, "give each probe this `DURATION` (default timeoutMs in "+probes.ConfigPath+", or 1m)")
	flags.IntVar(&options.parallel, "parallel", probes.DefaultParallel, "run at most `N` probes at once")
	flags.BoolVar(&options.quiet, "quiet", false, "print only what did not pass")
	a.bindJSON(cmd)
	files := a.bindReportFiles(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if flags.Changed("subject") {
			if options.subject, err = shellquote.Split(subject); err != nil || len(options.subject) == 0 {
				return misuse(cmd, "--subject needs a command with its quotes closed, such as 'node rcf/subject.mjs'")
			}
		}
		if flags.Changed("timeout") && (options.timeout <= 0 || options.timeout > probes.MaxTimeout) {
			return misuse(cmd, "--timeout must be more than 0s and at most 24h")
		}
		if options.parallel < 1 {
			return misuse(cmd, "--parallel must be at least 1")
		}
		return a.runNamedProbes(cmd.Context(), args, options, files)
	}
	return cmd
}

func (a *app) runNamedProbes(ctx context.Context, args []string, options probeRunOptions, files *reportFiles) error {
	choice, err := a.chooseProbes(ctx, args)
	if err == nil {
		if err := choice.answer(options.answers); err != nil {
			return err
		}
	}
	if err := cmp.Or(choice.forgetReports(), err); err != nil {
		return err
	}
	if err := a.forgetReports(files); err != nil {
		return err
	}
	if len(choice.probes) == 0 {
		a.printNotRun(choice)
		return errors.New("there is no probe to run, so nothing has passed; to see each blueprint's probes: " + a.command("probe", "list"))
	}
	run, err := a.runChosenProbes(ctx, choice, options)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(run.describe())
	}
	err = a.publish(run.root, a.summariseRun(run), files)
	if err == nil && run.failed() {
		return exitFailed
	}
	return err
}

func (a *app) runChosenProbes(ctx context.Context, choice *probeChoice, options probeRunOptions) (*probeRun, error) {
	config, err := a.prepareForProbes(ctx, choice)
	if err != nil {
		return nil, err
	}
	engine := probes.Options{
		Root: choice.root, Subject: config.Subject, Waivers: config.Waivers, Parallel: options.parallel, Tool: "rcf " + programVersion(),
		Timeout: cmp.Or(options.timeout, time.Duration(config.TimeoutMs)*time.Millisecond),
	}
	if options.subject != nil {
		engine.Subject = options.subject
	}
	if !options.requireSubject {
		engine.Reference = []string{"rcf", "subject"}
	}

	ctx, stop := outliveOutput(ctx)
	defer stop()
	run, began := &probeRun{probeChoice: choice, options: options}, time.Now()
	progress := a.showProgress(run)
	engine.Finished = progress.finished
	run.reports, err = probes.Run(ctx, choice.probes, engine)
	progress.stop()
	if err != nil {
		return nil, err
	}
	if run.took = time.Since(began); !a.json {
		a.printProbeRun(run)
	}
	return run, nil
}

// outliveOutput keeps a closed pipe or terminal from ending rcf before the probes have cleaned up.
func outliveOutput(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

func (a *app) prepareForProbes(ctx context.Context, choice *probeChoice) (probes.Config, error) {
	if choice.project == nil {
		return probes.Config{}, nil
	}
	if err := a.store(choice.root).Prepare(ctx); err != nil {
		return probes.Config{}, err
	}
	return probes.LoadConfig(choice.project)
}

func (run *probeRun) count(verdict result.Verdict) (n int) {
	for _, report := range run.reports {
		if report.Verdict == verdict {
			n++
		}
	}
	return n
}

func (run *probeRun) failed() bool { return run.count(result.Fail) > 0 }

// subject is the one that the run judged, from the probe that learnt most about it.
func (run *probeRun) subject() result.Subject {
	judged := result.Subject{Kind: result.NoSubject}
	for _, report := range run.reports {
		if report.Subject.Kind != result.NoSubject && judged.Name == "" {
			judged = report.Subject
		}
	}
	return judged
}

type probeRunJSON struct {
	OK         bool             `json:"ok"`
	Passed     int              `json:"passed"`
	Waived     int              `json:"waived"`
	Failed     int              `json:"failed"`
	DurationMs int64            `json:"durationMs"`
	Subject    result.Subject   `json:"subject"`
	Reports    []*result.Report `json:"reports"`
}

func (run *probeRun) describe() probeRunJSON {
	return probeRunJSON{!run.failed(), run.count(result.Pass), run.count(result.Warn), run.count(result.Fail), run.took.Milliseconds(), run.subject(), run.reports}
}
