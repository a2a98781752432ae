package jobs

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/jobs"
	"github.com/rcf/rcf/subject"
)

// NewSubjectCommand returns rcf subject.
func NewSubjectCommand(env *ui.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "subject",
		Short: "Serve the jobs library to probes, on stdin and stdout",
		Long: `Serve the jobs library to probes, on stdin and stdout. Probes start this
themselves when the project has no subject configured.

It uses a temporary SQLite file or, with ` + config.URLVariable + `, a temporary PostgreSQL schema.`,
		Hidden: true,
		Args:   ui.Takes(0, 0),
		RunE:   func(cmd *cobra.Command, _ []string) error { return runSubject(cmd.Context(), env) },
	}
}

func runSubject(ctx context.Context, env *ui.Env) error {
	cfg, err := referenceConfig(ctx, env)
	if err != nil {
		return err
	}
	name := "the jobs library on SQLite"
	if jobs.IsPostgres(cfg.Database) {
		name = "the jobs library on PostgreSQL"
	}
	return subject.Serve(ctx, name, func(probe subject.Probe) (jobs.Config, error) {
		cfg.Jobs = probe.Jobs
		cfg.OnEvent = func(event jobs.Event) {
			record, _ := event.MarshalJSON() // it holds only text and numbers
			fmt.Fprintf(probe.RunLog, "%s\n", record)
		}
		return cfg, nil
	})
}

// referenceConfig takes its settings from the project's answers. Since a blueprint can be probed
// before it is applied, every feature is on, with defaults for missing answers.
func referenceConfig(ctx context.Context, env *ui.Env) (jobs.Config, error) {
	p, err := env.ReadProject(ctx)
	if ui.Is[ui.NoProjectError](err) {
		p, err = &project.Project{}, nil
	}
	if err != nil {
		return jobs.Config{}, err
	}
	answers, err := config.Answers(p)
	if err != nil {
		return jobs.Config{}, err
	}
	// The ceilings apply only where the library really is the project's queue.
	if p.Find(config.OwnProvider) != nil {
		answers.Provider, answers.Limits = config.OwnProvider, p.Limits(config.OwnProvider)
	}
	cfg, err := answers.Library(os.Getenv)
	cfg.Logger = newLogger(env)
	cfg.ExternalCron = false // each probe decides what fires the schedule
	cfg.CatchUp = true
	cfg.Alerts = cmp.Or(cfg.Alerts, &jobs.Alerts{})
	cfg.Safety = cmp.Or(cfg.Safety, &jobs.Safety{})
	cfg.Recovery = cmp.Or(cfg.Recovery, &jobs.Recovery{})
	return cfg, err
}
