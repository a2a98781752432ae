package probe

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/result"
)

// A probeRun is the outcome of running the chosen probes. Its reports are in their order.
type probeRun struct {
	*probes.Choice
	options runOptions
	reports []*result.Report
	took    time.Duration
}

func runChosenProbes(ctx context.Context, env *ui.Env, choice *probes.Choice, options runOptions) (*probeRun, error) {
	config, err := prepareForProbes(ctx, env, choice)
	if err != nil {
		return nil, err
	}
	engine := probes.Options{
		Root: choice.Root, Subject: config.Subject, Waivers: config.Waivers, Parallel: options.parallel, Tool: "rcf " + ui.Version(),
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
	run, began := &probeRun{Choice: choice, options: options}, time.Now()
	progress := showProgress(env, run)
	engine.Finished = progress.finished
	run.reports, err = probes.Run(ctx, choice.Probes, engine)
	progress.stop()
	if err != nil {
		return nil, err
	}
	if run.took = time.Since(began); !env.JSON {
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

func (run *probeRun) count(verdict result.Verdict) (n int) {
	for _, report := range run.reports {
		if report.Verdict == verdict {
			n++
		}
	}
	return n
}

func (run *probeRun) failed() bool { return run.count(result.Fail) > 0 }

// subject returns the subject that the run tested, preferring a report that has its name.
func (run *probeRun) subject() result.Subject {
	judged := result.Subject{Kind: result.NoSubject}
	for _, report := range run.reports {
		if report.Subject.Kind != result.NoSubject && judged.Name == "" {
			judged = report.Subject
		}
	}
	return judged
}

type runJSON struct {
	OK         bool             `json:"ok"`
	Passed     int              `json:"passed"`
	Waived     int              `json:"waived"`
	Failed     int              `json:"failed"`
	DurationMs int64            `json:"durationMs"`
	Subject    result.Subject   `json:"subject"`
	Reports    []*result.Report `json:"reports"`
}

func (run *probeRun) describe() runJSON {
	return runJSON{!run.failed(), run.count(result.Pass), run.count(result.Warn), run.count(result.Fail), run.took.Milliseconds(), run.subject(), run.reports}
}
