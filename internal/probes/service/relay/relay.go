// Package relay stands between a service and one of its dependencies, so that a probe can make
// the dependency seem down or hung. The dependency itself only sees ordinary connections.
//
//	target, err := relay.Parse(os.Getenv("DATABASE_URL"))
//	r, err := relay.Listen("127.0.0.1:20000", target.Address)
//	defer r.Close()
//	env := "DATABASE_URL=" + target.Via(20000)
//	err = r.Set(relay.Cut)
package relay

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A Mode is what a relay does with traffic.
type Mode string

const (
	// Open forwards everything.
	Open Mode = "restore"
	// Cut closes the open connections and refuses new ones, as a server that has died does.
	Cut Mode = "cut"
	// Stalled accepts connections and holds all data back, as a server that hangs does.
	Stalled Mode = "stall"
)

// A Relay forwards TCP connections to one address.
type Relay struct {
	address, target string
	accepted        atomic.Int64
	unreachable     atomic.Bool
	working         sync.WaitGroup

	mu sync.Mutex
	// hangUp closes the listener and its connections. It is nil while the relay is cut.
	hangUp func()
	// resumed is nil unless the relay is stalled, and is closed when the stall ends.
	resumed chan struct{}
}

// Listen starts an open relay.
func Listen(address, target string) (*Relay, error) {
	r := &Relay{address: address, target: target}
	return r, r.Set(Open)
}

// Address is where the relay listens.
func (r *Relay) Address() string { return r.address }

// Connections counts the connections that the relay has accepted.
func (r *Relay) Connections() int { return int(r.accepted.Load()) }

// Unreachable reports whether the last attempt to connect to the dependency failed.
func (r *Relay) Unreachable() bool { return r.unreachable.Load() }

// IsLocal reports whether the dependency is on this machine, so that the relay changes only its port.
func (r *Relay) IsLocal() bool {
	host, _, _ := net.SplitHostPort(r.target)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// Set changes the mode. A cut returns once the connections are closed.
// It fails only if the relay's port was taken during a cut.
func (r *Relay) Set(mode Mode) error {
	if mode == Cut {
		defer r.working.Wait()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if mode == Cut && r.hangUp != nil {
		r.hangUp()
		r.hangUp = nil
	}
	switch {
	case mode == Stalled && r.resumed == nil:
		r.resumed = make(chan struct{})
	case mode != Stalled && r.resumed != nil:
		close(r.resumed)
		r.resumed = nil
	}
	if mode == Cut || r.hangUp != nil {
		return nil
	}
	listener, err := net.Listen("tcp", r.address)
	// A child that this program is starting holds a copy of a closed listener for a moment.
	for tries := 0; err != nil && tries < 40; tries++ {
		time.Sleep(25 * time.Millisecond)
		listener, err = net.Listen("tcp", r.address)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.hangUp = func() {
		listener.Close()
		cancel()
	}
	r.working.Go(func() { r.accept(ctx, listener) })
	return nil
}

// Close ends the relay and its connections.
func (r *Relay) Close() { _ = r.Set(Cut) } // a cut cannot fail

func (r *Relay) accept(ctx context.Context, listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		r.accepted.Add(1)
		r.working.Go(func() { r.forward(ctx, client.(*net.TCPConn)) })
	}
}

func (r *Relay) forward(ctx context.Context, client *net.TCPConn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer client.Close()
	r.waitOutStall(ctx)
	dialed, err := new(net.Dialer).DialContext(ctx, "tcp", r.target)
	if ctx.Err() == nil {
		r.unreachable.Store(err != nil)
	}
	if err != nil {
		return
	}
	server := dialed.(*net.TCPConn)
	context.AfterFunc(ctx, func() {
		client.Close()
		server.Close()
	})
	pump := func(to, from *net.TCPConn) {
		if _, err := io.Copy(to, stallingReader{ctx, r, from}); err != nil || to.CloseWrite() != nil {
			cancel()
		}
	}
	var pumps sync.WaitGroup
	pumps.Go(func() { pump(server, client) })
	pump(client, server)
	pumps.Wait()
}

func (r *Relay) waitOutStall(ctx context.Context) {
	r.mu.Lock()
	resumed := r.resumed
	r.mu.Unlock()
	if resumed != nil {
		select {
		case <-resumed:
		case <-ctx.Done():
		}
	}
}

// A stallingReader holds back what it has read until the relay's stall ends.
type stallingReader struct {
	ctx   context.Context
	relay *Relay
	from  io.Reader
}

func (s stallingReader) Read(buffer []byte) (int, error) {
	n, err := s.from.Read(buffer)
	s.relay.waitOutStall(s.ctx)
	if s.ctx.Err() != nil {
		return 0, s.ctx.Err()
	}
	return n, err
}
