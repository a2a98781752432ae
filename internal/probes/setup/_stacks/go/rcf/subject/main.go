// Subject lets rcf's probes drive this service's jobs.
package main

import (
	"context"
	"log"

	"github.com/rcf/rcf/examples/go/work"
	"github.com/rcf/rcf/jobs"
	"github.com/rcf/rcf/subject"
)

func main() {
	err := subject.Serve(context.Background(), "work/work.go on rcf's jobs library", func(probe subject.Probe) (jobs.Config, error) {
		// ADAPT: call the function that configures your own jobs, with the probe's in their place,
		// and change the name above.
		return work.Config(probe.Jobs, probe.RunLog), nil
	})
	if err != nil {
		log.Fatal(err)
	}
}
