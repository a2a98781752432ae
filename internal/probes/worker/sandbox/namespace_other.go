//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"

	"github.com/rcf/rcf/internal/base/proc"
)

func (n *Network) tryNamespace() error { return errors.New("only Linux has them") }

func (n *Network) startIsolated(*exec.Cmd, string, proc.Streams) (*Child, error) {
	return nil, errors.ErrUnsupported
}
