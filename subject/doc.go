// Package subject lets rcf's probes judge a service that runs on the [jobs] library.
//
// The adapter is a main package of its own, which rcf/probes.json names as the subject:
//
//	err := subject.Serve(ctx, "billing", func(probe subject.Probe) (jobs.Config, error) {
//		return billing.JobsConfig(probe.Jobs, probe.RunLog), nil
//	})
//
// Call the function that configures the library in production, with the probe's jobs in place of
// the service's own. What it does to handlers, the run log, retries, alerts and recovery is then
// what the probes judge, against the answers that the project gave.
//
// A probe never touches real jobs and sends no real alert. See [Serve] for what it replaces.
package subject
