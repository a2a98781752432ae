package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/jobs"
)

// A command is the handler of a *.json job file.
type command struct {
	definition
	options Options
}

func (f *Folder) readCommand(file *File, raw []byte) diag.Faults {
	d, faults := file.define(raw)
	if faults != nil {
		return faults
	}
	if d.Command == nil {
		return diag.Faults{file.fault("command", "is missing", `add "command", or start the file's name with _ if it is not a job`)}
	}
	program := filepath.FromSlash(strings.ReplaceAll(d.Command[0], `\`, "/"))
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(f.options.Root, program)
	}
	d.Command[0] = program
	file.Job.Handler = command{d, f.options}.run
	if path, err := exec.LookPath(program); err != nil {
		file.Unrunnable = diag.Faults{file.fault("command[0]", "cannot be run: "+strings.TrimPrefix(err.Error(), "exec: "),
			"name a program on PATH, or an executable file from the project's root")}
	} else if hasBrokenShebang(path) {
		file.Unrunnable = diag.Faults{file.fault("command[0]", "cannot be run: its #! line has a byte-order mark or ends in CRLF",
			"save the script as UTF-8 with no mark, and with LF line ends")}
	}
	return nil
}

// hasBrokenShebang finds a script that the system would report as missing, or as not executable.
func hasBrokenShebang(path string) bool {
	script, err := os.Open(path)
	if err != nil {
		return false
	}
	defer script.Close()
	line, _ := bufio.NewReader(script).ReadSlice('\n') // a partial line is enough
	return bytes.HasPrefix(jsondoc.Text(line), []byte("#!")) && !bytes.Equal(line, jsondoc.Text(line))
}

func (c command) run(ctx context.Context, attempt *jobs.Attempt) error {
	cmd := exec.Command(c.Command[0], c.Command[1:]...)
	cmd.Dir, cmd.Env = c.options.Root, slices.Concat(c.options.Env, describeAttempt(attempt).environment())
	if !c.Spends {
		return c.execute(ctx, cmd, attempt)
	}
	report, err := os.CreateTemp("", "rcf-spend-")
	if err != nil {
		return err
	}
	report.Close()
	defer os.Remove(report.Name())
	cmd.Env = append(cmd.Env, "RCF_JOB_SPEND_FILE="+report.Name())
	result := c.execute(ctx, cmd, attempt)
	// Spend counts however the command ended. If it succeeded, a retry would only spend again.
	if err := recordSpend(context.WithoutCancel(ctx), attempt, report.Name()); err != nil && result == nil {
		return jobs.Permanent("spend_not_recorded", err)
	}
	return result
}

func (c command) execute(ctx context.Context, cmd *exec.Cmd, attempt *jobs.Attempt) error {
	const linesKept = 10
	var lastLines []string
	child, err := startProcess(cmd, proc.OnStdin, func(line string) {
		line = c.options.Secrets.Mask(line)
		lastLines = append(lastLines[max(0, len(lastLines)+1-linesKept):], fmt.Sprintf("%.200s", line))
		c.options.print(source(attempt), line)
	})
	if err != nil {
		c.options.print(source(attempt), err.Error())
		return err
	}
	enforceDeadline(ctx, child)
	go func() {
		_, _ = child.Input.Write(append(slices.Clip(attempt.Input), '\n')) // a command does not have to read its input
		child.Input.Close()
	}()
	select {
	case <-child.Exited():
	case <-ctx.Done():
		_ = child.End(grace) // even a clean exit now is an interrupted attempt
		return context.Cause(ctx)
	}
	exit := child.End(grace)
	if exit.Code == 0 {
		return nil
	}
	c.options.print(source(attempt), exit.Error())
	failure := errors.New(strings.Join(slices.Insert(lastLines, 0, exit.Error()), "\n"))
	switch {
	case c.PermanentExitCodes[exit.Code] != "":
		return jobs.Permanent(c.PermanentExitCodes[exit.Code], failure)
	case exit.Signal != 0 && c.AtMostOnce: // a signal ended it, before or after it acted
		return jobs.Permanent(jobs.CodeAmbiguous, failure)
	}
	return markIfTerminated(failure, exit)
}

// recordSpend reads a whole number from each line of the file.
func recordSpend(ctx context.Context, attempt *jobs.Attempt, path string) error {
	raw, err := jsondoc.ReadPath(path)
	if err != nil {
		return err
	}
	var total int64
	var misread error
	for word := range strings.FieldsSeq(string(jsondoc.Text(raw))) {
		amount, err := strconv.ParseUint(word, 10, 53)
		if err != nil {
			misread = fmt.Errorf("RCF_JOB_SPEND_FILE holds %.40q; write a whole number on each line", word)
			continue
		}
		total = min(total+int64(amount), 1<<53)
	}
	if total == 0 {
		return misread
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return errors.Join(misread, attempt.Spend(ctx, total))
}
