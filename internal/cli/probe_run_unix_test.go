//go:build unix

package cli

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/testenv"
)

func projectWithProbes(t *testing.T) string {
	dir := t.TempDir()
	if output, err := exec.Command("rcf", "-C", dir, "define", "blueprint", "add", "--init", "messaging-queue-sql").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("%s holds %v (%v)", dir, left, err)
	}
}

func TestAnInterruptedProbeRunLeavesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir, scratch := projectWithProbes(t), t.TempDir()
			// The subject and its child hold this pipe open for as long as they live.
			pipe := filepath.Join(dir, "alive")
			testenv.Must(t, syscall.Mkfifo(pipe, 0o600))
			cmd := exec.Command("rcf", "-C", dir, "probe", "run", "--subject", `sh -c 'trap "" TERM; exec 3>alive; sleep 600 & echo >&3; wait'`)
			cmd.Env = append(cmd.Environ(), "TMPDIR="+scratch)
			testenv.Must(t, cmd.Start())
			alive, err := os.Open(pipe)
			testenv.Must(t, err)
			defer alive.Close()
			_, err = io.ReadFull(alive, make([]byte, 3))
			testenv.Must(t, err)

			testenv.Must(t, cmd.Process.Signal(signal))
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != int(ui.ExitFailed) {
				t.Errorf("it ended with %v", err)
			}
			_, err = io.ReadAll(alive)
			testenv.Must(t, err)
			wantEmpty(t, scratch)
			wantEmpty(t, filepath.Join(dir, ".rcf/reports/blueprints/messaging-queue-sql"))
		})
	}
}

// storingSubject keeps a file for its namespace until its stdin closes. While the file "hang" is there, it never lets go.
const storingSubject = `read -r request
namespace=$(echo "$request" | grep -o 'rcf_[a-z0-9]*' | head -n 1)
touch "stored/$namespace"
if [ -e hang ]; then echo >alive; exec sleep 600; fi
echo '{"id":1,"result":{"protocol":1}}'
read -r request || rm "stored/$namespace"
`

func TestTheNextRunCleansUpAfterAKill(t *testing.T) {
	t.Parallel()
	dir, scratch := projectWithProbes(t), t.TempDir()
	testenv.Must(t, errors.Join(os.WriteFile(filepath.Join(dir, "subject.sh"), []byte(storingSubject), 0o666), os.WriteFile(filepath.Join(dir, "hang"), nil, 0o666)))
	testenv.Must(t, errors.Join(os.Mkdir(filepath.Join(dir, "stored"), 0o777), syscall.Mkfifo(filepath.Join(dir, "alive"), 0o600)))
	command := func() *exec.Cmd {
		cmd := exec.Command("rcf", "-C", dir, "probe", "run", "messaging-queue-sql/dead-letters", "--subject", "sh subject.sh")
		cmd.Env = append(cmd.Environ(), "TMPDIR="+scratch)
		return cmd
	}
	killed := command()
	testenv.Must(t, killed.Start())
	_, err := os.ReadFile(filepath.Join(dir, "alive"))
	testenv.Must(t, errors.Join(err, os.Remove(filepath.Join(dir, "hang"))))
	stored, _ := filepath.Glob(filepath.Join(dir, "stored", "*"))

	_ = command().Run()
	if left, _ := os.ReadDir(scratch); len(left) != 1 || !exists(stored[0]) {
		t.Fatalf("a run cleaned up after one that is still going: %v", left)
	}
	testenv.Must(t, killed.Process.Kill())
	_ = killed.Wait()
	_ = command().Run()
	if wantEmpty(t, scratch); exists(stored[0]) {
		t.Error("the subject was not asked to delete what it stored")
	}
}

func TestAProbeRunOutlivesItsReader(t *testing.T) {
	t.Parallel()
	dir, scratch := projectWithProbes(t), t.TempDir()
	cmd := exec.Command("rcf", "-C", dir, "probe", "run", "--parallel", "2")
	cmd.Env = append(cmd.Environ(), "TMPDIR="+scratch)
	stdout, err := cmd.StdoutPipe()
	testenv.Must(t, err)
	stdout.Close()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != int(ui.ExitFailed) {
		t.Errorf("it ended with %v", err)
	}
	wantEmpty(t, scratch)
}

func TestProbeProgressShowsOnATerminal(t *testing.T) {
	t.Parallel()
	dir := projectWithProbes(t)
	// The subjects wait for the count to be drawn, and Ctrl-C ends them.
	code, screen := converse(t, []string{"-C", dir, "probe", "run", "--subject", "sleep 600"}, "probing: 0 of 3 done", "\x03")
	if code != int(ui.ExitFailed) || !strings.Contains(screen, "\r\x1b[K[error] interrupted") {
		t.Errorf("exit %d after %q", code, screen)
	}
}
