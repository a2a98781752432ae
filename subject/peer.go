package subject

import (
	"context"
	"errors"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/jobs"
)

// peer is rcf, which acts as every handler and sink, and receives the run log.
type peer struct{ conn *jsonrpc2.Conn }

func (p peer) notify(method string, params any) {
	_ = p.conn.Notify(context.Background(), method, params) // it fails only once rcf has gone
}

func (p peer) define(job protocol.Job) jobs.Job {
	retry := job.RetryPolicy
	return jobs.Job{
		Name: job.Name, Handler: p.handle, Timeout: job.Timeout.Duration(), Cron: job.Cron, InputSchema: job.InputSchema,
		Retry:       jobs.RetryPolicy{MaxAttempts: retry.MaxAttempts, Backoff: jobs.Backoff(retry.Backoff), BaseDelay: retry.BaseDelay.Duration()},
		SkipCatchUp: job.SkipCatchUp, AllowOverlap: job.AllowOverlap, AtMostOnce: job.AtMostOnce, Spends: job.Spends,
		Workspace: job.Workspace, AlertSink: p.sink(protocol.SinkRoute, job.AlertRoute),
	}
}

func (p peer) handle(ctx context.Context, attempt *jobs.Attempt) error {
	var told protocol.HandleResult
	err := p.conn.Call(ctx, protocol.MethodHandle, protocol.Delivery{JobID: attempt.RunID, JobName: attempt.Job, Input: attempt.Input}, &told)
	if err != nil {
		if ctx.Err() != nil {
			p.notify(protocol.MethodInterrupted, protocol.Ref{JobID: attempt.RunID})
		}
		return err
	}
	if told.Spend != 0 {
		if err := attempt.Spend(ctx, told.Spend); err != nil {
			return err
		}
	}
	return obey(told)
}

// sink returns the sink of this name, or none if the probe does not want it.
func (p peer) sink(name string, wanted bool) jobs.AlertSink {
	if !wanted {
		return nil
	}
	return func(ctx context.Context, alert jobs.Alert) error {
		var told protocol.HandleResult
		if err := p.conn.Call(ctx, protocol.MethodAlert, protocol.AlertParams[jobs.Alert]{JobName: alert.Job, Sink: name, Alert: alert}, &told); err != nil {
			return err
		}
		return obey(told)
	}
}

func obey(told protocol.HandleResult) error {
	switch {
	case told.Outcome == protocol.OutcomeSucceed:
		return nil
	case told.PermanentCode != "":
		return jobs.Permanent(told.PermanentCode, errors.New(told.Message))
	}
	return errors.New(told.Message)
}
