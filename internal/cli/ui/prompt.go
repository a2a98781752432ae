package ui

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/term"

	"github.com/rcf/rcf/internal/base/escape"
)

// CanAsk reports whether there is someone at a terminal to answer.
func (s *Streams) CanAsk() bool { return s.Stderr.IsTerminal && term.IsTerminal(int(s.Stdin.Fd())) }

// Ask reads one line after a prompt on stderr. Ctrl-C and Ctrl-D cancel the command.
func (s *Streams) Ask(ctx context.Context, prompt string) (string, error) {
	stdin := int(s.Stdin.Fd())
	state, err := term.MakeRaw(stdin)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(stdin, state) }() // there is no way to recover if this fails

	// All prompts share one editor, because it buffers input that was typed early.
	if s.editor == nil {
		s.editor = term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{s.Stdin, s.Stderr}, "")
	}
	s.editor.SetPrompt(escape.Line(prompt, ""))
	type reply struct {
		line string
		err  error
	}
	replies := make(chan reply, 1)
	go func() {
		line, err := s.editor.ReadLine()
		replies <- reply{line, err}
	}()
	select {
	case <-ctx.Done():
	case got := <-replies:
		if !errors.Is(got.err, io.EOF) {
			return strings.TrimSpace(got.line), got.err
		}
	}
	_, _ = io.WriteString(s.Stderr, "\r\n")
	return "", context.Canceled
}
