package ui

import (
	"fmt"
	"strings"

	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/base/journal"
)

// A FileChange is one change of a plan, as --json prints it.
type FileChange struct {
	Action string `json:"action"`
	Path   string `json:"path"`
}

// FileChanges describes a batch.
func FileChanges(batch journal.Batch) []FileChange {
	changes := make([]FileChange, len(batch.Changes))
	for i, change := range batch.Changes {
		changes[i] = FileChange{"update", change.Path}
		if change.Before == nil {
			changes[i].Action = "create"
		} else if change.After == nil {
			changes[i].Action = "delete"
		}
	}
	return changes
}

// PrintDryRun lists the files that would change.
func (s *Streams) PrintDryRun(changes []FileChange) {
	for _, change := range changes {
		s.Stdout.Linef("  %s %s", change.Action, change.Path)
	}
	s.Stdout.Linef("[dry-run] %d file(s) would change; nothing was written.", len(changes))
}

// Diff prints a unified diff, in colour on a terminal.
func (p *Printer) Diff(diff string) {
	colours := map[byte]Colour{'+': Green, '-': Red}
	for line := range strings.Lines(diff) {
		text := escape.Line(strings.TrimSuffix(line, "\n"), "\t")
		if c, changed := colours[line[0]]; changed {
			text = p.Paint(c, text)
		}
		fmt.Fprintln(p, text)
	}
}
