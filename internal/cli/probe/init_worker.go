package probe

import (
	"context"
	"os"
	"slices"

	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes/service"
	"github.com/rcf/rcf/internal/probes/setup"
	"github.com/rcf/rcf/internal/probes/worker"
	"github.com/rcf/rcf/internal/probes/worker/kits"
	"github.com/rcf/rcf/internal/project"
)

type initWorkerJSON struct {
	OK     bool            `json:"ok"`
	Stack  string          `json:"stack"`
	DryRun bool            `json:"dryRun"`
	Worker worker.Settings `json:"worker"`
	Files  []setup.File    `json:"files"`
	Next   []setup.Step    `json:"next"`
}

func runInitWorker(ctx context.Context, env *ui.Env, options initOptions) error {
	ws, err := env.Workspace()
	if err != nil {
		return err
	}
	outcome := initWorkerJSON{OK: true, Stack: options.worker.Stack, DryRun: options.dryRun, Worker: options.worker}
	err = ws.ChangeFiles(ctx, options.dryRun, func(p *project.Project) (journal.Batch, error) {
		plan, err := setup.Worker(p.Files, options.worker, options.Force)
		if err != nil {
			return journal.Batch{}, err
		}
		outcome.Files, outcome.Next = plan.Files, stepsAfterInitWorker(env, p, options.worker.Stack)
		return plan.Batch, nil
	})
	switch {
	case ui.Is[*setup.WorkerSetError](err):
		way := ui.Try("to replace its commands, keeping its other settings", env.Again("--force"))
		return &ui.Refusal{Tag: "worker-already-set", Message: err.Error(), Ways: []ui.Way{way}}
	case err != nil:
		return err
	case env.JSON:
		env.PrintJSON(outcome)
	default:
		printPlan(env, outcome.Files, outcome.Next, outcome.DryRun, "docs/workers.md")
	}
	return nil
}

func stepsAfterInitWorker(env *ui.Env, p *project.Project, stack string) (steps []setup.Step) {
	if kit, err := kits.Open(stack, p.Files); err == nil && len(p.Slugs()) == 0 && kit.Blueprints != nil {
		steps = append(steps, setup.Step{Description: "apply the blueprints", Command: env.BlueprintCommand(append([]string{"add"}, kit.Blueprints...)...)})
	}
	return append(steps, setup.Step{
		Description: "run the probes; they start the worker on a scratch Redis, with no other network",
		Command:     env.Command("probe", "run"),
	})
}

type proposalJSON struct {
	setup.Proposal
	Command string `json:"command"`
}

// proposeWorkers returns the probe init line for each worker that the repository seems to have.
func proposeWorkers(env *ui.Env, root string) (found []proposalJSON) {
	for _, proposal := range setup.ProposeWorkers(os.DirFS(root)) {
		words := []string{"probe", "init", proposal.Stack}
		for _, command := range proposal.Commands {
			words = append(words, "--worker", command)
		}
		found = append(found, proposalJSON{proposal, env.Command(words...)})
	}
	return found
}

// runPropose is probe init with no arguments. It writes nothing.
func runPropose(env *ui.Env, known string) error {
	ws, err := env.WorkspaceOrNew()
	if err != nil {
		return err
	}
	proposals := proposeWorkers(env, ws.Root)
	if source := setup.ProposeService(os.DirFS(ws.Root)); source != "" {
		proposals = append(proposals, proposalJSON{setup.Proposal{Stack: service.Name, Source: source}, env.Command("probe", "init", service.Name)})
	}
	switch {
	case len(proposals) == 0:
		return ui.Usagef("package.json, pyproject.toml, requirements.txt and Procfile show no worker that rcf knows, so name a stack; %s", known)
	case env.JSON:
		env.PrintJSON(struct {
			OK        bool           `json:"ok"`
			Proposals []proposalJSON `json:"proposals"`
		}{true, proposals})
		return nil
	}
	for _, proposal := range proposals {
		switch {
		case proposal.Stack == service.Name:
			env.Stdout.Linef("If this project is an HTTP service (see %s), the service blueprints can check it:", proposal.Source)
		case proposal.Source == "":
			env.Stdout.Linef("This project uses %s, but rcf did not find its worker. Put your own command in this line:", proposal.Stack)
		default:
			env.Stdout.Linef("This project has a %s worker (see %s). If this is how production starts it, run:", proposal.Stack, proposal.Source)
		}
		env.Stdout.Linef("  %s", proposal.Command)
	}
	return nil
}

// needsWorker is the error for a stack that has a kit and no adapter.
func needsWorker(env *ui.Env, stack string) error {
	line := env.Command("probe", "init", stack, "--worker", "COMMAND")
	ws, err := env.WorkspaceOrNew()
	if err != nil {
		return err
	}
	proposals := proposeWorkers(env, ws.Root)
	if at := slices.IndexFunc(proposals, func(p proposalJSON) bool { return p.Stack == stack }); at >= 0 {
		line = proposals[at].Command
	}
	return ui.Usagef("%s needs the worker's command, as in: %s", stack, line)
}
