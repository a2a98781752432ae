package httpapi

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// mostConnections leaves most of the usual 1,024 file descriptors to handlers.
	mostConnections = 256
	// timeToSpeak is how long a connection is safe from being closed to make room.
	timeToSpeak = 250 * time.Millisecond
)

// connections limits how many clients are connected. At the limit, a new client replaces the one
// that has been idle longest, so clients without the token cannot lock out those that have it.
type connections struct {
	mu sync.Mutex
	// idleSince has the zero time for a connection that is serving a request with the token.
	idleSince map[net.Conn]time.Time
}

type connKey struct{}

// admit is the server's ConnContext. It runs in the accept loop, so later clients wait outside the process.
func (c *connections) admit(ctx context.Context, conn net.Conn) context.Context {
	for !c.tryAdd(conn) {
		time.Sleep(timeToSpeak / 10)
	}
	return context.WithValue(ctx, connKey{}, conn)
}

func (c *connections) tryAdd(conn net.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idleSince) >= mostConnections {
		var oldest net.Conn
		cutoff := time.Now().Add(-timeToSpeak)
		for other, since := range c.idleSince {
			if !since.IsZero() && since.Before(cutoff) {
				oldest, cutoff = other, since
			}
		}
		if oldest == nil {
			return false
		}
		oldest.Close()
		delete(c.idleSince, oldest)
	}
	c.idleSince[conn] = time.Now()
	return true
}

// forgetClosed is the server's ConnState.
func (c *connections) forgetClosed(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.idleSince, conn)
	}
}

// setIdleSince records when a request's connection became idle.
func (c *connections) setIdleSince(r *http.Request, since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	conn, _ := r.Context().Value(connKey{}).(net.Conn)
	if _, isOpen := c.idleSince[conn]; isOpen {
		c.idleSince[conn] = since
	}
}
