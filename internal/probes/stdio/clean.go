package stdio

import (
	"context"
	"encoding/json"
	"io"
	"os/exec"
	"regexp"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/internal/probes/engine"
)

// sweep has the subject delete a namespace that a run which was killed has left.
func sweep(ctx context.Context, run *engine.Run, setting jsondoc.Raw, namespace string) {
	// The subject deletes whatever it is given, so that must be a name that newNamespace made.
	if !regexp.MustCompile(`^rcf_[a-z2-7]{12}$`).MatchString(namespace) {
		return
	}
	command, _ := newScope(run, setting)
	if dir, err := run.NewDir(); err == nil {
		clean(ctx, run.Command(run.Root, command), protocol.InitializeParams{Protocol: protocol.Version, Namespace: namespace, ScratchDir: dir})
	}
}

// clean starts a process that learns the namespace, and so deletes it when it is dismissed. It reports whether that went well.
func clean(ctx context.Context, cmd *exec.Cmd, greeting protocol.InitializeParams) bool {
	answered := make(chan struct{})
	p, err := startProcess(mainProcess, cmd, io.Discard, func(_ *process, stdout io.Reader) {
		_, _ = stdout.Read(make([]byte, 1))
		close(answered)
	})
	if err != nil {
		return false
	}
	p.send(message{ID: json.RawMessage("0"), Method: protocol.MethodInitialize, Params: json.RawMessage(jsondoc.Compact(greeting))})
	select {
	case <-answered:
	case <-ctx.Done():
	}
	return p.dismiss(ctx)
}
