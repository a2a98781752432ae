package protocol

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	// MaxLineBytes is the most that one line may hold.
	MaxLineBytes = 8 << 20
	// MaxMessages is the most messages that one stream reads.
	MaxMessages = 100_000

	quotedBytes = 200
)

// The ways in which the other side can exceed a limit.
var (
	ErrLineTooLong     = fmt.Errorf("a line is longer than %d MiB", MaxLineBytes>>20)
	ErrTooManyMessages = fmt.Errorf("there are more than %d messages", MaxMessages)
)

// NoiseError is a line that is not a JSON-RPC message, such as a stray print.
type NoiseError struct {
	Line  int    // counted from 1
	Start string // its first bytes
}

func (e *NoiseError) Error() string {
	return fmt.Sprintf("line %d is not a JSON-RPC message: %q", e.Line, e.Start)
}

// Stream carries one message a line. It is a jsonrpc2.ObjectStream: one goroutine may read while
// another writes.
type Stream struct {
	lines          *bufio.Scanner
	line, messages int
	encoder        *json.Encoder
	io.Closer
}

// NewStream reads from in and writes to out. Closing the stream closes out.
func NewStream(in io.Reader, out io.WriteCloser) *Stream {
	s := &Stream{lines: bufio.NewScanner(in), encoder: json.NewEncoder(out), Closer: out}
	s.lines.Buffer(nil, MaxLineBytes+len("\r\n"))
	return s
}

// WriteObject writes message as one line.
func (s *Stream) WriteObject(message any) error { return s.encoder.Encode(message) }

// ReadObject decodes the next line that is not blank into message. It fails with [io.EOF], a
// [*NoiseError], [ErrLineTooLong], [ErrTooManyMessages] or the reader's own error.
func (s *Stream) ReadObject(message any) error {
	for s.lines.Scan() {
		s.line++
		if len(s.lines.Bytes()) > MaxLineBytes {
			return ErrLineTooLong
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(s.lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if s.messages++; s.messages > MaxMessages {
			return ErrTooManyMessages
		}
		// A bare null would decode into anything.
		if line[0] != '{' || json.Unmarshal(line, message) != nil {
			return &NoiseError{Line: s.line, Start: string(line[:min(len(line), quotedBytes)])}
		}
		return nil
	}
	switch err := s.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return ErrLineTooLong
	case err != nil:
		return err
	}
	return io.EOF
}
