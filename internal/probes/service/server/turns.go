package server

import (
	"context"
	"runtime"
	"sync"
)

// maxRunning bounds the memory that copies of a service take.
const maxRunning = 8

// turns decides when another copy of the service may start. Copies run side by side where
// they can, but a service with a second port or a lock file runs one copy at a time.
type turns struct {
	mu sync.Mutex
	// changed is closed, and replaced, when a waiting start should look again.
	changed           chan struct{}
	running, starting int
	// reserved means that the one copy that runs must stay alone.
	reserved bool
	// single means that copies cannot run side by side, and coexist that two have.
	single, coexist bool
	// spare is a process that no probe is using.
	spare *Process
	// spareIsNew means that no probe has used it yet.
	spareIsNew bool
	// borrowers counts the probes that have the shared process or wait for it. It is kept for them, which saves a start.
	borrowers int
	// lent means that a probe is using the shared process. No copy starts meanwhile, since
	// a service may empty its test database as it starts.
	lent bool
}

// A need says whether a start can have company.
type need int

const (
	anyCompany need = iota
	// provenCompany is for a start that is expected to fail, and must not fail because of another copy.
	provenCompany
	noCompany
)

// A turn is the right to run one copy.
type turn struct {
	turns    *turns
	alone    bool
	starting bool
}

func (t *turns) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

func (t *turns) take(ctx context.Context, need need) (*turn, error) {
	for {
		t.mu.Lock()
		alone := t.single || need == noCompany || need == provenCompany && !t.coexist
		// Starting takes a core, and more starts at once would only make each look slow.
		hasRoom := !alone && !t.reserved && !t.lent && t.running < maxRunning && t.starting < max(2, runtime.GOMAXPROCS(0))
		if t.running == 0 || hasRoom {
			t.running, t.starting, t.reserved = t.running+1, t.starting+1, alone
			t.mu.Unlock()
			return &turn{turns: t, alone: alone, starting: true}, nil
		}
		if spare := t.spare; spare != nil && alone && t.running == 1 && t.borrowers == 0 {
			t.spare = nil
			t.mu.Unlock()
			spare.Stop(ctx, StopGrace)
			continue
		}
		if err := t.unlockAndWait(ctx); err != nil {
			return nil, err
		}
	}
}

// takeNew returns the spare process if it is as good as a new one and no probe wants to share it, or else nil.
func (t *turns) takeNew() (p *Process) {
	t.update(func() {
		if t.spareIsNew && t.borrowers == 0 {
			p, t.spare = t.spare, nil
		}
	})
	return p
}

// lend waits until no copy is starting, and sets lent.
func (t *turns) lend(ctx context.Context) error {
	for {
		t.mu.Lock()
		if t.starting == 0 {
			t.lent = true
			t.mu.Unlock()
			return nil
		}
		if err := t.unlockAndWait(ctx); err != nil {
			return err
		}
	}
}

func (t *turns) unlockAndWait(ctx context.Context) error {
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	changed := t.changed
	t.mu.Unlock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// served records that the copy answers. With single, no other may run beside it from now on.
func (t *turn) served(single bool) {
	t.turns.update(func() {
		t.starting = false
		t.turns.starting--
		t.turns.coexist = t.turns.coexist || t.turns.running > t.turns.starting+1
		t.turns.single = t.turns.single || single
		t.turns.reserved = false
	})
}

func (t *turn) end() {
	t.turns.update(func() {
		if t.turns.running--; t.starting {
			t.turns.starting--
		}
		t.turns.reserved = false
	})
}
