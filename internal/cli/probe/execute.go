package probe

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
)

// A probeRun is the outcome of running the chosen probes. Its reports are in their order.
type probeRun struct {
	*probes.Choice
	options runOptions
	reports []*result.Report
	summary report.Summary
	took    time.Duration
}

func runChosenProbes(ctx context.Context, env *ui.Env, choice *probes.Choice, options runOptions) (*probeRun, error) {
	config, err := prepareForProbes(ctx, env, choice)
	if err != nil {
		return nil, err
	}
	if options.subject != nil {
		config.Subject = options.subject
	}
	ctx, stop := outliveOutput(ctx)
	defer stop()
	run, began := &probeRun{Choice: choice, options: options}, time.Now()
	git := probes.ReadGit(ctx, choice.Root, options.outputs)
	progress := showProgress(env, run)
	run.reports, err = probes.Run(ctx, choice.Probes, probes.Options{
		Root: choice.Root, IsProject: choice.Project != nil, Config: config, Fallback: options.fallback,
		Timeout: options.timeout, Parallel: options.parallel, Tool: "rcf " + ui.Version(), Git: git, Finished: progress.finished,
	})
	progress.stop()
	if err != nil {
		return nil, err
	}
	if run.took, run.summary = time.Since(began), summariseRun(env, run, git, config.SignOffs); !env.JSON {
		printProbeRun(env, run)
	}
	return run, nil
}

// outliveOutput stops a closed pipe or terminal from killing rcf before the probes have cleaned up.
func outliveOutput(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

func prepareForProbes(ctx context.Context, env *ui.Env, choice *probes.Choice) (probes.Config, error) {
	if choice.Project == nil {
		return probes.Config{}, nil
	}
	if err := env.WorkspaceAt(choice.Root).PrepareState(ctx); err != nil {
		return probes.Config{}, err
	}
	return probes.LoadConfig(choice.Project)
}

func (run *probeRun) failed() bool { return run.summary.ProbeTally()[report.Fail] > 0 }

// subjects lists what the run judged, each from a report that has its name if any does.
func (run *probeRun) subjects() []result.Subject {
	subjects := []result.Subject{}
	for _, report := range run.reports {
		for _, subject := range report.Subjects {
			at := slices.IndexFunc(subjects, func(s result.Subject) bool { return s.Key == subject.Key })
			if at < 0 {
				subjects = append(subjects, subject)
			} else if subjects[at].Name == "" {
				subjects[at] = subject
			}
		}
	}
	return subjects
}

// refusal says why a run that may have no broken rule still does not pass, or returns nil.
func (run *probeRun) refusal(env *ui.Env) *ui.Refusal {
	var lacking []string
	var setups []result.MissingSubject
	for _, report := range run.reports {
		if report.LacksSubject() {
			lacking, setups = append(lacking, report.ID()), append(setups, report.Missing...)
		}
	}
	if lacking == nil && run.summary.JudgedSomething() {
		return nil
	}
	if lacking == nil {
		return &ui.Refusal{
			Tag: "probe-nothing-judged", Message: "no probe could check your code, so the run does not pass",
			Ways: []ui.Way{{Description: "to see what was not checked", Command: env.Command("probe", "report")}},
		}
	}
	refusal := &ui.Refusal{
		Tag:     "probe-no-subject",
		Message: fmt.Sprintf("%s does not say how to run your code, so it was not checked by %s", probes.ConfigPath, result.ListSome(lacking, 3)),
	}
	for i, setup := range setups {
		if slices.Index(setups, setup) == i {
			refusal.Ways = append(refusal.Ways, ui.Way{Description: "to set up the " + setup.Noun, Command: env.Command("probe", "init") + " " + setup.Setup})
		}
	}
	return refusal
}

// conclude prints the refusal and the JSON, and returns the exit code.
func (run *probeRun) conclude(env *ui.Env) error {
	described := run.describe()
	if refusal := run.refusal(env); refusal != nil {
		env.PrintError(refusal)
		described.Error = &ui.ErrorJSON{Kind: refusal.Tag, Tag: refusal.Tag, Message: refusal.Message, Ways: refusal.Ways}
	}
	if env.JSON {
		env.PrintJSON(described)
	}
	if !described.OK {
		return ui.ExitFailed
	}
	return nil
}

type runJSON struct {
	OK             bool             `json:"ok"`
	Passed         int              `json:"passed"`
	Waived         int              `json:"waived"`
	Failed         int              `json:"failed"`
	Unjudged       int              `json:"unjudged"`
	UnjudgedChecks int              `json:"unjudgedChecks"`
	DurationMs     int64            `json:"durationMs"`
	Subject        result.Subject   `json:"subject"`
	Subjects       []result.Subject `json:"subjects"`
	Error          *ui.ErrorJSON    `json:"error,omitzero"`
	Reports        []*result.Report `json:"reports"`
}

func (run *probeRun) describe() runJSON {
	tally, subjects := run.summary.ProbeTally(), run.subjects()
	return runJSON{
		OK: run.summary.OK(), Passed: tally[report.Pass], Waived: tally[report.Warn], Failed: tally[report.Fail],
		Unjudged: tally[report.Unjudged], UnjudgedChecks: run.summary.UnjudgedChecks(), DurationMs: run.took.Milliseconds(),
		Subject: append(slices.Clone(subjects), result.Subject{Kind: result.NoSubject})[0], Subjects: subjects, Reports: run.reports,
	}
}
