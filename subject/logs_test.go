package subject

import (
	"encoding/json"
	"io"
	"slices"
	"testing"

	"github.com/rcf/rcf/internal/testenv"
)

// forwarded returns the params of the events that these writes give.
func forwarded(t *testing.T, writes ...string) (events []string) {
	log := &runLog{notify: func(_ string, params any) {
		text, err := json.Marshal(params)
		testenv.Must(t, err)
		events = append(events, string(text))
	}}
	for _, text := range writes {
		_, err := io.WriteString(log, text)
		testenv.Must(t, err)
	}
	return events
}

func TestRunLogIsForwardedByLine(t *testing.T) {
	got := forwarded(t, `{"event":"a","extra`, "\":1}\r\n\n{\"event\":\"b\"}\nplain", " text\n7\n")
	if want := []string{`{"event":"a","extra":1}`, `{"event":"b"}`, `{"text":"plain text"}`, `{"text":"7"}`}; !slices.Equal(got, want) {
		t.Errorf("the events are %q, want %q", got, want)
	}
}

// FuzzRunLog checks that every event is an object, and that it does not matter where writes end.
func FuzzRunLog(f *testing.F) {
	f.Add(`{"event":`, "\"a\"}\r\n{\nnull\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		whole := forwarded(t, first+second)
		if inParts := forwarded(t, first, second); !slices.Equal(inParts, whole) {
			t.Errorf("two writes give %q, and one gives %q", inParts, whole)
		}
		if slices.ContainsFunc(whole, func(event string) bool { return event[0] != '{' }) {
			t.Errorf("not every event is an object: %q", whole)
		}
	})
}
