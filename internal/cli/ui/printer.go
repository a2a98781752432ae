package ui

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// A Printer writes to one stream, and escapes text so that it cannot control the terminal.
// It is safe for concurrent use.
type Printer struct {
	mu         sync.Mutex
	file       io.Writer
	IsTerminal bool
	// err is the first write that failed, as on a full disk.
	err error
}

func newPrinter(file *os.File) *Printer {
	return &Printer{file: file, IsTerminal: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

// Through returns a printer like p that writes to w, which is expected to pass the text on to p.
func (p *Printer) Through(w io.Writer) *Printer { return &Printer{file: w, IsTerminal: p.IsTerminal} }

// Write passes bytes on unchanged. It is for text that is escaped already.
func (p *Printer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.file.Write(data)
	if p.err == nil {
		p.err = err
	}
	return n, err
}

// Linef prints exactly one line, even if its arguments contain newlines.
func (p *Printer) Linef(format string, args ...any) {
	fmt.Fprintln(p, escape.Line(fmt.Sprintf(format, args...), ""))
}

// Markedf is Linef after a mark, such as "pass", in colour.
func (p *Printer) Markedf(c Colour, mark, format string, args ...any) {
	fmt.Fprintln(p, p.Paint(c, escape.Line(mark, ""))+" "+escape.Line(fmt.Sprintf(format, args...), ""))
}

// Row prints one line of tab-separated cells.
func (p *Printer) Row(cells ...string) {
	for i, cell := range cells {
		cells[i] = escape.Line(cell, "")
	}
	fmt.Fprintln(p, strings.Join(cells, "\t"))
}

// Table prints rows under a heading: aligned on a terminal, and with single tabs for programs.
func (p *Printer) Table(rows [][]string) {
	out := p
	if p.IsTerminal {
		aligned := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
		defer aligned.Flush()
		out = &Printer{file: aligned}
	}
	for _, row := range rows {
		out.Row(row...)
	}
}

// Block prints text of several lines, each after indent.
func (p *Printer) Block(indent, text string) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			out.WriteString(indent + escape.Line(line, "\t"))
		}
		out.WriteByte('\n')
	}
	fmt.Fprint(p, out.String())
}

// json prints a value on one line.
func (p *Printer) json(value any) {
	// Control characters can only be inside JSON strings, where \u escapes keep the same value.
	fmt.Fprintln(p, escape.Line(string(jsondoc.Compact(value)), ""))
}

// A Colour is the parameter of an ANSI escape.
type Colour string

// The colours that rcf uses.
const (
	Bold   Colour = "1"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Paint colours text that is escaped already, on a terminal and unless NO_COLOR is set.
func (p *Printer) Paint(c Colour, text string) string {
	if !p.IsTerminal || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// Err returns the first write that failed.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}
