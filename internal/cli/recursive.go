package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/cli/ui"
)

// addRecursive gives --recursive to a verb whose arguments, if it has any, are slugs.
func addRecursive(env *ui.Env, root *cobra.Command, words ...string) {
	verb, _, _ := root.Find(words)
	recursive := ui.BindRecursive(verb)
	runOne := verb.RunE
	verb.RunE = func(cmd *cobra.Command, slugs []string) error {
		if !*recursive {
			return runOne(cmd, slugs)
		}
		return runInProjects(env, cmd, slugs, ui.PerProject{Run: func(_ string, slugs []string) error { return runOne(cmd, slugs) }})
	}
}

// A projectResult is what a verb did in one project.
type projectResult struct {
	Path     string      `json:"path"`
	OK       bool        `json:"ok"`
	ExitCode ui.ExitCode `json:"exitCode"`
	Summary  string      `json:"summary"`
	// Result is what the verb prints with --json.
	Result jsondoc.Raw `json:"result"`
}

// runInProjects points env at each project in turn, since the verb holds that pointer.
func runInProjects(env *ui.Env, cmd *cobra.Command, slugs []string, verb ui.PerProject) error {
	ctx := cmd.Context()
	names, err := env.Projects()
	if err != nil {
		return err
	}
	defer env.ShareClones()()
	outer := *env
	defer func() { *env = outer }()
	var results []projectResult
	unseen := slices.Clone(slugs)
	for _, name := range names {
		var printed bytes.Buffer
		*env = *outer.InProject(name, &printed)
		here := appliedAmong(ctx, env, slugs)
		if len(slugs) > 0 && len(here) == 0 {
			continue
		}
		unseen = slices.DeleteFunc(unseen, func(slug string) bool { return slices.Contains(here, slug) })
		if !env.JSON {
			env.Stdout.Markedf(ui.Bold, "==", "%s", name)
		}
		code := finish(env, cmd, verb.Run(name, here))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		results = append(results, newProjectResult(name, code, env.Summary, printed.Bytes()))
	}
	if len(unseen) > 0 {
		return diag.Inputf("%q is not applied in any of the %d project(s) here", unseen[0], len(names))
	}
	if *env = outer; verb.Finish != nil {
		if err := verb.Finish(); err != nil {
			return err
		}
	}
	return summariseProjects(&outer, results)
}

// appliedAmong keeps every slug if the project cannot be read, so that the verb reports why.
func appliedAmong(ctx context.Context, env *ui.Env, slugs []string) []string {
	if len(slugs) == 0 {
		return nil
	}
	p, err := env.ReadProject(ctx)
	return slices.DeleteFunc(slices.Clone(slugs), func(name string) bool {
		slug, _, _ := strings.Cut(name, "/")
		return err == nil && p.Find(strings.Replace(slug, ":", "-", 1)) == nil && p.CheckRecorded(slug) == nil
	})
}

func newProjectResult(name string, code ui.ExitCode, summary string, printed []byte) projectResult {
	verdict := struct {
		OK bool `json:"ok"`
	}{true}
	jsondoc.Doc{Text: printed}.Decode(&verdict)
	return projectResult{name, code == ui.ExitOK && verdict.OK, code, cmp.Or(summary, "could not be checked"), printed}
}

// summariseProjects returns the lowest exit code other than 0: a project that could not be checked counts for more than a finding.
func summariseProjects(env *ui.Env, results []projectResult) error {
	worst, ok := ui.ExitOK, true
	var failed []string
	for _, result := range results {
		if ok = ok && result.OK; result.ExitCode != ui.ExitOK {
			worst, failed = min(cmp.Or(worst, result.ExitCode), result.ExitCode), append(failed, result.Path)
		}
	}
	if env.JSON {
		env.PrintJSON(struct {
			OK       bool            `json:"ok"`
			Projects []projectResult `json:"projects"`
		}{ok, results})
	} else {
		env.Stdout.Linef("")
		env.Stdout.Markedf(ui.Bold, fmt.Sprintf("%d project(s)", len(results)), "checked:")
		rows := make([][]string, len(results))
		for i, result := range results {
			rows[i] = []string{"  " + result.Path, result.Summary}
		}
		env.Stdout.Table(rows)
	}
	if worst == ui.ExitOK {
		return nil
	}
	env.Stderr.Markedf(ui.Red, "[error]", "%d of %d project(s) did not pass: %s", len(failed), len(results), strings.Join(failed, ", "))
	return worst
}
