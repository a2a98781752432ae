//go:build unix

package service_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/probes/service/server"
	"github.com/rcf/rcf/internal/testenv"
)

func TestAPauseThatOutlastsTheSlowRequestChangesNoVerdict(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, v := range []variant{
		legal(logging+"/log-lines", "one-second-report"),
		bug(lifecycle+"/shutdown", "one-second-report no-signal-handler", "closed without an answer", "a request in progress completes"),
	} {
		p := v.project(t, buildOrders(t))
		pause := func(rcf *os.Process) {
			server.Poll(t.Context(), time.Minute, func() bool { _, err := os.Stat(filepath.Join(p.Dir, "reporting")); return err == nil })
			testenv.Must(t, rcf.Signal(syscall.SIGSTOP))
			time.Sleep(1500 * time.Millisecond)
			testenv.Must(t, rcf.Signal(syscall.SIGCONT))
		}
		runProbesWhile(t, p, pause, v.probe).expect(t, v.fails, nil, v.says)
	}
}
