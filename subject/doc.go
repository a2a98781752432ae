// Package subject lets rcf's probes judge a service that runs on the [jobs] library.
//
// The adapter is a separate main package, which rcf/probes.json names as the subject:
//
//	err := subject.Serve(ctx, "billing", func(probe subject.Probe) (jobs.Config, error) {
//		return billing.JobsConfig(probe.Jobs, probe.RunLog), nil
//	})
//
// Call the function that configures the library in production, with the probe's jobs instead of
// the service's own. The probes then check how it sets up handlers, the run log, retries, alerts
// and recovery, against the project's answers.
//
// A probe never touches real jobs and sends no real alert. See [Serve] for what it replaces.
package subject
