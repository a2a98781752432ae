package ops

import (
	"context"
	"encoding/json"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/jobs"
)

// An Order is a run to enqueue, in an operator's words. Every field is optional.
type Order struct {
	Input json.RawMessage `json:"input"`
	// Delay is a duration, and At a time. Expires is either; a duration counts from when the run is due.
	Delay     string `json:"delay"`
	At        string `json:"at"`
	Expires   string `json:"expires"`
	Key       string `json:"key"`
	Workspace string `json:"workspace"`
}

// A Receipt names the run. It is a duplicate if its key was known, and then nothing was written.
type Receipt struct {
	JobID     string `json:"jobId"`
	Duplicate bool   `json:"duplicate"`
}

// Enqueue adds one run.
func (o Operator) Enqueue(ctx context.Context, name string, order Order) (Receipt, error) {
	request, err := o.request(name, order)
	if err != nil {
		return Receipt{}, err
	}
	receipt, err := o.Client.Enqueue(ctx, request)
	return Receipt{receipt.RunID, receipt.Duplicate}, err
}

// EnqueueEach adds a run for each input, all or none.
func (o Operator) EnqueueEach(ctx context.Context, name string, order Order, inputs []json.RawMessage) ([]Receipt, error) {
	request, err := o.request(name, order)
	if err != nil {
		return nil, err
	}
	requests := make([]jobs.Request, len(inputs))
	for i, input := range inputs {
		request.Input = input
		requests[i] = request
	}
	written, err := o.Client.EnqueueMany(ctx, requests)
	receipts := make([]Receipt, len(written))
	for i, receipt := range written {
		receipts[i] = Receipt{receipt.RunID, receipt.Duplicate}
	}
	return receipts, err
}

func (o Operator) request(name string, order Order) (jobs.Request, error) {
	request := jobs.Request{Job: name, Key: order.Key, Workspace: order.Workspace}
	if order.Input != nil {
		request.Input = order.Input
	}
	_, err := o.file(name)
	due := time.Now()
	switch {
	case err != nil:
	case order.Delay != "" && order.At != "":
		err = diag.Inputf("delay and at both say when the run is due; give one of them")
	case order.Delay != "":
		request.Delay, err = parseDuration("delay", order.Delay)
		due = due.Add(request.Delay)
	case order.At != "":
		request.At, err = parseTime("at", order.At, nil)
		due = request.At
	}
	if err == nil && order.Expires != "" {
		request.ExpiresAt, err = parseExpiry(order.Expires, due)
	}
	return request, err
}

// A Firing says what became of a slot. Skipped is alreadyFired, paused or overlap.
type Firing struct {
	Job     string    `json:"jobName"`
	Slot    time.Time `json:"slot"`
	JobID   string    `json:"jobId,omitzero"`
	Skipped jobs.Skip `json:"skipped,omitzero"`
}

// Fire fires a cron job's latest slot at or before a time, which is now if it is empty.
func (o Operator) Fire(ctx context.Context, name, at string) (Firing, error) {
	job, err := o.standing(ctx, name)
	if err != nil {
		return Firing{}, err
	}
	if job.Cron == "" {
		return Firing{}, noScheduleError(name)
	}
	var when time.Time
	if at == "" {
		err = awaitImminentSlot(ctx, job)
	} else {
		when, err = parseTime("at", at, nil)
	}
	if err != nil {
		return Firing{}, err
	}
	firing, err := o.Client.Fire(ctx, name, when)
	return Firing{name, firing.Slot.UTC(), firing.RunID, firing.Skipped}, err
}

// awaitImminentSlot allows for a runner whose clock is a little ahead of ours. It would repeat the slot before, and miss its own.
func awaitImminentSlot(ctx context.Context, job jobs.JobStatus) error {
	const skew = 2 * time.Second
	cron, err := jobs.ParseCron(job.Cron, job.Zone)
	if err != nil {
		return err
	}
	if wait := time.Until(cron.Next(time.Now())); wait < skew {
		select {
		case <-time.After(wait + time.Millisecond):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
