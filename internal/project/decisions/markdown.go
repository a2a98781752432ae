package decisions

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/markdown"
)

// Markdown returns an index by area, then each decision.
func (l Log) Markdown() string {
	var page strings.Builder
	areas := map[string][]Entry{}
	for _, entry := range l.Entries {
		areas[entry.Area] = append(areas[entry.Area], entry)
	}
	fmt.Fprintf(&page, "# Decisions of %s\n\n## Index\n", markdown.Line(l.Project))
	if len(areas) == 0 {
		page.WriteString("\nThere are none yet.\n")
	}
	for _, area := range slices.Sorted(maps.Keys(areas)) {
		fmt.Fprintf(&page, "\n### %s\n\n", markdown.Line(area))
		for _, entry := range areas[area] {
			fmt.Fprintf(&page, "- %s: %s (%s)\n", link(entry.ID), markdown.Line(entry.Title), markdown.Line(entry.Status))
		}
	}
	for _, entry := range l.Entries {
		entry.write(&page)
	}
	return page.String()
}

// link leads to a decision's heading, which is only its id so that every renderer gives it the same anchor.
func link(id string) string {
	return fmt.Sprintf("[%s](#%s)", markdown.Line(id), url.QueryEscape(strings.ToLower(id)))
}

func (e Entry) write(page *strings.Builder) {
	fmt.Fprintf(page, "\n## %s\n\n**%s**\n\n", markdown.Line(e.ID), markdown.Line(e.Title))
	if !e.created.IsZero() {
		fmt.Fprintf(page, "- Date: %s\n", e.created.UTC().Format(time.DateOnly))
	}
	fmt.Fprintf(page, "- Status: %s\n- Source: %s\n", markdown.Line(e.Status), markdown.Line(e.Source))
	if e.Topics != nil {
		fmt.Fprintf(page, "- Topic: %s\n", markdown.Line(strings.Join(e.Topics, ", ")))
	}
	if e.SupersededBy != "" {
		fmt.Fprintf(page, "- Superseded by: %s\n", link(e.SupersededBy))
	}
	for _, part := range [][2]string{{"Context", e.Context}, {"Decision", e.Decision.Decision}, {"Consequences", e.Consequences}} {
		if text := markdown.Text(part[1]); text != "" {
			fmt.Fprintf(page, "\n**%s.** %s\n", part[0], text)
		}
	}
}
