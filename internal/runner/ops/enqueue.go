package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/runner/files"
	"github.com/rcf/rcf/jobs"
)

// An Order is a run to enqueue, as an operator writes it. Every field is optional.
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
	request, _, err := o.request(name, order)
	if err != nil {
		return Receipt{}, err
	}
	receipt, err := o.Client.Enqueue(ctx, request)
	return Receipt{receipt.RunID, receipt.Duplicate}, err
}

// EnqueueEach adds a run for each input, all or none.
func (o Operator) EnqueueEach(ctx context.Context, name string, order Order, inputs iter.Seq2[json.RawMessage, error]) (iter.Seq[Receipt], error) {
	request, file, err := o.request(name, order)
	if err != nil {
		return nil, err
	}
	written, err := o.Client.EnqueueAll(ctx, func(yield func(jobs.Request, error) bool) {
		for input, err := range inputs {
			if request.Input = input; !yield(request, cmp.Or(err, file.CheckInput(input))) {
				return
			}
		}
	})
	return func(yield func(Receipt) bool) {
		written(func(receipt jobs.Receipt) bool { return yield(Receipt{receipt.RunID, receipt.Duplicate}) })
	}, err
}

func (o Operator) request(name string, order Order) (jobs.Request, files.File, error) {
	request := jobs.Request{Job: name, Key: order.Key, Workspace: order.Workspace}
	if order.Input != nil {
		request.Input = order.Input
	}
	file, err := o.file(name)
	err = cmp.Or(err, file.CheckInput(order.Input))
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
	return request, file, err
}

// A Firing says what happened to a slot. Skipped is alreadyFired, paused or overlap.
type Firing struct {
	Job     string    `json:"jobName"`
	Slot    time.Time `json:"slot"`
	JobID   string    `json:"jobId,omitzero"`
	Skipped jobs.Skip `json:"skipped,omitzero"`
}

// Fire fires a cron job's latest slot at or before a time, which is now if it is empty.
func (o Operator) Fire(ctx context.Context, name, at string) (Firing, error) {
	job, err := o.status(ctx, name)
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

// awaitImminentSlot allows for a runner whose clock is a little ahead of ours. Otherwise it would repeat the previous slot and miss its own.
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
