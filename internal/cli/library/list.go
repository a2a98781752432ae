package library

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

func newListCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the registered libraries, with their pins and blueprints",
		Example: "  rcf define blueprint library list",
		Args:    ui.Takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runList(cmd.Context(), env) },
	}
	cmd.Flags().Bool("quiet", false, "has no effect; accepted for compatibility with rcf-lite")
	ui.BindJSON(cmd, env)
	return cmd
}

type listedLibrary struct {
	library.Entry
	Trusted bool     `json:"trusted"`
	Applied []string `json:"applied"`
	// Problem says why the library's files cannot be used.
	Problem string `json:"problem,omitzero"`
}

func runList(ctx context.Context, env *ui.Env) error {
	p, err := env.ReadProject(ctx)
	if err != nil {
		return err
	}
	registry := p.Libraries()
	if registry.Faults != nil {
		return registry.Faults
	}
	var listed []listedLibrary
	for _, entry := range registry.Entries {
		item := listedLibrary{Entry: entry, Trusted: registry.Trusts(entry), Applied: p.AppliedFrom(entry.Prefix)}
		if _, err := registry.Open(entry); err != nil {
			item.Problem, _, _ = strings.Cut(err.Error(), "\n")
		}
		listed = append(listed, item)
	}
	switch {
	case env.JSON:
		env.PrintJSON(struct {
			Libraries []listedLibrary `json:"libraries"`
		}{listed})
	case listed == nil:
		env.Stderr.Linef("no library is registered; to add one: %s", env.BlueprintCommand("library", "add", "SOURCE"))
	default:
		for _, item := range listed {
			printLibrary(env, p, item)
		}
	}
	return nil
}

func printLibrary(env *ui.Env, p *project.Project, item listedLibrary) {
	trust := "probes not trusted"
	if item.Trusted {
		trust = "probes trusted"
	}
	env.Stdout.Row(item.Prefix, item.Label, item.Source, describePin(item.Entry), trust)
	if item.Problem != "" {
		env.Warnf("%s", item.Problem)
	}
	l, _ := p.Libraries().Open(item.Entry)
	if l == nil {
		return
	}
	for _, bp := range l.Blueprints {
		state := "not applied"
		if applied := p.Find(bp.Slug); applied != nil {
			state = "applied at " + applied.Version
		}
		env.Stdout.Row("  "+bp.Address(), bp.Version, state)
	}
}

func describePin(entry library.Entry) string {
	switch entry.Kind {
	case library.Git:
		return "commit " + entry.Pin()
	case library.Tarball:
		return "sha256 " + entry.Pin()
	}
	return "no pin"
}
