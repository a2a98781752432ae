package files

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/rcf/rcf/internal/base/proc"
)

// grace is how long a handler has between SIGTERM and SIGKILL.
const grace = time.Second

const longestLine = 16 << 10

// A process is a child whose stdout and stderr are read as one stream of lines.
type process struct {
	*proc.Group
	input  io.WriteCloser
	output *os.File
	read   chan struct{}
}

// The descriptors on which a child can get its input.
const (
	stdinFD = 0
	extraFD = 3
)

// startProcess calls onLine from one goroutine. A line over longestLine comes in pieces.
func startProcess(cmd *exec.Cmd, inputFD int, onLine func(string)) (*process, error) {
	// With a pipe of our own, waiting for the child does not also wait for whoever inherited its output.
	output, childOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOutput.Close()
	cmd.Stdout, cmd.Stderr = childOutput, childOutput
	p := &process{output: output, read: make(chan struct{})}
	if p.input, err = cmd.StdinPipe(); err == nil {
		if inputFD == extraFD {
			cmd.Stdin, cmd.ExtraFiles = nil, []*os.File{cmd.Stdin.(*os.File)}
		}
		p.Group, err = proc.Start(cmd)
	}
	if err != nil {
		output.Close()
		return nil, err
	}
	go func() {
		defer close(p.read)
		for lines := bufio.NewReaderSize(output, longestLine); ; {
			line, _, err := lines.ReadLine()
			if err != nil {
				return
			}
			onLine(string(line))
		}
	}()
	return p, nil
}

// end stops the whole group, and returns the child's result once its last line has been passed on.
func (p *process) end() error {
	result := p.End(grace)
	// Only a process that left the group can still hold the pipe open.
	giveUp := time.AfterFunc(5*time.Second, func() { p.output.Close() })
	<-p.read
	giveUp.Stop()
	p.output.Close()
	return result
}
