package define

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/project"
)

type validateOptions struct{ strict, quiet, noCode bool }

func newValidateCommand(env *ui.Env) *cobra.Command {
	var options validateOptions
	cmd := &cobra.Command{
		Use:     "validate",
		Short:   "Check every document and reference in the project",
		Example: "  rcf define validate --strict",
		Args:    ui.Takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runValidate(cmd.Context(), env, options) },
	}
	cmd.Flags().BoolVar(&options.strict, "strict", false, "also fail on warnings, such as a blueprint applied with an override flag")
	cmd.Flags().BoolVar(&options.quiet, "quiet", false, "print only the first three issues")
	cmd.Flags().BoolVar(&options.noCode, "no-code", false, "do not check that the files and symbols in code nodes exist")
	ui.BindJSON(cmd, env)
	return cmd
}

func runValidate(ctx context.Context, env *ui.Env, options validateOptions) error {
	project.PrepareChecks()
	var found []project.Issue
	var placeholders []project.Placeholder
	err := viewProject(ctx, env, func(p *project.Project) error {
		found = p.Issues()
		if !options.noCode {
			found = append(found, p.CodeIssues()...)
		}
		if !options.quiet && !env.JSON {
			placeholders = p.Placeholders()
		}
		return nil
	})
	if faults, ok := errors.AsType[diag.Faults](err); ok {
		found = project.AsIssues("", project.ManifestPath, faults)
	} else if err != nil {
		return err
	}

	var issues, warnings []project.Issue
	for _, issue := range found {
		if issue.Warning && !options.strict {
			warnings = append(warnings, issue)
		} else {
			issues = append(issues, issue)
		}
	}
	if env.Summary = "clean"; found != nil {
		env.Summary = fmt.Sprintf("%d issue(s), %d warning(s)", len(issues), len(warnings))
	}
	if env.JSON {
		env.PrintJSON(validationJSON{issues == nil, describeIssues(issues), describeIssues(warnings)})
	} else {
		printValidation(env, issues, warnings, placeholders, options.quiet)
	}
	if issues != nil {
		return ui.ExitRefused
	}
	return nil
}

func printValidation(env *ui.Env, issues, warnings []project.Issue, placeholders []project.Placeholder, quiet bool) {
	const quietIssues = 3
	list := func(c ui.Colour, mark string, issues []project.Issue) {
		if quiet {
			issues = issues[:min(len(issues), quietIssues)]
		}
		for _, issue := range issues {
			env.Stderr.Markedf(c, mark, "%s %s: %s", issue.Kind, cmp.Or(issue.ID, "-"), issue.Fault)
		}
	}
	list(ui.Red, "[error]", issues)
	list(ui.Yellow, "[warning]", warnings)
	switch {
	case issues != nil:
		env.Stderr.Linef("%d issue(s) found.", len(issues))
	case quiet:
	case warnings != nil:
		env.Stdout.Linef("tree is clean, with %d warning(s).", len(warnings))
	default:
		env.Stdout.Linef("tree is clean.")
	}
	if issues == nil && placeholders != nil {
		first := placeholders[0]
		env.Stdout.Linef("notice: %d field(s) still say todo, starting with %s in %s. rcf init writes such placeholders; they fail no check.", len(placeholders), first.Field.Path(), first.Path)
	}
}

type validationJSON struct {
	OK       bool        `json:"ok"`
	Issues   []issueJSON `json:"issues"`
	Warnings []issueJSON `json:"warnings"`
}

// issueJSON has rcf-lite's keys, which are null when empty, followed by ours.
type issueJSON struct {
	ID       *string           `json:"id"`
	Kind     project.IssueKind `json:"kind"`
	Rule     *string           `json:"rule"`
	FilePath *string           `json:"filePath"`
	Field    *string           `json:"field"`
	Message  string            `json:"message"`
	Fix      string            `json:"fix,omitzero"`
	Line     int               `json:"line,omitzero"`
	Column   int               `json:"column,omitzero"`
}

func describeIssues(issues []project.Issue) []issueJSON {
	orNull := func(text string) *string {
		if text == "" {
			return nil
		}
		return &text
	}
	described := make([]issueJSON, len(issues))
	for i, issue := range issues {
		described[i] = issueJSON{
			orNull(issue.ID), issue.Kind, orNull(issue.Rule), orNull(issue.File), orNull(string(issue.Field)),
			issue.Message, issue.Fix, issue.Line, issue.Column,
		}
	}
	return described
}
