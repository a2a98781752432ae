package define

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/apply/merge"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/workspace"
)

// requestOptions are the flags of add and update that say how to apply a blueprint.
type requestOptions struct {
	answers, answerFiles, resolves, companions []string
	reason                                     string
	interactive, force                         bool
	sides                                      merge.Sides
}

func (o *requestOptions) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.answers, "answer", nil, "answer a parameter, as `ID=VALUE` or SLUG.ID=VALUE; repeatable")
	flags.StringArrayVar(&o.answerFiles, "answers", nil, "read answers from a JSON object in `FILE`, or on stdin if it is -; --answer takes priority")
	flags.BoolVar(&o.interactive, "interactive", false, "ask for every parameter, not only those with no default")
	flags.StringArrayVar(&o.resolves, "resolve", nil, "resolve a conflict, as `TOPIC=SLUG` or TOPIC=project:ADR-ID; repeatable")
	flags.StringVar(&o.reason, "reason", "", "record `TEXT` as the reason for --resolve")
	flags.StringArrayVar(&o.companions, "companion", nil, "pin a companion, as `ROLE=SLUG`; repeatable")
	flags.BoolVar(&o.force, "force", false, "allow a downgrade, or different content with the same version number")
	flags.BoolFunc("ours", "keep your value when both sides changed a field; --ours=ID[:FIELD] limits this to one document or field", addSelector(&o.sides.Ours))
	flags.BoolFunc("theirs", "use the new version's value when both sides changed a field; --theirs=ID[:FIELD] limits this to one document or field", addSelector(&o.sides.Theirs))
}

func addSelector(selectors *[]string) func(string) error {
	return func(selector string) error {
		if selector == "true" { // the flag had no value
			selector = merge.Everything
		}
		*selectors = append(*selectors, selector)
		return nil
	}
}

// readRequest reads the flags, and the files that they name.
func readRequest(ctx context.Context, env *ui.Env, options requestOptions) (apply.Request, error) {
	request := apply.Request{Force: options.force, Sides: options.sides, Pins: map[string]string{}}
	if options.interactive && !env.CanAsk() {
		return request, diag.Inputf("--interactive needs a terminal; give the answers with --answer or --answers")
	}
	if both := options.sides.Overlap(); both != "" {
		return request, diag.Inputf("--ours and --theirs both match %q; pass it to only one of them", both)
	}
	for _, file := range options.answerFiles {
		raw, err := readAnswers(ctx, env, file)
		if err != nil {
			return request, cmp.Or(ctx.Err(), diag.Inputf("--answers %s: %v; name a JSON file", file, err))
		}
		answers, err := apply.ParseAnswers(file, raw)
		if err != nil {
			return request, err
		}
		request.Answers = append(request.Answers, answers...)
	}
	for _, flag := range []struct {
		usage  string
		values []string
		take   func(name, value string)
	}{
		{"--answer ID=VALUE", options.answers, func(name, text string) {
			request.Answers = append(request.Answers, apply.Given{Name: name, Text: text})
		}},
		{"--resolve TOPIC=SLUG or TOPIC=project:ADR-ID", options.resolves, func(topic, winner string) {
			request.Rulings = append(request.Rulings, apply.Ruling{Topic: topic, Winner: winner, Reason: options.reason})
		}},
		{"--companion ROLE=SLUG", options.companions, func(role, slug string) { request.Pins[role] = slug }},
	} {
		for _, pair := range flag.values {
			name, value, found := strings.Cut(pair, "=")
			if !found || name == "" {
				return request, diag.Inputf("%q is not in the form NAME=VALUE; write %s", pair, flag.usage)
			}
			flag.take(strings.TrimSpace(name), value)
		}
	}
	return request, nil
}

// readAnswers reads a file, a pipe or stdin. A pipe may never end, so it gives up when ctx does.
func readAnswers(ctx context.Context, env *ui.Env, name string) ([]byte, error) {
	var raw []byte
	finished := make(chan error, 1)
	go func() {
		file, err := os.Stdin, error(nil)
		if name != "-" && name != "/dev/stdin" {
			if file, err = os.Open(env.Folder.InputPath(name)); err == nil {
				defer file.Close()
			}
		}
		if err == nil {
			raw, err = io.ReadAll(io.LimitReader(file, jsondoc.MaxSize+1))
		}
		finished <- err
	}()
	select {
	case err := <-finished:
		return raw, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// interview asks for parameters by drafting the change once without the lock, so that no other command waits on a person.
func interview(ctx context.Context, env *ui.Env, ws workspace.Workspace, options applyOptions, request apply.Request) ([]apply.Given, error) {
	var answers []apply.Given
	request.Ask = func(slug string, elicit blueprint.Elicit, otherwise *blueprint.Answer) (string, error) {
		if otherwise != nil && !options.interactive {
			return "", nil
		}
		text, err := askFor(ctx, env, slug, elicit, otherwise)
		if text != "" {
			answers = append(answers, apply.Given{Name: slug + "." + elicit.ID, Text: text})
		}
		return text, err
	}
	draft, err := ws.Draft(ctx, options.Options)
	if err == nil {
		err = draft.Add(request)
	}
	return answers, asRefusal(env, options.added, err)
}

func askFor(ctx context.Context, env *ui.Env, slug string, elicit blueprint.Elicit, otherwise *blueprint.Answer) (string, error) {
	env.Stderr.Markedf(ui.Bold, slug+":", "%s", elicit.Prompt)
	prompt := "  " + elicit.ID
	switch elicit.Kind {
	case blueprint.Enum:
		prompt += " (" + strings.Join(elicit.Options, ", ") + ")"
	case blueprint.Boolean:
		prompt += " (yes, no)"
	}
	if otherwise != nil {
		prompt += " [" + otherwise.Text + "]"
	}
	for {
		text, err := env.Ask(ctx, prompt+": ")
		if err != nil || text == "" && (otherwise != nil || elicit.ProvidesCapability != "") {
			return "", err
		}
		switch _, problem := elicit.Read(text); {
		case text == "":
			env.Stderr.Linef("  an answer is required")
		case problem != nil:
			env.Stderr.Linef("  %s; %s", problem.Message, problem.Fix)
		default:
			return text, nil
		}
	}
}
