//go:build unix

package proc_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/base/proc"
)

const stubbornFamily = `trap '' TERM; sleep 600 & echo ready; wait`

// watch gives cmd a pipe as stdout. The pipe ends only when every process that holds it is gone.
func watch(t *testing.T, cmd *exec.Cmd, start func() error) (awaitAllGone func()) {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { read.Close() })
	cmd.Stdout = write
	if err := start(); err != nil {
		t.Fatal(err)
	}
	write.Close()
	if err := read.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(read)
	if line, err := lines.ReadString('\n'); line != "ready\n" {
		t.Fatalf("read %q, %v", line, err)
	}
	return func() {
		if _, err := io.Copy(io.Discard, lines); err != nil {
			t.Fatalf("a process of the group lives on: %v", err)
		}
	}
}

func TestEnd(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		grace  time.Duration
		result string
	}{
		"kills a family that ignores SIGTERM": {stubbornFamily, time.Millisecond, "signal: killed"},
		"gives no warning without grace":      {`sleep 600 & echo ready; wait`, 0, "signal: killed"},
		"lets the command clean up":           {`trap 'exit 7' TERM; sleep 600 & echo ready; wait`, time.Minute, "exit status 7"},
		"kills what the command left behind":  {`trap '' TERM; sleep 600 & echo ready; exit 3`, time.Minute, "exit status 3"},
	} {
		t.Run(name, func(t *testing.T) {
			var group *proc.Group
			cmd := exec.Command("sh", "-c", test.script)
			awaitAllGone := watch(t, cmd, func() (err error) {
				group, err = proc.Start(cmd)
				return err
			})
			if err := group.End(test.grace); err == nil || err.Error() != test.result {
				t.Errorf("End = %v, want %s", err, test.result)
			}
			awaitAllGone()
		})
	}
}

func TestGroupEndsWhenItsOwnerIsKilled(t *testing.T) {
	if os.Getenv("PROCGROUP_OWNER") != "" {
		cmd := exec.Command("sh", "-c", "read _; "+stubbornFamily)
		release, _ := cmd.StdinPipe()
		cmd.Stdout = os.Stdout
		group, err := proc.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		release.Close()
		<-group.Exited()
		return
	}
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), "PROCGROUP_OWNER=1")
	awaitAllGone := watch(t, owner, owner.Start)
	if err := owner.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = owner.Wait() // it reports the kill
	awaitAllGone()
}
