package files

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/jobs"
)

// grace is how long a handler has between SIGTERM and SIGKILL.
const grace = time.Second

const longestLine = 1 << 20

// startProcess reads stdout and stderr as one stream, and calls onLine from one goroutine.
// A line is never split, because a secret that is split cannot be masked. It is cut at longestLine.
func startProcess(cmd *exec.Cmd, input proc.Input, onLine func(string)) (*proc.Child, error) {
	return proc.Start(cmd, proc.Streams{Input: input, Stdout: func(output io.Reader) {
		for lines := bufio.NewReader(output); ; {
			var line []byte
			piece, isPartial, err := lines.ReadLine()
			for ; isPartial; piece, isPartial, _ = lines.ReadLine() {
				if len(line) <= longestLine {
					line = append(line, piece...)
				}
			}
			if err != nil {
				return
			}
			if line = append(line, piece...); len(line) > longestLine {
				line = append(line[:longestLine], "... (line cut at 1 MiB)"...)
			}
			onLine(string(line))
		}
	}})
}

// enforceDeadline has a handler killed soon after its timeout even if this worker is frozen,
// so that it cannot run beside the retry that another worker starts.
func enforceDeadline(ctx context.Context, child *proc.Child) {
	if deadline, ok := ctx.Deadline(); ok {
		child.KillAfter(max(time.Until(deadline), 0) + 2*grace)
	}
}

// markIfTerminated marks the failure of a process that was told to stop. A shell reports that as 128 plus the signal.
func markIfTerminated(failure error, exit proc.Exit) error {
	stops := []syscall.Signal{syscall.SIGTERM, syscall.SIGINT}
	if slices.Contains(stops, exit.Signal) || slices.Contains(stops, syscall.Signal(exit.Code-128)) {
		return fmt.Errorf("%w%.0w", failure, jobs.ErrTerminated) // the mark adds no text
	}
	return failure
}
