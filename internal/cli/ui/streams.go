package ui

import (
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/rcf/rcf/internal/base/diag"
)

// Streams are a command's input and output.
type Streams struct {
	Stdin          *os.File
	Stdout, Stderr *Printer
	// JSON is the verb's --json flag.
	JSON bool
	// Summary is the verb's result in a few words, for the table that --recursive ends with.
	Summary string

	printedJSON bool
	editor      *term.Terminal
}

// NewStreams wraps three open files.
func NewStreams(stdin, stdout, stderr *os.File) *Streams {
	return &Streams{Stdin: stdin, Stdout: newPrinter(stdout), Stderr: newPrinter(stderr)}
}

// PrintJSON prints the command's result. Only the first call prints, so stdout holds one JSON value.
func (s *Streams) PrintJSON(value any) {
	if !s.printedJSON {
		s.printedJSON = true
		s.Stdout.json(value)
	}
}

// Notef prints a note on stderr.
func (s *Streams) Notef(format string, args ...any) { s.Stderr.Linef("[note] "+format, args...) }

// Warnf prints a warning on stderr.
func (s *Streams) Warnf(format string, args ...any) {
	s.Stderr.Markedf(Yellow, "[warning]", format, args...)
}

// PrintFaults prints the errors, then the warnings, on stderr.
func (s *Streams) PrintFaults(faults diag.Faults) {
	for _, fault := range faults {
		if !fault.Warning {
			s.Stderr.Markedf(Red, "[error]", "%s", fault)
		}
	}
	for _, fault := range faults {
		if fault.Warning {
			s.Warnf("%s", fault)
		}
	}
}

// ListOrNone joins items for a message.
func ListOrNone(items []string) string {
	if len(items) == 0 {
		return "(none)"
	}
	return strings.Join(items, ", ")
}
