package jobs

import (
	"context"
	"log/slog"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/runner/ops"
)

// newRunner reads the project's job settings.
func newRunner(ctx context.Context, env *ui.Env) (runner.Runner, error) {
	p, err := env.ReadProject(ctx)
	if err != nil {
		return runner.Runner{}, err
	}
	cfg, err := config.Read(p)
	return runner.Runner{Config: cfg, Logger: newLogger(env), Console: console{env}}, err
}

// operate connects to the queue, without working it, and calls act.
func operate(ctx context.Context, env *ui.Env, need runner.FileNeed, act func(ops.Operator) error) error {
	r, err := newRunner(ctx, env)
	if err != nil {
		return err
	}
	operator, err := r.Connect(ctx, need)
	if err != nil {
		return err
	}
	defer operator.Client.Close()
	return act(operator)
}

// newLogger prints diagnostics on stderr, separately from the run log.
func newLogger(env *ui.Env) *slog.Logger {
	return slog.New(slog.NewTextHandler(env.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// console is the [runner.Console] of the command line.
type console struct{ *ui.Env }

func (c console) HandlerOutput(source, line string) { c.Stderr.Block("", "["+source+"] "+line) }

func (c console) ProviderCommand(capability string) string {
	return c.BlueprintCommand("add", c.Shelf.Providers(capability)[0])
}
