package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/service"
	"github.com/rcf/rcf/internal/probes/setup"
	"github.com/rcf/rcf/internal/project"
)

func newInitServiceCommand(env *ui.Env) *cobra.Command {
	var (
		options setup.ServiceOptions
		routes  []string
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Name the HTTP service that probes test",
		Long: `Write the command that starts your HTTP service to rcf/probes.json.

Without --command, it is taken from a Procfile, package.json or go.mod. The service gets
a free port in the variable PORT, and wherever its command says $PORT.`,
		Example: `  rcf probe init service
  rcf probe init service --command 'node server.js' --route ok=/v1/ping
  rcf probe init service --command 'uvicorn app:app --port $PORT'`,
		Args: ui.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			words := strings.Fields(options.Command)
			switch {
			case cmd.Flags().Changed("command") && len(words) == 0:
				return ui.Usagef("--command is empty")
			case len(words) > 1 && slices.ContainsFunc([]string{"--port", "--port=", ":"}, func(end string) bool { return strings.HasSuffix(words[len(words)-1], end) }):
				return ui.Usagef("--command ends without a port; put it in single quotes, so that your shell leaves $PORT in it")
			}
			if options.Routes, err = parseRoutes(routes); err != nil {
				return err
			}
			return runInitService(cmd.Context(), env, options, dryRun)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Command, "command", "", "start the service with `COMMAND`")
	flags.StringVar(&options.Build, "build", "", "run `COMMAND` once before the service starts")
	flags.StringArrayVar(&routes, "route", nil, "let probes call a route, as `NAME=PATH`: ok, fails, slow, creates or lists (repeatable)")
	flags.BoolVar(&options.Force, "force", false, "replace the command of the service that is set, and keep its other settings")
	flags.BoolVar(&dryRun, "dry-run", false, "show what would change, without writing anything")
	ui.BindJSON(cmd, env)
	return cmd
}

func parseRoutes(pairs []string) (map[string]string, error) {
	var names []string
	for _, kind := range service.RouteKinds() {
		names = append(names, kind.Name)
	}
	routes := map[string]string{}
	for _, pair := range pairs {
		name, path, _ := strings.Cut(pair, "=")
		if !slices.Contains(names, name) {
			return nil, ui.Usagef("unknown route %q; %s", name, diag.Suggest(name, names, "the routes are "+strings.Join(names, ", ")))
		}
		if !strings.HasPrefix(path, "/") {
			return nil, ui.Usagef("the route %s needs a path that starts with /, as in --route %s=/v1/orders", name, name)
		}
		routes[name] = path
	}
	return routes, nil
}

type initServiceJSON struct {
	OK      bool         `json:"ok"`
	DryRun  bool         `json:"dryRun"`
	Command []string     `json:"command"`
	Build   []string     `json:"build,omitzero"`
	Source  string       `json:"source,omitzero"`
	Files   []setup.File `json:"files"`
	Next    []setup.Step `json:"next"`
}

func runInitService(ctx context.Context, env *ui.Env, options setup.ServiceOptions, dryRun bool) error {
	ws, err := env.Workspace()
	if err != nil {
		return err
	}
	var outcome initServiceJSON
	err = ws.ChangeFiles(ctx, dryRun, func(p *project.Project) (journal.Batch, error) {
		plan, err := setup.Service(p.Files, options)
		if err != nil {
			return journal.Batch{}, err
		}
		outcome = initServiceJSON{true, dryRun, plan.Service.Command, plan.Service.Build, plan.Source, plan.Files, stepsAfterInitService(env, p, plan.Service)}
		return plan.Batch, nil
	})
	several, isAmbiguous := errors.AsType[*setup.SeveralProgramsError](err)
	switch {
	case errors.Is(err, setup.ErrNoCommand):
		return diag.Inputf("%v; name the command, as in: %s", err, env.Command("probe", "init", "service", "--command", "uvicorn app:app --port $PORT"))
	case isAmbiguous:
		build := fmt.Sprintf("go build -o %s %s", setup.GoBinary(), several.Packages[0])
		return diag.Inputf("%v; choose one, as in: %s", err, env.Command("probe", "init", "service", "--build", build, "--command", setup.GoBinary()))
	case ui.Is[*setup.ServiceSetError](err):
		return &ui.Refusal{Tag: "service-already-set", Message: err.Error(), Ways: []ui.Way{ui.Try("to replace its command, and keep its other settings", env.Again("--force"))}}
	case err != nil:
		return err
	case env.JSON:
		env.PrintJSON(outcome)
	default:
		printServicePlan(env, outcome)
	}
	return nil
}

func stepsAfterInitService(env *ui.Env, p *project.Project, config service.Config) (steps []setup.Step) {
	if flag := setup.PortFlag(config.Command); flag != "" {
		steps = append(steps, setup.Step{Description: fmt.Sprintf("add %s to the command in %s, since this server ignores the variable PORT", flag, probes.ConfigPath)})
	}
	for _, kind := range service.RouteKinds() {
		if _, named := config.Routes[kind.Name]; !named {
			steps = append(steps, setup.Step{Description: fmt.Sprintf("add %q: %s to service.routes, for %s", kind.Name, kind.Example, kind.Purpose)})
		}
	}
	if len(p.Slugs()) == 0 {
		steps = append(steps, setup.Step{Description: "choose blueprints to apply", Command: env.BlueprintCommand("list", "--available")})
	}
	return append(steps, setup.Step{Description: "run the probes; a check that needs a missing route is unjudged", Command: env.Command("probe", "run")})
}

func printServicePlan(env *ui.Env, plan initServiceJSON) {
	if plan.Build != nil {
		env.Stdout.Linef("build:   %s", shellquote.Join(plan.Build...))
	}
	command := strings.ReplaceAll(shellquote.Join(plan.Command...), `\$PORT`, "$PORT")
	if plan.Source != "" {
		command += " (from " + plan.Source + ")"
	}
	env.Stdout.Linef("command: %s", command)
	printPlan(env, plan.Files, plan.Next, plan.DryRun, "docs/services.md")
}
