package blueprints_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
	"github.com/rcf/rcf/subject"
)

const serviceArgument = "-service"

// TestMain lets rcf start this binary as a Go service that has one of the mistakes below.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != serviceArgument {
		probetest.Main(m)
	}
	err := subject.Serve(context.Background(), "a Go service", func(probe subject.Probe) (jobs.Config, error) {
		fmt.Println("starting up") // must not reach rcf as noise
		if probe.Verbose {
			slog.SetLogLoggerLevel(slog.LevelDebug)
		}
		config := jobs.Config{
			Jobs:    probe.Jobs,
			OnEvent: func(event jobs.Event) { _ = json.NewEncoder(probe.RunLog).Encode(event) },
			CatchUp: true, Alerts: &jobs.Alerts{}, Safety: &jobs.Safety{}, Recovery: &jobs.Recovery{},
		}
		mistakes[os.Args[2]](&config)
		return config, nil
	})
	if err != nil {
		log.Fatal(err)
	}
}

// serviceWith returns the flag of probe run that makes that service the subject.
func serviceWith(t *testing.T, mistake string) string {
	self, err := os.Executable()
	testenv.Must(t, err)
	return "--subject=" + shellquote.Join(self, serviceArgument, mistake)
}

var mistakes = map[string]func(*jobs.Config){
	"none":                          func(*jobs.Config) {},
	"catch-up is off":               func(c *jobs.Config) { c.CatchUp = false },
	"alerts are off":                func(c *jobs.Config) { c.Alerts = nil },
	"the threshold is 2":            func(c *jobs.Config) { c.Alerts.Threshold = 2 },
	"the threshold is 4":            func(c *jobs.Config) { c.Alerts.Threshold = 4 },
	"retries never slow down":       func(c *jobs.Config) { c.Alerts.RetryAfter = []time.Duration{5 * time.Minute} },
	"reminders start daily":         func(c *jobs.Config) { c.Alerts.RepeatAfter = []time.Duration{24 * time.Hour} },
	"warnings are not logged":       func(c *jobs.Config) { c.Logger = loggerFrom(slog.LevelError) },
	"run safety is off":             func(c *jobs.Config) { c.Safety = nil },
	"the ceiling is 100":            func(c *jobs.Config) { c.Safety.DailySpendCeiling = 100 },
	"the window is a minute":        func(c *jobs.Config) { c.Recovery.AmbiguousAfter = time.Minute },
	"the window is an hour":         func(c *jobs.Config) { c.Recovery.AmbiguousAfter = time.Hour },
	"history is kept 12 months":     func(c *jobs.Config) { c.Recovery.RetentionMonths = 12 },
	"history is kept 14 months":     func(c *jobs.Config) { c.Recovery.RetentionMonths = 14 },
	"dispatch may rest a minute":    func(c *jobs.Config) { c.Recovery.DispatcherSilence = time.Minute },
	"dispatch may rest an hour":     func(c *jobs.Config) { c.Recovery.DispatcherSilence = time.Hour },
	"reconciling may rest a day":    func(c *jobs.Config) { c.Recovery.ReconcileSilence = 24 * time.Hour },
	"reconciling may rest 3 days":   func(c *jobs.Config) { c.Recovery.ReconcileSilence = 72 * time.Hour },
	"errors lose their class":       onEachError(func(err error) error { return fmt.Errorf("job failed: %s", err.Error()) }),
	"the debug log has error texts": onEachError(func(err error) error { slog.Debug("job failed", "error", err); return err }),
}

func loggerFrom(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{Level: level}))
}

// onEachError is a service's middleware, which sees each handler's error.
func onEachError(onError func(error) error) func(*jobs.Config) {
	return func(c *jobs.Config) {
		for i, job := range c.Jobs {
			c.Jobs[i].Handler = func(ctx context.Context, attempt *jobs.Attempt) error {
				if err := job.Handler(ctx, attempt); err != nil {
					return onError(err)
				}
				return nil
			}
		}
	}
}
