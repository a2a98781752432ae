package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/project"
	jobconfig "github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/jobs"
	"github.com/rcf/rcf/subject"
)

func newSubjectCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "subject",
		Short: "Serve the jobs library to probes, on stdin and stdout",
		Long: `Serve the jobs library to probes, on stdin and stdout. Probes start this
themselves when a project names no subject of its own.

It works in a scratch SQLite file or, with ` + jobconfig.URLVariable + `, in a scratch PostgreSQL schema.`,
		Hidden: true,
		Args:   takes(0, 0),
		RunE:   func(cmd *cobra.Command, _ []string) error { return a.serveReference(cmd.Context()) },
	}
}

func (a *app) serveReference(ctx context.Context) error {
	config, err := a.referenceConfig(ctx)
	if err != nil {
		return err
	}
	name := "the jobs library on SQLite"
	if jobconfig.IsPostgres(config.Database) {
		name = "the jobs library on PostgreSQL"
	}
	return subject.Serve(ctx, name, func(probe subject.Probe) (jobs.Config, error) {
		config.Jobs = probe.Jobs
		config.OnEvent = func(event jobs.Event) {
			record, _ := event.MarshalJSON() // it holds only text and numbers
			fmt.Fprintf(probe.RunLog, "%s\n", record)
		}
		return config, nil
	})
}

// referenceConfig takes its numbers from the project's answers. Since a blueprint can be probed
// before it is applied, everything is switched on, with the defaults where there is no answer.
func (a *app) referenceConfig(ctx context.Context) (jobs.Config, error) {
	p, err := a.openProject(ctx)
	if is[noProjectError](err) {
		p, err = &project.Project{}, nil
	}
	if err != nil {
		return jobs.Config{}, err
	}
	answers, err := jobconfig.Answers(p)
	if err != nil {
		return jobs.Config{}, err
	}
	config, err := answers.Library(os.Getenv)
	config.Logger = a.jobsLogger()
	config.ExternalCron = false // a probe says who keeps the schedule
	config.CatchUp = true
	config.Alerts = cmp.Or(config.Alerts, &jobs.Alerts{})
	config.Safety = cmp.Or(config.Safety, &jobs.Safety{})
	config.Recovery = cmp.Or(config.Recovery, &jobs.Recovery{})
	return config, err
}
