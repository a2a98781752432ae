package protocol_test

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rcf/rcf/internal/base/protocol"
)

var _ jsonrpc2.ObjectStream = (*protocol.Stream)(nil)

type buffer struct{ strings.Builder }

func (*buffer) Close() error { return nil }

// readAll returns the messages in text, and the error that ended them.
func readAll(text string) (messages []json.RawMessage, err error) {
	stream := protocol.NewStream(strings.NewReader(text), &buffer{})
	for {
		var message json.RawMessage
		if err := stream.ReadObject(&message); err != nil {
			return messages, err
		}
		messages = append(messages, message)
	}
}

func TestRead(t *testing.T) {
	lineOf := func(size int) string { return `{"a":"` + strings.Repeat("x", size-len(`{"a":""}`)) + `"}` }
	for name, test := range map[string]struct {
		text     string
		messages int
		end      error
	}{
		"no last newline":            {"{}\n{}", 2, io.EOF},
		"mark, CRLF and blank lines": {"\ufeff{}\r\n\r\n \n{}\r\n", 2, io.EOF},
		"a stray print":              {"{}\n\nlistening\n{}\n", 1, &protocol.NoiseError{Line: 3, Start: "listening"}},
		"JSON that is no object":     {"null\n", 0, &protocol.NoiseError{Line: 1, Start: "null"}},
		"a message over two lines":   {"{\n}\n", 0, &protocol.NoiseError{Line: 1, Start: "{"}},
		"long noise is cut":          {strings.Repeat("x", 999), 0, &protocol.NoiseError{Line: 1, Start: strings.Repeat("x", 200)}},
		"the longest line":           {lineOf(protocol.MaxLineBytes) + "\r\n", 1, io.EOF},
		"one byte more":              {lineOf(protocol.MaxLineBytes+1) + "\n", 0, protocol.ErrLineTooLong},
		"a line without end":         {lineOf(2 * protocol.MaxLineBytes), 0, protocol.ErrLineTooLong},
		"a flood":                    {strings.Repeat("{}\n", protocol.MaxMessages+1), protocol.MaxMessages, protocol.ErrTooManyMessages},
	} {
		t.Run(name, func(t *testing.T) {
			messages, err := readAll(test.text)
			if len(messages) != test.messages || !reflect.DeepEqual(err, test.end) {
				t.Errorf("read %d messages and then %v, want %d and %v", len(messages), err, test.messages, test.end)
			}
		})
	}
}

// FuzzStream checks that any text ends in a known way, and that what was read can be sent on.
func FuzzStream(f *testing.F) {
	f.Add("\ufeff{\"id\":1,\"result\":null}\r\n\n{\"method\":\"event\",\"params\":{\"a\":\"\\n<\"}}")
	f.Add("{}\nnoise\n")
	f.Fuzz(func(t *testing.T, text string) {
		messages, err := readAll(text)
		if _, noise := errors.AsType[*protocol.NoiseError](err); !noise && !errors.Is(err, io.EOF) {
			t.Fatalf("the stream ended with %v", err)
		}
		var sent buffer
		stream := protocol.NewStream(nil, &sent)
		for _, message := range messages {
			if err := stream.WriteObject(message); err != nil {
				t.Fatal(err)
			}
		}
		if again, err := readAll(sent.String()); len(again) != len(messages) || !errors.Is(err, io.EOF) {
			t.Errorf("%d messages came back as %d, and then %v", len(messages), len(again), err)
		}
	})
}
