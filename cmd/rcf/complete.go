package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/project"
)

// completeSources offers the shelf, and leaves the shell to offer folders when nothing there matches.
func (a *app) completeSources(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var slugs []cobra.Completion
	for _, definition := range a.shelf.Definitions() {
		if !slices.Contains(args, definition.Slug) {
			slugs = append(slugs, cobra.CompletionWithDesc(definition.Slug, definition.Description))
		}
	}
	return slugs, cobra.ShellCompDirectiveDefault
}

// completeFrom offers words that depend on the project, and none outside one.
func (a *app) completeFrom(list func(*project.Project) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var words []cobra.Completion
		if p, err := a.openProject(cmd.Context()); err == nil {
			for _, word := range list(p) {
				if !slices.Contains(args, word) {
					words = append(words, escape(word, ""))
				}
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func topicNames(p *project.Project) []string {
	var names []string
	for _, topic := range p.Topics() {
		names = append(names, topic.Name)
	}
	return names
}
