package subject

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/jobs"
)

// runtime serves rcf's requests with the library's client.
type runtime struct {
	client  *jobs.Client
	clock   *jobs.ManualClock
	jobs    []jobs.Job
	working bool
}

func (r *runtime) enqueue(ctx context.Context, params protocol.EnqueueParams) (protocol.Ref, error) {
	request := jobs.Request{
		Job: params.JobName, Input: params.Input,
		At: params.RunAt, Delay: params.Delay.Duration(), ExpiresAt: params.ExpiresAt, Key: params.Key, Workspace: params.Workspace,
	}
	if params.Transaction != "" {
		return r.enqueueInTransaction(ctx, request, params.Transaction)
	}
	receipt, err := r.client.Enqueue(ctx, request)
	return protocol.Ref{JobID: receipt.RunID}, err
}

func (r *runtime) enqueueInTransaction(ctx context.Context, request jobs.Request, ending string) (protocol.Ref, error) {
	// ctx lasts as long as the connection. When it ends, an open transaction is rolled back.
	tx, err := r.client.DB().BeginTx(ctx, nil)
	if err != nil {
		return protocol.Ref{}, err
	}
	receipt, err := r.client.EnqueueTx(ctx, tx, request)
	switch {
	case err != nil || ending == protocol.TransactionRollback:
		err = errors.Join(err, tx.Rollback())
	case ending == protocol.TransactionCommit:
		err = tx.Commit()
	case ending != protocol.TransactionOpen:
		err = errors.Join(fmt.Errorf("the transaction %q must be commit, rollback or open", ending), tx.Rollback())
	}
	return protocol.Ref{JobID: receipt.RunID}, err
}

func (r *runtime) settle(ctx context.Context, _ none) error { return r.client.Settle(ctx) }

func (r *runtime) deadLetters(ctx context.Context, _ none) ([]protocol.Delivery, error) {
	runs, err := r.client.Runs(ctx, jobs.Filter{State: jobs.Failed, AllWorkspaces: true, Limit: math.MaxInt32})
	letters := make([]protocol.Delivery, len(runs))
	for i, run := range runs {
		letters[i] = protocol.Delivery{JobID: run.ID, JobName: run.Job, Input: run.Input}
	}
	return letters, err
}

func (r *runtime) setClock(ctx context.Context, params protocol.SetClockParams) error {
	r.clock.Set(params.Now)
	if !r.working {
		return nil
	}
	return r.client.Tick(ctx)
}

func (r *runtime) trigger(ctx context.Context, params protocol.TriggerParams) error {
	// A real timer fires when its slot has come, and the library refuses one that is far ahead.
	if params.ScheduledTime.After(r.clock.Now()) {
		r.clock.Set(params.ScheduledTime)
	}
	for _, job := range r.jobs {
		if job.Cron == "" || job.Cron != params.Cron {
			continue
		}
		if _, err := r.client.Fire(ctx, job.Name, params.ScheduledTime); err != nil {
			return err
		}
	}
	return nil
}

// retryDelay waits for a run's attempt to fail, and returns the wait that was stored for the next one.
func (r *runtime) retryDelay(ctx context.Context, ref protocol.Ref) (protocol.Millis, error) {
	for ; ; time.Sleep(2 * time.Millisecond) {
		switch run, err := r.client.Run(ctx, ref.JobID); {
		case err != nil:
			return 0, err
		case run.State == jobs.Retrying:
			return protocol.Millis(run.DueAt.Sub(r.clock.Now()).Milliseconds()), nil
		case run.State != jobs.Queued && run.State != jobs.Running:
			return 0, fmt.Errorf("the run is %s, so it will not be retried", run.State)
		}
	}
}

func (r *runtime) runs(ctx context.Context, scope protocol.Scope) ([]protocol.Run, error) {
	found, err := r.client.Runs(ctx, jobs.Filter{Workspace: scope.Workspace, Limit: math.MaxInt32})
	runs := make([]protocol.Run, len(found))
	for i, run := range found {
		runs[i] = protocol.Run{JobID: run.ID, JobName: run.Job, State: string(run.State)}
		if run.State == jobs.Scheduled || run.State == jobs.Queued || run.State == jobs.Retrying {
			runs[i].State = protocol.StatePending
		}
	}
	return runs, err
}

func (r *runtime) schedule(ctx context.Context, job protocol.JobRef) (protocol.Schedule, error) {
	all, err := r.client.Jobs(ctx)
	for _, status := range all {
		if status.Name == job.JobName {
			return protocol.Schedule{FirstSeenAt: protocol.Time{Time: status.FirstSeenAt}, LastRunAt: protocol.Time{Time: status.LastRunAt}}, nil
		}
	}
	return protocol.Schedule{}, err
}

func (r *runtime) pause(ctx context.Context, job protocol.JobRef) error {
	return r.client.Pause(ctx, job.JobName)
}

func (r *runtime) resume(ctx context.Context, job protocol.JobRef) error {
	return r.client.Resume(ctx, job.JobName)
}

func (r *runtime) cancel(ctx context.Context, run protocol.Ref) error {
	return r.client.Cancel(ctx, run.JobID)
}

func (r *runtime) reconcile(ctx context.Context, _ none) error {
	_, err := r.client.Reconcile(ctx)
	return err
}

func (r *runtime) spent(ctx context.Context, scope protocol.Scope) (int64, error) {
	spent, err := r.client.Spent(ctx)
	return spent[scope.Workspace], err
}

func (r *runtime) purge(ctx context.Context, scope protocol.Scope) error {
	return r.client.Purge(ctx, scope.Workspace)
}

func (r *runtime) reset(ctx context.Context, scope protocol.Scope) error {
	return r.client.Reset(ctx, scope.Workspace)
}

func (r *runtime) health(ctx context.Context, _ none) (protocol.Health, error) {
	health, err := r.client.Health(ctx)
	return protocol.Health{DispatcherSilent: health.DispatcherSilent, ReconcileSilent: health.ReconcileSilent}, err
}
