// Package jobs runs background jobs on River, in an SQLite file or on PostgreSQL.
//
//	welcome := jobs.Define(jobs.Job{Name: "send-welcome-email"},
//		func(ctx context.Context, _ *jobs.Attempt, user User) error { return send(ctx, user) })
//
//	client, err := jobs.Open(ctx, jobs.Config{Database: "queue.db", Jobs: []jobs.Job{welcome.Job}})
//	if err != nil {
//		return err
//	}
//	defer client.Close()
//	if err := client.Start(ctx); err != nil {
//		return err
//	}
//	receipt, err := client.Enqueue(ctx, welcome.With(User{ID: 7}))
//
// A [Job] is a kind of work, a [Run] is one instance of it, and an [Attempt] is one call of its
// handler. A run is attempted at least once, so a handler must be safe to repeat unless its job
// is marked AtMostOnce. A run that uses up its attempts is kept as a dead letter.
//
// Jobs run on request, after a delay, or on a cron schedule. Every process that opens the same
// database shares them, and one that never calls [Client.Start] can still enqueue, read and
// operate. The run log ([Event]) and the diagnostics hold metadata only.
//
// Four parts of [Config] turn on more protection: CatchUp, Alerts, Safety and Recovery.
// The tables are the same whichever are on.
//
// In tests, give the client a [ManualClock] and wait with [Client.Settle].
package jobs
