package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/worker/kits"
	"github.com/rcf/rcf/internal/probes/worker/sandbox"
)

const (
	// BrokerVariable names a scratch Redis, in place of the setting "broker".
	BrokerVariable = "RCF_BROKER_URL"
	// hostZone is the worker's TZ. Hardly anyone chooses it, so a schedule that has it took it from the host.
	hostZone            = "Pacific/Marquesas"
	defaultStartTimeout = 45 * time.Second
	scratchPrefix       = "rcfw"
	// maxScratchBase leaves room for sockets, whose paths may have about 100 bytes.
	maxScratchBase = 50
)

// An app is the user's workers, and what a run has found out about them.
type app struct {
	Settings
	kit      *kits.Kit
	network  *sandbox.Network
	root     string
	scratch  string
	commands []*command
	// declared are the jobs in the settings. Jobs also has those that the producers enqueued.
	declared map[string]JobSettings
	// produced are the schedules that the producers set.
	produced []schedule

	ctx     context.Context
	running sync.WaitGroup
	// turns limits the workers that run at once.
	turns   chan struct{}
	benches atomic.Int32
}

// A command is one of the app's workers. Each drill runs once, when a probe first asks for it.
type command struct {
	line   string
	plan   sandbox.Plan
	survey *future[survey]
	drills map[string]*future[findings]
}

func newApp(ctx context.Context, root string, settings Settings) (a *app, err error) {
	if runtime.GOOS == "windows" {
		return nil, &engine.Skip{Reason: "rcf cannot judge a worker on Windows", Fix: "run the probes under WSL"}
	}
	a = &app{Settings: settings, root: root, ctx: ctx, declared: maps.Clone(settings.Jobs)}
	a.Broker = cmp.Or(os.Getenv(BrokerVariable), a.Broker)
	if err := Check(settings, os.DirFS(root)); err != nil {
		return nil, badSetting("worker", err)
	}
	if a.kit, err = kits.Open(settings.Stack, os.DirFS(root)); err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(a.dir()); err != nil {
		return nil, badSetting("worker.dir", err)
	}
	if a.scratch, err = os.MkdirTemp(scratchBase(), scratchPrefix); err != nil {
		return nil, err
	}
	if err := a.prepare(); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func scratchBase() string {
	if base, err := filepath.Abs(os.TempDir()); err == nil && len(base) <= maxScratchBase && !strings.ContainsAny(base, ` :"`) {
		return base
	}
	return "/tmp"
}

func badSetting(key string, err error) error {
	return &engine.Stop{Check: key + " cannot be used", Seen: err.Error(), Fix: "correct it in rcf/probes.json"}
}

func (a *app) prepare() (err error) {
	if a.network, err = sandbox.NewNetwork(a.ctx, a.Allow, a.scratch); err != nil {
		return badSetting("worker.allow", err)
	}
	// Workers that share a broker, or the machine's ports, must take turns.
	a.turns = make(chan struct{}, max(4, runtime.NumCPU()))
	if a.network.NotIsolated != nil || a.Broker != "" {
		a.turns = make(chan struct{}, 1)
	}
	err = errors.Join(
		a.kit.Extract(a.path("kit")),
		sandbox.WriteShims(a.path("bin"), a.kit, a.injection()),
		os.Mkdir(a.path("t"), 0o700),
	)
	if err != nil {
		return err
	}
	for _, line := range a.Commands {
		c := &command{line: line}
		if c.plan, err = a.vet(line); err != nil {
			return err
		}
		a.planDrills(c)
		a.commands = append(a.commands, c)
	}
	for _, line := range a.Producers {
		if err := a.produce(line); err != nil {
			return err
		}
	}
	return nil
}

// Close waits for the drills, which end with the run, and deletes the scratch folder.
func (a *app) Close() {
	a.running.Wait()
	_ = os.RemoveAll(a.scratch) // nothing more can be done about it
}

func (a *app) path(name string) string { return filepath.Join(a.scratch, name) }

func (a *app) injection() string { return a.kit.Injection(a.path("kit")) }

func (a *app) dir() string {
	if filepath.IsAbs(a.Dir) {
		return a.Dir
	}
	return filepath.Join(a.root, strings.ReplaceAll(a.Dir, `\`, "/"))
}

func (a *app) startTimeout() time.Duration {
	return cmp.Or(time.Duration(a.StartTimeoutMs)*time.Millisecond, defaultStartTimeout)
}

// environment is what every command gets, apart from RCF_KIT.
func (a *app) environment(withShims bool) []string {
	env := append(os.Environ(), "TZ="+hostZone, "TMPDIR="+a.path("t"), "PWD="+a.dir())
	for _, variables := range []map[string]string{a.kit.Runtime.Environment, a.Env} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			env = append(env, name+"="+variables[name])
		}
	}
	variable, value := a.kit.Runtime.Variable, a.injection()
	if theirs := sandbox.Getenv(env, variable); theirs != "" {
		value += a.kit.Runtime.Separator + theirs
	}
	// These are the folders that npm, or an activated virtual environment, would put on PATH.
	path := []string{sandbox.Getenv(env, "PATH")}
	for _, folder := range a.kit.Runtime.Folders {
		path = append(path, filepath.Join(a.dir(), folder))
	}
	if withShims {
		path = slices.Insert(path, 0, a.path("bin"))
	}
	return (&exec.Cmd{Env: append(env, variable+"="+value, "PATH="+strings.Join(path, ":"))}).Environ()
}

// vet refuses a command unless the kit or a namespace will keep it away from the real queue.
func (a *app) vet(line string) (sandbox.Plan, error) {
	plan, err := sandbox.Vet(line, a.dir(), sandbox.Getenv(a.environment(false), "PATH"), a.kit, a.path("bin"))
	refusal := &engine.Stop{Check: "rcf did not start " + line}
	if dropped, ok := errors.AsType[*sandbox.DropError](err); ok {
		refusal.Seen, refusal.Fix = dropped.Why, dropped.Fix
		return plan, refusal
	} else if err != nil {
		return plan, badSetting("worker", err)
	}
	if why := a.network.NotIsolated; why != nil && plan.Doubt != "" {
		refusal.Seen = fmt.Sprintf("%s, and there is no network namespace to keep it from your real queue (%v)", plan.Doubt, why)
		refusal.Fix = fmt.Sprintf("name the worker's own program, as in %q, and put its variables in worker.env", a.kit.Example)
		return plan, refusal
	}
	for _, launch := range plan.Launches {
		if err := a.checkLaunch(launch, plan.NeedsShims, refusal); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

// A future is a result that is worked out once, in the background.
type future[T any] struct {
	start func()
	done  chan struct{}
	value T
	err   error
}

func newFuture[T any](a *app, work func() (T, error)) *future[T] {
	f := &future[T]{done: make(chan struct{})}
	f.start = sync.OnceFunc(func() {
		a.running.Go(func() {
			defer close(f.done)
			f.value, f.err = work()
		})
	})
	return f
}

func (f *future[T]) wait(ctx context.Context) (value T, err error) {
	f.start()
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
