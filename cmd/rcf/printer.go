package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/report"
)

// A printer writes to one stream, and keeps what users wrote from acting on a terminal.
// It is safe for concurrent use.
type printer struct {
	mu         sync.Mutex
	file       io.Writer
	isTerminal bool
	// err is the first write that failed, as on a full disk.
	err error
}

func newPrinter(file *os.File) *printer {
	return &printer{file: file, isTerminal: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

// Write passes bytes on unchanged. It is for text that is escaped already.
func (p *printer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.file.Write(data)
	if p.err == nil {
		p.err = err
	}
	return n, err
}

// linef prints exactly one line, whatever its arguments hold.
func (p *printer) linef(format string, args ...any) {
	fmt.Fprintln(p, escape(fmt.Sprintf(format, args...), ""))
}

// markedf is linef after a mark, such as "pass", in colour.
func (p *printer) markedf(c colour, mark, format string, args ...any) {
	fmt.Fprintln(p, p.paint(c, escape(mark, ""))+" "+escape(fmt.Sprintf(format, args...), ""))
}

// row prints one line of tab-separated cells.
func (p *printer) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = escape(cell, "")
	}
	fmt.Fprintln(p, strings.Join(cells, "\t"))
}

// table prints rows under a heading: aligned on a terminal, and with single tabs for programs.
func (p *printer) table(rows [][]string) {
	out := p
	if p.isTerminal {
		aligned := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
		defer aligned.Flush()
		out = &printer{file: aligned}
	}
	for _, row := range rows {
		out.row(row...)
	}
}

// block prints text of several lines, each after indent.
func (p *printer) block(indent, text string) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			out.WriteString(indent + escape(line, "\t"))
		}
		out.WriteByte('\n')
	}
	fmt.Fprint(p, out.String())
}

// json prints a value on one line.
func (p *printer) json(value any) {
	// What JSON leaves raw can only be inside a string, where \u is its own escape.
	fmt.Fprintln(p, escape(string(jsondoc.Compact(value)), ""))
}

// A colour is the parameter of an ANSI escape.
type colour string

const (
	bold   colour = "1"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// paint colours text that is escaped already, on a terminal and unless NO_COLOR is set.
func (p *printer) paint(c colour, text string) string {
	if !p.isTerminal || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// escape spells control and text-direction characters as \uXXXX, except for those in keep,
// and under GitHub Actions whatever its runner would obey.
func escape(text, keep string) string {
	acts := func(r rune) bool {
		return (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) && !strings.ContainsRune(keep, r)
	}
	var escaped strings.Builder
	escaped.Grow(len(text))
	for _, r := range text {
		if acts(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return report.Inert(escaped.String())
}
