// Package work configures this service's background jobs.
package work

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"

	"github.com/rcf/rcf/jobs"
)

// Config is the one place that says how jobs run here, in production and under probes.
func Config(definitions []jobs.Job, runLog io.Writer) jobs.Config {
	records := json.NewEncoder(runLog)
	return jobs.Config{
		// An SQLite file, or a postgres:// URL.
		Database: cmp.Or(os.Getenv("JOBS_DATABASE"), "jobs.db"),
		Jobs:     definitions,
		OnEvent: func(event jobs.Event) {
			if err := records.Encode(event); err != nil {
				slog.Error("the run log was not written", "error", err)
			}
		},

		// What the four recovery blueprints ask for, with their default answers.
		CatchUp:  true,
		Alerts:   &jobs.Alerts{Sink: logAlert},
		Safety:   &jobs.Safety{},
		Recovery: &jobs.Recovery{},
	}
}

func logAlert(ctx context.Context, alert jobs.Alert) error {
	slog.ErrorContext(ctx, "a job keeps failing", "job", alert.Job, "failures", alert.Failures, "code", alert.Code)
	return nil
}
