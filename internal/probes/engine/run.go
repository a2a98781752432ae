package engine

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/redact"
)

// The deadline of a probe.
const (
	DefaultTimeout = time.Minute
	MaxTimeout     = 24 * time.Hour
)

// Options say how a run's probes are played.
type Options struct {
	// Root is the project's folder.
	Root string
	// Settings hold each family's piece of rcf/probes.json, by its name.
	Settings map[string]jsondoc.Raw
	// MayLackSubject makes the checks of a subject that is not set up unjudged. Otherwise their probe fails.
	MayLackSubject bool
	// Timeout is each probe's deadline. Zero means the default.
	Timeout time.Duration
	// NotesDir, if set, is a folder that outlasts the run. See [Trial.Note].
	NotesDir string
}

// A Run is what the probes of one command share. It is safe for concurrent use.
type Run struct {
	// Root is the project's folder, where subjects start.
	Root string
	// Secrets are masked in all that a report holds. Those in rcf's environment and the project's .env files are there already.
	Secrets redact.Secrets

	language *Language
	options  Options
	scratch  *scratch
	// held is the sum of the trials' budgets.
	held atomic.Int64

	// scopes are begun with lifetime, and background waits for that and for the sweep.
	lifetime   context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	sweeping   sync.WaitGroup
	mu         sync.Mutex
	scopes     []*begun
}

// begun is a family's scope, or why it has none. Both are set when ready is closed.
type begun struct {
	family *Family
	ready  chan struct{}
	scope  Scope
	err    error
}

// Start makes the run's scratch folder, and starts to clean up after runs that were killed. The caller must call [Run.Close].
func Start(ctx context.Context, language *Language, options Options) (*Run, error) {
	scratch, err := newScratch(options.Root)
	if err != nil {
		return nil, err
	}
	r := &Run{Root: options.Root, language: language, options: options, scratch: scratch}
	r.Secrets.AddEnvironment(os.Environ()...)
	r.addProjectEnvFiles()
	r.lifetime, r.end = context.WithCancel(ctx)
	r.sweeping.Go(func() { r.sweep(ctx) })
	return r, nil
}

// Close closes the scopes in reverse order, and removes the scratch folder. No probe may still be playing.
func (r *Run) Close() error {
	r.end()
	r.background.Wait()
	for _, b := range slices.Backward(r.scopes) {
		if scope, canClose := b.scope.(interface{ Close() }); canClose && b.err == nil {
			scope.Close()
		}
	}
	r.sweeping.Wait()
	if r.options.NotesDir != "" {
		_ = os.Remove(r.options.NotesDir) // only if it is empty
	}
	return r.scratch.remove()
}

func (r *Run) settingOf(family *Family) jsondoc.Raw {
	if setting := r.options.Settings[family.Name]; setting != nil {
		return setting
	}
	return family.Reference
}

// alike lists the families that judge the same as this one, which is among them.
func (r *Run) alike(family *Family) []*Family {
	return slices.DeleteFunc(slices.Clone(r.language.families), func(f *Family) bool { return f.Judges != family.Judges })
}

func (r *Run) timeoutOf(script *Script) time.Duration {
	longest := DefaultTimeout
	for _, part := range script.parts {
		for _, family := range part.families {
			if r.options.Settings[family.Name] != nil {
				longest = max(longest, family.Timeout)
			}
		}
	}
	return cmp.Or(r.options.Timeout, longest)
}

// scopeOf begins a family's scope if no probe has, and waits for it.
func (r *Run) scopeOf(ctx context.Context, family *Family) (Scope, error) {
	r.mu.Lock()
	at := slices.IndexFunc(r.scopes, func(b *begun) bool { return b.family == family })
	if at < 0 {
		b := &begun{family: family, ready: make(chan struct{})}
		at, r.scopes = len(r.scopes), append(r.scopes, b)
		r.background.Go(func() {
			defer close(b.ready)
			b.scope, b.err = family.Begin(r.lifetime, r, r.settingOf(family))
		})
	}
	b := r.scopes[at]
	r.mu.Unlock()
	select {
	case <-b.ready:
		return b.scope, b.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
