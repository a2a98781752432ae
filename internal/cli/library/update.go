package library

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

func newUpdateCommand(env *ui.Env) *cobra.Command {
	var options reviewOptions
	var to string
	cmd := &cobra.Command{
		Use:   "update PREFIX",
		Short: "Review what changed in a library, and move its pin",
		Long: `Review what changed in a library, and move its pin. Without --to, it moves to the newest release tag.

The applied blueprints stay as they are until you update them. Trust in the library's probes ends if its content changes.`,
		Example: `  rcf define blueprint library update acme --dry-run
  rcf define blueprint library update acme --to v2.0.0 --i-have-reviewed --trust`,
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: completePrefixes(env),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runUpdate(cmd.Context(), env, args[0], to, options)
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "move to this `TAG` or commit, or to another source")
	options.bind(env, cmd)
	return cmd
}

func runUpdate(ctx context.Context, env *ui.Env, prefix, to string, options reviewOptions) error {
	p, old, err := lookUp(ctx, env, prefix)
	if err = cmp.Or(options.check(), err); err != nil {
		return err
	}
	if to == "" && old.Kind == library.Git {
		to, err = p.Libraries().NewerTag(ctx, env.Finder(p.Root), prefix)
		if moved, isMoved := errors.AsType[*library.MovedError](err); isMoved {
			return movedRefusal(env, old, moved.Got)
		} else if err != nil {
			return err
		}
		if to != "" {
			options.again = []string{"--to", to}
		}
	}
	fetched, err := fetch(ctx, env, p.Root, target(old, to, options.sha256))
	if err != nil {
		return err
	}
	if to == "" && old.Kind == library.Git && old.Pin() != fetched.Entry.Pin() {
		return movedRefusal(env, old, fetched.Entry.Pin())
	}
	warnings, err := p.Libraries().Admit(fetched.Library, env.Shelf)
	if err != nil {
		return err
	}
	s := step{action: updated}
	if reviewed := p.Libraries().Reviewed(old); needsReview(old, fetched, reviewed) {
		s.review = newReview(fetched, warnings)
		s.review.compare(p, old, reviewed, fetched.Library)
		if accepted, err := options.confirm(ctx, env, s.review, &fetched); !accepted {
			return err
		}
		s.next = nextSteps(env, p, old, fetched)
	} else {
		fetched.Entry.AddedAt, fetched.Entry.Provenance = old.AddedAt, old.Provenance
		options.grantTrust(&fetched)
	}
	s.plan = func(p *project.Project) (library.Entry, library.Change, error) {
		old, moved := current(p, old)
		entry := fetched.Entry
		if entry.TrustedDigest == "" && old.TrustedDigest == fetched.Digest() {
			entry.TrustedDigest = old.TrustedDigest
		}
		_, refused := p.Libraries().Admit(fetched.Library, env.Shelf)
		change, err := p.Libraries().Put(entry, fetched.Library)
		return entry, change, cmp.Or(moved, refused, err)
	}
	return commit(ctx, env, env.WorkspaceAt(p.Root), options.changeOptions, s)
}

// target reads --to as a tag of a git library, unless it looks like a source. A tag may have slashes.
func target(old library.Entry, to, sha256 string) library.Request {
	request := old.Request()
	origin, isGit := old.GitOrigin()
	switch {
	case to == "":
		request.SHA256 = cmp.Or(sha256, request.SHA256)
	case isGit && sha256 == "" && !strings.ContainsAny(to, `:#\`) && !strings.ContainsAny(to[:1], "./"):
		origin.Ref = to
		request.Source = origin.String()
	default:
		request = library.Request{Source: to, SHA256: sha256, Prefix: old.Prefix}
	}
	return request
}

func needsReview(old library.Entry, fetched library.Fetched, reviewed *library.Library) bool {
	return old.Source != fetched.Entry.Source || old.Pin() != fetched.Entry.Pin() || !describesSame(old, fetched.Entry) ||
		old.Kind == library.Local && reviewed != nil && reviewed.Digest() != fetched.Digest()
}

// describesSame compares what two entries took from library.json.
func describesSame(a, b library.Entry) bool {
	return a.Label == b.Label && a.Publisher == b.Publisher && a.Bands.String() == b.Bands.String() && slices.Equal(a.Members, b.Members)
}

func nextSteps(env *ui.Env, p *project.Project, old library.Entry, fetched library.Fetched) (lines []string) {
	if old.TrustedDigest != "" && old.TrustedDigest != fetched.Digest() && fetched.Entry.TrustedDigest == "" {
		lines = append(lines, "its probes were trusted for the old pin only; to trust this one: "+env.BlueprintCommand("library", "trust", old.Prefix))
	}
	var outdated []string
	for _, bp := range fetched.Blueprints {
		if applied := p.Find(bp.Slug); applied != nil && applied.Library() == old.Prefix && applied.IsUpdate(bp) {
			outdated = append(outdated, bp.Slug)
		}
	}
	if outdated != nil {
		lines = append(lines, "next: "+env.BlueprintCommand(append([]string{"update"}, outdated...)...))
	}
	return lines
}
