// Package sandbox starts a worker's command so that it loads the kit and cannot reach the network.
//
//	plan, err := sandbox.Vet("celery -A shop worker", dir, kit, launcher)
//	child, err := network.Start(cmd, scratch, streams)
//
// [Vet] reads the command, and a [Network] puts it in a namespace of its own where the system allows one.
package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rcf/rcf/internal/base/proc"
)

// NoNamespaceVariable is set to 1 to make rcf act as on a system that has no network namespaces.
const NoNamespaceVariable = "RCF_NO_NAMESPACE"

// A Network is what a worker may reach.
type Network struct {
	// NotIsolated says why there is no namespace. It is nil if there is one.
	NotIsolated error
	// Allowed has each spelling of the allowed addresses, for the kit's own guard.
	Allowed []string

	// own is a folder whose sockets stay reachable.
	own     string
	routes  []route
	sockets []string
	// asRoot is set if the namespaces need no user namespace around them.
	asRoot bool
}

// A route is an allowed TCP address, and the address at which it appears in the namespace.
type route struct {
	Host, Target string
	Inside       netip.AddrPort
}

// NewNetwork finds out whether workers can be isolated. allow holds HOST:PORT addresses and paths of Unix sockets.
func NewNetwork(ctx context.Context, allow []string, own string) (*Network, error) {
	n := &Network{own: own, Allowed: []string{}}
	for _, address := range allow {
		if err := n.allow(ctx, address); err != nil {
			return nil, fmt.Errorf("%s: %w", address, err)
		}
	}
	if os.Getenv(NoNamespaceVariable) == "1" {
		n.NotIsolated = fmt.Errorf("%s is set", NoNamespaceVariable)
	} else {
		n.NotIsolated = n.tryNamespace()
	}
	return n, nil
}

func (n *Network) allow(ctx context.Context, address string) error {
	n.Allowed = append(n.Allowed, address)
	if filepath.IsAbs(address) {
		n.sockets = append(n.sockets, address)
		return nil
	}
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	if err != nil {
		return err
	}
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", host)
	if err != nil {
		return err
	}
	for _, ip := range found {
		inside := netip.AddrPortFrom(ip.Unmap(), uint16(port))
		n.Allowed = append(n.Allowed, inside.String())
		if inside.Addr().String() == "127.0.0.1" {
			n.Allowed = append(n.Allowed, "localhost:"+service, "[::1]:"+service)
		}
		n.routes = append(n.routes, route{host, address, inside})
	}
	return nil
}

// A Child is a command in the sandbox.
type Child struct {
	*proc.Child
	relays []net.Listener
}

// Close stops relaying the child's connections. Call it after End.
func (c *Child) Close() {
	for _, relay := range c.relays {
		relay.Close()
	}
}

// Start runs cmd, in a namespace if there is one. It may write in the folder scratch.
func (n *Network) Start(cmd *exec.Cmd, scratch string, streams proc.Streams) (*Child, error) {
	if n.NotIsolated == nil {
		return n.startIsolated(cmd, scratch, streams)
	}
	child, err := proc.Start(cmd, streams)
	if err != nil {
		return nil, err
	}
	return &Child{Child: child}, nil
}

// Relay joins each connection that a listener accepts to a new one from dial, until the listener is closed.
func Relay(listener net.Listener, dial func() (net.Conn, error)) {
	pour := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either side may hang up
		to.Close()
	}
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			far, err := dial()
			if err != nil {
				near.Close()
				return
			}
			go pour(far, near)
			pour(near, far)
		}()
	}
}

// Getenv returns a variable's last value in an environment.
func Getenv(environment []string, name string) (value string) {
	for _, entry := range environment {
		if rest, isMatch := strings.CutPrefix(entry, name+"="); isMatch {
			value = rest
		}
	}
	return value
}
