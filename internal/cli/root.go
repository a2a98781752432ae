// Package cli is rcf's command line: the root command and the exit codes. The verbs are in define, probe and jobs.
//
//	os.Exit(cli.Run(os.Args[1:]))
//
// Each verb has an options struct, a constructor that binds and checks its flags, and a run function that does not use cobra.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/blueprints"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/define"
	"github.com/rcf/rcf/internal/cli/jobs"
	"github.com/rcf/rcf/internal/cli/probe"
	"github.com/rcf/rcf/internal/cli/ui"
)

// Run runs one command line, and returns its exit code.
func Run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks the verb to stop. A second one kills the process.
	context.AfterFunc(ctx, stop)

	env := newEnv(args)
	root := newRootCommand(env)
	root.SetArgs(args)
	verb, err := root.ExecuteContextC(ctx)
	return int(finish(env, verb, err))
}

func newEnv(args []string) *ui.Env {
	return &ui.Env{Streams: ui.NewStreams(os.Stdin, os.Stdout, os.Stderr), Shelf: blueprint.NewShelf(blueprints.Files), Args: args}
}

func newRootCommand(env *ui.Env) *cobra.Command {
	root := ui.Group(env, "rcf", "Apply blueprints to a project, and probe its code against them",
		define.NewInitCommand(env), define.NewCommand(env), probe.NewCommand(env, runInProjects), jobs.NewCommand(env), jobs.NewSubjectCommand(env))
	root.Example = `  rcf -C demo define blueprint add --init messaging-queue-sql jobs-background
  rcf -C demo probe run`
	root.Version = ui.Version()
	root.SetVersionTemplate("rcf {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(explainBadFlag)
	root.PersistentFlags().StringVarP((*string)(&env.Folder), "directory", "C", "", "work in `DIR` instead of the current folder")
	_ = root.MarkPersistentFlagDirname("directory") // the flag exists
	addRecursive(env, root, "define", "validate")
	addRecursive(env, root, "define", "blueprint", "status")
	addRecursive(env, root, "define", "blueprint", "repair")
	suggestNearMisses(env, root)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(rcf completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  rcf completion " + shell.Name() + " --no-descriptions"
	}
	return root
}
