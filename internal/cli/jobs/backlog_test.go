package jobs

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestBacklogNeverBlocksAndCountsWhatItDrops(t *testing.T) {
	reader, writer := io.Pipe()
	b := &backlog{to: writer}
	const lines = 40
	line := strings.Repeat("x", 1<<20) + "\n"
	for range lines {
		fmt.Fprint(b, line)
	}
	go func() {
		b.flush(t.Context())
		writer.Close()
	}()
	text, _ := io.ReadAll(reader)
	kept := bytes.Count(text, []byte("x\n"))
	if want := fmt.Sprintf("dropped %d line(s)", lines-kept); kept < 16 || !bytes.Contains(text, []byte(want)) {
		t.Errorf("kept %d lines, and ended with %q", kept, text[len(text)-80:])
	}
}
