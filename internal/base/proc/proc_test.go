//go:build unix

package proc_test

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/testenv"
)

const stubbornFamily = `trap '' TERM; sleep 600 & echo $!; wait`

// daemon leaves its session, its parent and its environment.
const daemon = `(env -i setsid sh -c 'echo $$; exec sleep 600 >/dev/null 2>&1' &); exec sleep 600`

// start runs a script, and returns the process id that it prints.
func start(t *testing.T, script string) (*proc.Child, int) {
	t.Helper()
	printed := make(chan int, 1)
	child, err := proc.Start(exec.Command("sh", "-c", script), proc.Streams{Stdout: func(r io.Reader) { printed <- readID(r) }})
	testenv.Must(t, err)
	t.Cleanup(func() { _ = child.End(0) })
	id := <-printed
	if id == 0 {
		t.Fatalf("%s printed no id", script)
	}
	return child, id
}

func readID(r io.Reader) int {
	line, _ := bufio.NewReader(r).ReadString('\n')
	id, _ := strconv.Atoi(strings.TrimSpace(line))
	return id
}

func awaitGone(t *testing.T, id int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); syscall.Kill(id, 0) == nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("process %d lives on", id)
		}
	}
}

func families() []string {
	if runtime.GOOS == "linux" {
		return []string{stubbornFamily, daemon}
	}
	return []string{stubbornFamily}
}

func TestEnd(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		grace  time.Duration
		result string
	}{
		"kills a family that ignores SIGTERM": {stubbornFamily, time.Millisecond, "signal: killed"},
		"gives no warning without grace":      {`sleep 600 & echo $!; wait`, 0, "signal: killed"},
		"lets the command clean up":           {`trap 'exit 7' TERM; sleep 600 & echo $!; wait`, time.Minute, "exit status 7"},
		"kills what the command left behind":  {`trap '' TERM; sleep 600 & echo $!; exit 3`, time.Minute, "exit status 3"},
	} {
		t.Run(name, func(t *testing.T) {
			child, grandchild := start(t, test.script)
			if exit := child.End(test.grace); exit.Error() != test.result {
				t.Errorf("End = %v, want %s", exit, test.result)
			}
			awaitGone(t, grandchild)
		})
	}
}

func TestEndingOneChildSparesAnother(t *testing.T) {
	for _, script := range families() {
		ended, endedID := start(t, script)
		spared, sparedID := start(t, script)
		_ = ended.End(0)
		awaitGone(t, endedID)
		if listed := spared.Processes(); !slices.Contains(listed, sparedID) || !slices.Contains(listed, spared.PID()) {
			t.Errorf("%v lacks %d or %d", listed, sparedID, spared.PID())
		}
	}
}

func TestSignalReachesOnlyTheCommand(t *testing.T) {
	child, grandchild := start(t, `sleep 600 & echo $!; wait`)
	child.Signal(syscall.SIGUSR1)
	if exit := child.Exit(); exit.Signal != syscall.SIGUSR1 || !slices.Equal(child.Processes(), []int{grandchild}) {
		t.Errorf("it ended with %v, and left %v", exit, child.Processes())
	}
	child.SignalAll(syscall.SIGTERM)
	awaitGone(t, grandchild)
}

func TestStreamsAndSurroundings(t *testing.T) {
	var stdout, stderr strings.Builder
	cmd := exec.Command("sh", "-c", `cat; cat <&3; echo "${#LARGE} $RAW" >&2; ls`)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "RAW=\xff", "LARGE="+strings.Repeat("x", 100_000))
	testenv.Must(t, os.WriteFile(cmd.Dir+"/here", nil, 0o666))
	child, err := proc.Start(cmd, proc.Streams{Input: proc.OnFD3, Stdout: proc.CopyTo(&stdout), Stderr: proc.CopyTo(&stderr)})
	testenv.Must(t, err)
	_, err = io.WriteString(child.Input, "given\n")
	testenv.Must(t, errors.Join(err, child.Input.Close()))
	<-child.Exited()
	if err := child.End(0).Err(); err != nil || stdout.String() != "given\nhere\n" || stderr.String() != "100000 \xff\n" {
		t.Errorf("%v, %q, %q", err, &stdout, &stderr)
	}
}

func TestACommandThatCannotStart(t *testing.T) {
	for _, program := range []string{"/no/such/program", "no-such-program"} {
		_, err := proc.Start(exec.Command(program), proc.Streams{Stdout: proc.CopyTo(io.Discard)})
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("%s: %v", program, err)
		}
	}
}

func TestAChildEndsWhenItsOwnerIsKilled(t *testing.T) {
	if script := os.Getenv("PROC_TEST_SCRIPT"); script != "" {
		child, err := proc.Start(exec.Command("sh", "-c", script), proc.Streams{Stdout: proc.CopyTo(os.Stdout)})
		testenv.Must(t, err)
		<-child.Exited()
		return
	}
	for _, script := range families() {
		owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		owner.Env = append(os.Environ(), "PROC_TEST_SCRIPT="+script)
		stdout, err := owner.StdoutPipe()
		testenv.Must(t, errors.Join(err, owner.Start()))
		id := readID(stdout)
		testenv.Must(t, owner.Process.Kill())
		_ = owner.Wait() // it reports the kill
		if id == 0 {
			t.Fatal("the script printed no id")
		}
		awaitGone(t, id)
	}
}

func BenchmarkStartAndEnd(b *testing.B) {
	for b.Loop() {
		child, err := proc.Start(exec.Command("true"), proc.Streams{Stdout: proc.CopyTo(io.Discard)})
		testenv.Must(b, err)
		<-child.Exited()
		_ = child.End(time.Second)
	}
}
