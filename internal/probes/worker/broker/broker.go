// Package broker gives a worker an empty Redis, on a Unix socket.
//
//	redis, err := broker.Start(ctx, socket, "")
//	defer redis.Close()
//
// It starts redis-server, or relays to a scratch server that the user names.
package broker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/rcf/rcf/internal/base/proc"
)

// ErrNoServer means that there is no Redis server to start.
var ErrNoServer = errors.New("redis-server is not on PATH")

// Start makes an empty Redis answer at socket. With a URL it uses that server, which must be empty, and empties it again on Close.
func Start(ctx context.Context, socket, url string) (io.Closer, error) {
	if url != "" {
		return borrow(ctx, socket, url)
	}
	for _, name := range []string{"redis-server", "valkey-server"} {
		if program, err := exec.LookPath(name); err == nil {
			return run(ctx, program, socket)
		}
	}
	return nil, ErrNoServer
}

type server struct{ child *proc.Child }

func (s server) Close() error {
	_ = s.child.End(0) // it holds nothing worth saving
	return nil
}

func run(ctx context.Context, program, socket string) (io.Closer, error) {
	// Redis looks at the timeouts of blocked clients only hz times a second.
	cmd := exec.Command(program, "--port", "0", "--unixsocket", socket, "--save", "", "--appendonly", "no", "--hz", "100")
	cmd.Dir = filepath.Dir(socket)
	var output bytes.Buffer
	child, err := proc.Start(cmd, proc.Streams{Stdout: proc.CopyTo(&output)})
	if err != nil {
		return nil, err
	}
	for {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
			return server{child}, nil
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-child.Exited():
			return nil, fmt.Errorf("%s ended with %w: %s", program, child.End(0), bytes.TrimSpace(output.Bytes()))
		case <-ctx.Done():
			_ = child.End(0) // the caller has given up
			return nil, ctx.Err()
		}
	}
}
