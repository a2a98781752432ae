package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

const tickInterval = 200 * time.Millisecond

// worker is the running part of a started client.
type worker struct {
	*Client
	// alive ends when work must be dropped, and looping when no more may begin.
	alive, looping  context.Context
	kill, stopLoops context.CancelFunc
	loops, watching sync.WaitGroup
	nudge           chan struct{} // asks for an early tick
	stop            sync.Once

	// held has each entry's claim from its run's start until the outcome is stored.
	held sync.Map
	ends *batcher[move]

	handling  atomic.Int64  // attempts under way
	idle      chan struct{} // signalled when that falls to none
	fetchedAt time.Time     // unguarded, as River makes one fetch at a time

	logging           sync.WaitGroup // outcomes that are stored but not yet logged
	unsaved           atomic.Int64   // outcomes that were given up on
	fetching, storing stall

	sends   sync.WaitGroup
	sending atomic.Int64

	registered atomic.Bool

	ticking   sync.Mutex           // guards the next two
	seenUntil map[string]time.Time // by job: slots up to here have been handled
	beatAt    time.Time

	reconciling              sync.Mutex // guards the next two
	reconciled, reconciledOn time.Time  // in real time, and on the clock
}

// Start registers the client's jobs, fires those that were missed, and works until
// [Client.Stop]. ctx bounds only the start. A client starts once.
//
// A worker takes only runs of its own jobs, so workers with different jobs can share a database.
// It keeps running through a database outage.
func (c *Client) Start(ctx context.Context) error {
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	if c.worker.Load() != nil {
		return errorf(ErrState, "the client has already been started")
	}
	for i, job := range c.config.Jobs {
		if job.Handler == nil {
			return &DefinitionError{Job: job.Name, Index: i, Err: invalidf("it has no handler")}
		}
	}
	if c.db.Scoped(ctx) {
		return invalidf("row-level security hides other workspaces from this PostgreSQL role; start workers as the role that owns the tables")
	}
	w := &worker{Client: c, nudge: make(chan struct{}, 1), idle: make(chan struct{}, 1), seenUntil: map[string]time.Time{}}
	w.alive, w.kill = context.WithCancel(context.WithoutCancel(ctx))
	w.looping, w.stopLoops = context.WithCancel(w.alive)
	w.ends = newBatcher(outcomeInterval, w.storeEnds)
	now := c.config.Clock.Now()
	for _, name := range c.names {
		w.seenUntil[name] = now
	}
	c.worker.Store(w)

	defer context.AfterFunc(ctx, w.kill)()
	c.logError("reconciling failed", w.reconcileIfDue(ctx))
	c.logError("scheduling failed", w.schedule(ctx))
	if err := errors.Join(store.Scrub(c.queue.Start(w.alive)), ctx.Err()); err != nil {
		w.kill()
		w.shutDown()
		return err
	}
	// Two loops, so that a long deletion of history delays no slot.
	w.loops.Go(func() { w.loop(w.looping, "scheduling failed", w.schedule, w.nudge) })
	w.loops.Go(func() { w.loop(w.looping, "reconciling failed", w.reconcileIfDue, nil) })
	// This one also runs during a drain, so that a run which blocks it can be cancelled.
	w.watching.Go(func() { w.loop(w.alive, "checking for cancelled runs failed", w.interruptLost, nil) })
	return nil
}

func (w *worker) loop(ctx context.Context, failure string, pass func(context.Context) error, nudge <-chan struct{}) {
	for wait := tickInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		case <-nudge:
		}
		err := pass(ctx)
		if err == nil {
			wait = tickInterval
		} else if ctx.Err() == nil {
			w.logError(failure, err)
			wait = min(2*wait, longestPause)
		}
	}
}

// Stop takes no more work, and waits for running handlers and alerts.
//
// If ctx ends first, it interrupts them, waits up to five seconds more and returns ctx's error.
// An interrupted run is queued again and the attempt does not count, except that an
// at-most-once run is parked. A stopped client can still enqueue, read and operate.
//
// If the database refuses outcomes for 20 seconds, Stop gives up on them and returns an error.
// Their runs are later recovered like those of a worker that died.
func (c *Client) Stop(ctx context.Context) error {
	c.lifecycle.Lock()
	w := c.worker.Load()
	c.lifecycle.Unlock()
	if w == nil {
		return nil
	}
	spare := context.AfterFunc(ctx, w.kill)
	w.shutDown()
	interrupted := !spare()
	if unsaved := w.unsaved.Load(); unsaved > 0 {
		return fmt.Errorf("the outcomes of %d attempt(s) could not be stored; a worker will recover those runs once the database works again", unsaved)
	}
	if interrupted {
		return ctx.Err()
	}
	return nil
}

func (w *worker) shutDown() {
	w.stop.Do(func() {
		w.stopLoops()
		_ = w.queue.Stop(context.Background()) // it fails only when its context ends
		w.loops.Wait()
		w.ends.close()
		w.logging.Wait()
		// A Tick that began before the stop may still add a send.
		w.ticking.Lock()
		w.sends.Wait()
		w.ticking.Unlock()
		w.kill()
		w.watching.Wait()
	})
}

func (c *Client) running() (*worker, error) {
	w := c.worker.Load()
	if w == nil || w.looping.Err() != nil {
		return nil, errorf(ErrState, "the client is not working; call Start first")
	}
	return w, nil
}

// Tick makes a started client look at its clock now, as it does anyway every 200 ms. On return,
// it has reconciled if that was due, due runs are in the queue and due alerts are being sent.
func (c *Client) Tick(ctx context.Context) error {
	w, err := c.running()
	if err != nil {
		return err
	}
	return errors.Join(w.reconcileIfDue(ctx), w.schedule(ctx))
}

// Settle ticks, and waits until no run of this started client's jobs is due, running or awaiting
// a retry, and its events and alerts have been sent. A test can then conclude that what has not
// happened will not, until the clock moves.
//
// A run whose worker died counts as running until the clock passes its lease; see
// [Client.Reconcile].
func (c *Client) Settle(ctx context.Context) error {
	w, err := c.running()
	if err != nil {
		return err
	}
	// The last run to fail may have made an alert due, so tick again after the first time that nothing is busy.
	for rested := false; ; rested = true {
		if err := c.Tick(ctx); err != nil {
			return err
		}
		waited, err := w.awaitRest(ctx)
		if err != nil || rested && !waited {
			return err
		}
	}
}

func (w *worker) awaitRest(ctx context.Context) (waited bool, err error) {
	for pause := time.Millisecond; ; pause = min(pause+pause/8, 50*time.Millisecond) {
		if busy, err := w.busy(ctx); err != nil || !busy {
			return waited, err
		}
		waited = true
		w.ends.hurry()
		select {
		case <-ctx.Done():
			return waited, ctx.Err()
		case <-w.looping.Done():
			return waited, errorf(ErrState, "the client stopped before it settled")
		case <-time.After(pause):
		}
	}
}

func (w *worker) busy(ctx context.Context) (bool, error) {
	busyHere := func() bool {
		for range w.held.Range {
			return true
		}
		return w.sending.Load() > 0 || w.logIsBehind()
	}
	if busyHere() {
		return true, nil
	}
	live, err := w.anyLive(ctx, w.db.Reader(), w.config.Clock.Now(), w.names...)
	// A run may have finished during the query, before its event was logged.
	return live || busyHere(), err
}

// anyLive reports whether any of the jobs has a run that is due, running or awaiting a retry.
func (c *Client) anyLive(ctx context.Context, conn store.Conn, now time.Time, jobs ...string) (bool, error) {
	return store.Value[bool](ctx, conn, `
		SELECT true FROM jobs_runs WHERE job`+c.db.InList()+`
		AND (state IN ('queued', 'running', 'retrying') OR state = 'scheduled' AND due_at <= $2) LIMIT 1`,
		store.JSON{Slice: append([]string{}, jobs...)}, now)
}
