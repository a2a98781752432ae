package server

import (
	"errors"
	"math/rand/v2"
	"net"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// Ports come from below the range that systems give to outgoing connections,
// so none of those takes one between our choice and the service's bind.
const (
	firstPort = 20000
	portCount = 12000
)

// loopbacks are the addresses that a service may listen on. Its "localhost" can be either.
func loopbacks() []string { return []string{"127.0.0.1", "::1"} }

func address(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// usedPorts keeps a port from being given out again before its service has bound it.
var usedPorts sync.Map

// launching keeps a new process from inheriting FreePort's listener. It would hold that
// until its exec, and the port would look taken to the copy that it was meant for.
var launching sync.RWMutex

// FreePort returns a port that nothing listens on.
func FreePort() (int, error) {
	launching.Lock()
	defer launching.Unlock()
	for range 1000 {
		port := firstPort + rand.N(portCount)
		if _, used := usedPorts.LoadOrStore(port, true); used {
			continue
		}
		if listener, err := net.Listen("tcp", address("127.0.0.1", port)); err == nil {
			listener.Close()
			return port, nil
		}
	}
	return 0, errors.New("found no free port on 127.0.0.1")
}

// occupy listens on a port as another program would, until release is called.
func occupy(port int) (release func(), err error) {
	hosts := loopbacks()
	if runtime.GOOS != "linux" {
		// Other systems let a service bind all addresses beside our single ones.
		hosts = append(hosts, "")
	}
	var listeners []net.Listener
	for i, host := range hosts {
		listener, err := net.Listen("tcp", address(host, port))
		if err == nil {
			listeners = append(listeners, listener)
		} else if i == 0 {
			return nil, err
		}
	}
	return func() {
		for _, listener := range listeners {
			listener.Close()
		}
	}, nil
}

// acceptingAddress returns the loopback address on which a port accepts connections, if there is one.
func acceptingAddress(port int) (string, bool) {
	for _, host := range loopbacks() {
		if conn, err := net.DialTimeout("tcp", address(host, port), time.Second); err == nil {
			// A connection that stays open and silent would delay some servers' shutdown.
			conn.Close()
			return address(host, port), true
		}
	}
	return "", false
}
