package engine

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on what subjects may send, in bytes of memory. The shelf's probes use less than 2 MiB each.
const (
	maxTrialBytes = 48 << 20
	maxRunBytes   = 96 << 20
	maxDepth      = 100
)

// What a message costs in memory: each byte is read and then decoded, and each value has a header.
const (
	byteCost   = 2
	valueCost  = 40
	objectCost = 350
)

// A budget counts what one trial holds, and adds it to what all of them do.
type budget struct {
	run *atomic.Int64

	mu       sync.Mutex
	spent    int64
	exceeded error
}

func (b *budget) charge(cost int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.exceeded != nil {
		return b.exceeded
	}
	b.spent += int64(cost)
	switch all := b.run.Add(int64(cost)); {
	case b.spent > maxTrialBytes:
		b.exceeded = tooMuch(fmt.Sprintf("messages that take at most %d MiB of memory", maxTrialBytes>>20))
	case all > maxRunBytes:
		b.exceeded = tooMuch(fmt.Sprintf("messages that take at most %d MiB of memory, over all the probes that run at once", maxRunBytes>>20))
	}
	return b.exceeded
}

func (b *budget) err() error { return b.charge(0) }

// release ends the budget, so that a late charge is refused.
func (b *budget) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.run.Add(-b.spent)
	b.spent, b.exceeded = 0, io.EOF
}

func tooMuch(expected string) error {
	return &Stop{Check: "the subject sent too much", Expected: expected, Seen: "more"}
}

// Meter charges what is read from a subject to the trial, and fails with a [Stop] once that is too much.
// Use it for whatever is kept. Any goroutine may call it.
func (t *Trial) Meter(from io.Reader) io.Reader { return meter{from, &t.budget} }

type meter struct {
	from   io.Reader
	budget *budget
}

func (m meter) Read(into []byte) (int, error) {
	n, err := m.from.Read(into)
	if over := m.budget.charge(n * byteCost); over != nil {
		return 0, over
	}
	return n, err
}

// Decode reads JSON from a subject, and returns nil for text that is not one JSON value.
// It fails with a [Stop] if the value is too deep or too large to hold. Any goroutine may call it.
func (t *Trial) Decode(text []byte) (Value, error) {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	cost := 0
	for more := true; more && cost <= maxTrialBytes; more = tokens.StackDepth() > 0 {
		token, err := tokens.ReadToken()
		switch {
		case err != nil:
			return nil, nil
		case tokens.StackDepth() > maxDepth:
			return nil, tooMuch(fmt.Sprintf("JSON that is nested at most %d deep", maxDepth))
		case token.Kind() == '{':
			cost += objectCost
		default:
			cost += valueCost
		}
	}
	if err := t.budget.charge(cost); err != nil || len(bytes.TrimSpace(text[tokens.InputOffset():])) > 0 {
		return nil, err
	}
	return decode(text), nil
}
