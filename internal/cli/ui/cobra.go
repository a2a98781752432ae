package ui

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/project"
)

// Group returns a command that only holds others.
func Group(env *Env, name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs,
		// Report an unknown verb instead of the flags that came with it.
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
				return Usagef("unknown verb %q; %s", args[0], diag.Suggest(args[0], names, known))
			}
			if slices.ContainsFunc(env.Args, func(arg string) bool { return strings.HasPrefix(arg, "--") }) {
				return Usagef("a verb is missing; %s", known)
			}
			return cmd.Help()
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// AnyNumber tells Takes that there is no maximum.
const AnyNumber = -1

// Takes checks the number of a verb's arguments, and makes a wrong one a usage error.
func Takes(least, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return Usagef("an argument is missing")
		case most != AnyNumber && len(args) > most:
			return Usagef("unexpected argument %q", args[most])
		}
		return nil
	}
}

// CompleteFrom completes words that come from the project. Outside a project it offers nothing.
func CompleteFrom(env *Env, list func(*project.Project) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var words []cobra.Completion
		if p, err := env.ReadProject(cmd.Context()); err == nil {
			for _, word := range list(p) {
				if !slices.Contains(args, word) {
					words = append(words, escape.Line(word, ""))
				}
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// BindJSON gives a verb --json. The verb prints its result with PrintJSON; the root command prints a failure.
func BindJSON(cmd *cobra.Command, env *Env) {
	cmd.Flags().BoolVar(&env.JSON, "json", false, "print one JSON value on stdout, even on failure")
}
