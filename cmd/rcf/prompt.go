package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/term"
)

// canAsk reports whether there is someone at a terminal to answer.
func (a *app) canAsk() bool { return a.stderr.isTerminal && term.IsTerminal(int(a.stdin.Fd())) }

// ask reads one line after a prompt on stderr. Ctrl-C and Ctrl-D cancel the command.
func (a *app) ask(ctx context.Context, prompt string) (string, error) {
	stdin := int(a.stdin.Fd())
	state, err := term.MakeRaw(stdin)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(stdin, state) }() // nothing more can be done for the terminal

	// One editor serves every prompt, since it holds what was typed ahead.
	if a.editor == nil {
		a.editor = term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{a.stdin, a.stderr}, "")
	}
	a.editor.SetPrompt(escape(prompt, ""))
	type reply struct {
		line string
		err  error
	}
	replies := make(chan reply, 1)
	go func() {
		line, err := a.editor.ReadLine()
		replies <- reply{line, err}
	}()
	select {
	case <-ctx.Done():
	case got := <-replies:
		if !errors.Is(got.err, io.EOF) {
			return strings.TrimSpace(got.line), got.err
		}
	}
	_, _ = io.WriteString(a.stderr, "\r\n")
	return "", context.Canceled
}
