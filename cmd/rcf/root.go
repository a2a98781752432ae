package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
)

// run runs one command line, and returns its exit code.
func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks the verb to wind up. A second one ends the process.
	context.AfterFunc(ctx, stop)

	a := newApp(args)
	root := newRootCommand(a)
	root.SetArgs(args)
	_, err := root.ExecuteContextC(ctx)
	return a.report(err)
}

func newRootCommand(a *app) *cobra.Command {
	root := a.group("rcf", "Apply blueprints to a project, and probe its code against them",
		newInitCommand(a), newDefineCommand(a), newProbeCommand(a), newJobsCommand(a), newSubjectCommand(a))
	root.Example = `  rcf -C demo define blueprint add --init messaging-queue-sql jobs-background
  rcf -C demo probe run`
	root.Version = programVersion()
	root.SetVersionTemplate("rcf {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return misuse(cmd, "%v", err) })
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "work in `DIR` instead of the current folder")
	_ = root.MarkPersistentFlagDirname("directory") // the flag exists
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(rcf completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  rcf completion " + shell.Name() + " --no-descriptions"
	}
	return root
}

// group returns a command that only holds others.
func (a *app) group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs,
		// An unknown verb matters more than the flags that came with it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			var names []string
			for _, verb := range cmd.Commands() {
				if verb.IsAvailableCommand() {
					names = append(names, verb.Name())
				}
			}
			known := "the verbs are " + strings.Join(names, ", ")
			if len(args) > 0 {
				return misuse(cmd, "unknown verb %q; %s", args[0], diag.Suggest(args[0], names, known))
			}
			if slices.ContainsFunc(a.args, func(arg string) bool { return strings.HasPrefix(arg, "--") }) {
				return misuse(cmd, "a verb is missing; %s", known)
			}
			return cmd.Help()
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// anyNumber lifts the upper bound of takes.
const anyNumber = -1

// takes checks the number of a verb's arguments, and makes a wrong one a usage error.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return misuse(cmd, "an argument is missing")
		case most != anyNumber && len(args) > most:
			return misuse(cmd, "unexpected argument %q", args[most])
		}
		return nil
	}
}

// programVersion is what Go recorded of the checkout: its tag or commit, and whether it was edited.
func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}
