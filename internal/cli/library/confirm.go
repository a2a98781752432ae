package library

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/cli/ui"
)

// reviewOptions are shared by add and update.
type reviewOptions struct {
	changeOptions
	sha256                    string
	reviewed, noReview, trust bool
	// again holds the flags that name a version which rcf chose. --i-have-reviewed does not count without them.
	again []string
}

func (o *reviewOptions) bind(env *ui.Env, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.sha256, "sha256", "", "the tarball's checksum, in `HEX`")
	flags.BoolVar(&o.reviewed, "i-have-reviewed", false, "do not ask for confirmation; needed without a terminal")
	flags.BoolVar(&o.noReview, "no-review", false, "with --i-have-reviewed, do not print the review either")
	flags.BoolVar(&o.trust, "trust", false, "let add and update run this version's probes; they can run any command")
	o.changeOptions.bind(env, cmd)
}

func (o reviewOptions) check() error {
	if o.noReview && !o.reviewed {
		return ui.Usagef("--no-review needs --i-have-reviewed as well")
	}
	return nil
}

func (o reviewOptions) grantTrust(fetched *library.Fetched) {
	if o.trust {
		fetched.Entry.TrustedDigest = fetched.Digest()
	}
}

// confirm shows the review, and gets it accepted. Declining at the prompt is no error.
func (o reviewOptions) confirm(ctx context.Context, env *ui.Env, shown *review, fetched *library.Fetched) (accepted bool, err error) {
	isSettled := o.DryRun || o.reviewed && o.again == nil
	if !env.JSON && (!isSettled || !o.noReview && !o.quiet) {
		shown.print(env)
	}
	switch {
	case isSettled:
	case env.JSON || !env.CanAsk():
		flags := o.again
		if !o.reviewed {
			flags = append(slices.Clone(flags), "--i-have-reviewed")
		}
		return false, &ui.Refusal{
			Tag: "library-review", Message: fetched.Prefix + " " + fetched.Label + " needs a review, and there is no terminal to confirm it on", Evidence: shown,
			Ways: []ui.Way{ui.Try("once you have reviewed that version", env.Again(flags...))},
		}
	default:
		if yes, err := ask(ctx, env, "Register "+fetched.Prefix+" at "+fetched.Label+"?"); !yes {
			if err == nil {
				env.Stdout.Linef("nothing was changed.")
			}
			return false, err
		}
		if !o.trust && slices.ContainsFunc(shown.Blueprints, func(b reviewedBlueprint) bool { return b.Probes != nil }) {
			if o.trust, err = ask(ctx, env, "Let add and update run this version's probes? They can run any command."); err != nil {
				return false, err
			}
		}
	}
	o.grantTrust(fetched)
	return true, nil
}

func ask(ctx context.Context, env *ui.Env, question string) (bool, error) {
	answer, err := env.Ask(ctx, question+" [y/N] ")
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)), err
}
