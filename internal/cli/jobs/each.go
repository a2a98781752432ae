package jobs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
)

const largestBatch = 64 << 20

// enqueueEach copies the lines to a temporary file first, so that a slow pipe does not hold the queue's write lock.
func enqueueEach(ctx context.Context, env *ui.Env, name string, order ops.Order, file string) error {
	spool, err := os.CreateTemp("", "rcf-each-")
	if err != nil {
		return err
	}
	if os.Remove(spool.Name()) != nil { // Windows cannot remove an open file
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	if err := copyFileOrStdin(env, file, spool, largestBatch); err != nil {
		return err
	}
	for _, err := range jsonLines(file, spool, true) {
		if err != nil {
			return err
		}
	}
	return operate(ctx, env, runner.WithFiles, func(operator ops.Operator) error {
		receipts, err := operator.EnqueueEach(ctx, name, order, jsonLines(file, spool, false))
		if err != nil {
			return err
		}
		// An id has nothing that needs escaping.
		out := bufio.NewWriter(env.Stdout)
		if env.JSON {
			list := ops.NewRunList(out)
			for receipt := range receipts {
				_ = list.Add(jsondoc.Compact(receipt)) // Flush reports it
			}
			_ = list.End("")
		} else {
			for receipt := range receipts {
				_, _ = out.WriteString(receipt.JobID + "\n")
			}
		}
		return out.Flush()
	})
}

// jsonLines reads the lines that are not blank, from the start of the file each time. Each is valid until the next.
func jsonLines(name string, file *os.File, check bool) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		lines := bufio.NewScanner(jsondoc.TextReader(io.NewSectionReader(file, 0, largestBatch)))
		lines.Buffer(nil, jsondoc.MaxSize)
		number := 1
		for ; lines.Scan(); number++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			if check {
				if _, faults := jsondoc.ParseText(name, lines.Bytes()); faults != nil {
					faults[0].Line, faults[0].Fix = number, faults[0].Fix+" (each line must be one complete JSON value)"
					yield(nil, faults)
					return
				}
			}
			if !yield(lines.Bytes(), nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			fault := jsondoc.TooLarge(name)
			fault.Line = number
			yield(nil, diag.Faults{fault})
		} else if err != nil {
			yield(nil, err)
		}
	}
}
