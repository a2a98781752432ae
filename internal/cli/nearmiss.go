package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
)

// otherWords lists what other tools call each verb. A word can stand for several verbs, best first.
var otherWords = []struct{ verb, words string }{
	{"add", "install i apply use get import register"},
	{"update", "upgrade up bump sync pull"},
	{"remove", "rm uninstall delete del unapply drop unregister"},
	{"list", "ls search"},
	{"show", "info describe view inspect cat get"},
	{"status", "outdated drift"},
	{"validate", "check verify doctor"},
	{"repair", "fix rebuild merge resolve mend"},
	{"new", "create scaffold generate"},
	{"init", "create setup"},
	{"lint", "lint-consistency"},
	{"run", "test check verify exec"},
	{"report", "status results show"},
	{"sign-off", "sign approve attest"},
	{"refresh", "fetch restore"},
	{"library", "libraries lib libs"},
	{"blueprint", "blueprints bp"},
}

// suggestNearMisses makes each group answer an unknown verb with the whole command that was probably meant.
func suggestNearMisses(env *ui.Env, group *cobra.Command) {
	for _, child := range group.Commands() {
		suggestNearMisses(env, child)
	}
	explain := group.RunE
	if !group.FParseErrWhitelist.UnknownFlags || explain == nil {
		return
	}
	group.RunE = func(cmd *cobra.Command, args []string) error {
		meant, used := cmd, 0
		for used < len(args) && meant.HasSubCommands() {
			next := guessVerb(meant, args[used])
			if next == nil {
				break
			}
			meant, used = next, used+1
		}
		if used == 0 {
			return explain(cmd, args)
		}
		name := meant.Name()
		if meant.Parent() != cmd {
			name = meant.CommandPath()
		}
		return ui.Usagef("unknown verb %q; did you mean %q? Run: %s", args[0], name, corrected(env, slices.Concat(pathOf(cmd), args[:used]), pathOf(meant)))
	}
}

// explainBadFlag suggests the flag that an unknown one misspells or abbreviates.
func explainBadFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		typed := unknown.GetSpecifiedName()
		meant := diag.Nearest(typed, names)
		if at := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, typed) }); at >= 0 {
			meant = names[at]
		}
		if meant != "" {
			return ui.Usagef("%v; did you mean --%s?", err, meant)
		}
	}
	return ui.Usagef("%v", err)
}

// guessVerb tries the group's own verbs, then the same word elsewhere, and last a misspelling.
func guessVerb(group *cobra.Command, word string) *cobra.Command {
	names := []string{word}
	for _, other := range otherWords {
		if slices.Contains(strings.Fields(other.words), word) {
			names = append(names, other.verb)
		}
	}
	scopes := [][]*cobra.Command{group.Commands(), verbsBelow(group)}
	if top := pathOf(group); len(top) > 0 && top[0] != "jobs" { // the job runner's verbs have nothing to do with the others
		scopes = append(scopes, slices.DeleteFunc(verbsBelow(group.Root()), func(cmd *cobra.Command) bool { return pathOf(cmd)[0] == "jobs" }))
	}
	for _, scope := range scopes {
		for _, name := range names {
			if verb := named(scope, name); verb != nil {
				return verb
			}
		}
	}
	var own []string
	for _, verb := range group.Commands() {
		own = append(own, verb.Name())
	}
	return named(group.Commands(), diag.Nearest(word, own))
}

func named(verbs []*cobra.Command, name string) *cobra.Command {
	if i := slices.IndexFunc(verbs, func(verb *cobra.Command) bool { return verb.Name() == name && verb.IsAvailableCommand() }); i >= 0 {
		return verbs[i]
	}
	return nil
}

// verbsBelow lists a group's verbs before those of the groups in it. Of those, define comes first and jobs last.
func verbsBelow(group *cobra.Command) []*cobra.Command {
	verbs := slices.Clone(group.Commands())
	var last []*cobra.Command
	for _, child := range group.Commands() {
		if child.Name() == "jobs" {
			last = verbsBelow(child)
		} else {
			verbs = append(verbs, verbsBelow(child)...)
		}
	}
	return append(verbs, last...)
}

func pathOf(cmd *cobra.Command) []string { return strings.Fields(cmd.CommandPath())[1:] }

// corrected formats the command line with other verbs in place of the typed ones.
func corrected(env *ui.Env, typed, meant []string) string {
	fixed := *env
	fixed.Args = nil
	for i, arg := range env.Args {
		isFolder := i > 0 && (env.Args[i-1] == "-C" || env.Args[i-1] == "--directory")
		if len(typed) > 0 && arg == typed[0] && !isFolder {
			fixed.Args, typed, meant = append(fixed.Args, meant...), typed[1:], nil
		} else {
			fixed.Args = append(fixed.Args, arg)
		}
	}
	return fixed.Again()
}
