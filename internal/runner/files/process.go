package files

import (
	"bufio"
	"io"
	"os/exec"
	"time"

	"github.com/rcf/rcf/internal/base/proc"
)

// grace is how long a handler has between SIGTERM and SIGKILL.
const grace = time.Second

const longestLine = 16 << 10

// startProcess reads stdout and stderr as one stream, and calls onLine from one goroutine.
// A line over longestLine comes in pieces.
func startProcess(cmd *exec.Cmd, input proc.Input, onLine func(string)) (*proc.Child, error) {
	return proc.Start(cmd, proc.Streams{Input: input, Stdout: func(output io.Reader) {
		for lines := bufio.NewReaderSize(output, longestLine); ; {
			line, _, err := lines.ReadLine()
			if err != nil {
				return
			}
			onLine(string(line))
		}
	}})
}
