package subject_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"

	"github.com/rcf/rcf/jobs"
	"github.com/rcf/rcf/subject"
)

// jobsConfig stands for the service's own function, which production calls with the real jobs.
func jobsConfig(all []jobs.Job, runLog io.Writer) jobs.Config {
	return jobs.Config{
		Database: os.Getenv("DATABASE_URL"),
		Jobs:     all,
		OnEvent:  func(event jobs.Event) { _ = json.NewEncoder(runLog).Encode(event) },
		Alerts:   &jobs.Alerts{Threshold: 5},
	}
}

// This is the whole of an adapter's main function. With it as the subject, a probe fails unless
// the project's answer to failure-threshold is also 5.
func ExampleServe() {
	err := subject.Serve(context.Background(), "billing", func(probe subject.Probe) (jobs.Config, error) {
		return jobsConfig(probe.Jobs, probe.RunLog), nil
	})
	if err != nil {
		log.Fatal(err)
	}
}
