package broker

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/probes/worker/sandbox"
)

const (
	// ownerKey holds the id of the connection that has borrowed the server. If that connection
	// is gone, the keys are what a killed run left, and may be deleted.
	ownerKey    = "rcf:scratch-owner"
	replyWithin = 10 * time.Second
)

type borrowed struct {
	listener net.Listener
	control  *client
}

func (b borrowed) Close() error {
	b.listener.Close()
	defer b.control.Close()
	_, err := b.control.call("FLUSHDB")
	return err
}

func borrow(ctx context.Context, socket, address string) (io.Closer, error) {
	location, err := url.Parse(address)
	if err != nil || location.Scheme != "redis" && location.Scheme != "rediss" {
		return nil, errors.New("the scratch broker's URL must have the form redis://HOST:PORT")
	}
	control, err := dial(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("the scratch broker does not answer: %w", err)
	}
	var listener net.Listener
	if err = control.claim(); err == nil {
		listener, err = net.Listen("unix", socket)
	}
	if err != nil {
		control.Close()
		return nil, err
	}
	go sandbox.Relay(listener, func() (net.Conn, error) {
		theirs, err := dial(ctx, location)
		if err != nil {
			return nil, err
		}
		return theirs.Conn, theirs.SetDeadline(time.Time{})
	})
	return borrowed{listener, control}, nil
}

func (c *client) claim() error {
	keyspace, err := c.call("INFO", "keyspace")
	if err != nil {
		return err
	}
	owner, err := c.call("GET", ownerKey)
	if err != nil {
		return err
	}
	databases := len(regexp.MustCompile(`(?m)^db\d+:`).FindAllString(keyspace, -1))
	if databases > 1 || databases == 1 && owner == "" {
		return errors.New("the scratch broker is not empty, so it may be a real one; rcf has not changed it")
	}
	busy := errors.New("another run of rcf is using the scratch broker")
	if owner != "" {
		if live, err := c.call("CLIENT", "LIST", "ID", owner); err != nil || live != "" {
			return cmp.Or(err, busy)
		}
		if _, err := c.call("FLUSHDB"); err != nil {
			return err
		}
	}
	id, err := c.call("CLIENT", "ID")
	if err != nil {
		return err
	}
	if set, err := c.call("SET", ownerKey, id, "NX"); set == "" {
		return cmp.Or(err, busy)
	}
	return nil
}

// A client sends the few commands whose reply is one string or number.
type client struct {
	net.Conn
	replies *bufio.Reader
}

func dial(ctx context.Context, location *url.URL) (*client, error) {
	dialer := &net.Dialer{Timeout: replyWithin}
	connect := dialer.DialContext
	if location.Scheme == "rediss" {
		connect = (&tls.Dialer{NetDialer: dialer}).DialContext
	}
	conn, err := connect(ctx, "tcp", net.JoinHostPort(location.Hostname(), cmp.Or(location.Port(), "6379")))
	if err != nil {
		return nil, err
	}
	c := &client{conn, bufio.NewReader(conn)}
	if password, isSet := location.User.Password(); isSet {
		_, err = c.call("AUTH", cmp.Or(location.User.Username(), "default"), password)
	}
	if database := strings.Trim(location.Path, "/"); err == nil && database != "" {
		_, err = c.call("SELECT", database)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *client) call(words ...string) (string, error) {
	request := fmt.Appendf(nil, "*%d\r\n", len(words))
	for _, word := range words {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(word), word)
	}
	_ = c.SetDeadline(time.Now().Add(replyWithin)) // the write fails too if the connection is closed
	if _, err := c.Write(request); err != nil {
		return "", err
	}
	line, err := c.replies.ReadString('\n')
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(line[1:])
	switch length, _ := strconv.ParseInt(text, 10, 64); {
	case line[0] == '+' || line[0] == ':':
		return text, nil
	case line[0] != '$':
		return "", fmt.Errorf("the scratch broker answered %s with %q", words[0], text)
	case length < 0:
		return "", nil
	default:
		bulk, err := io.ReadAll(io.LimitReader(c.replies, length+2))
		return strings.TrimSpace(string(bulk)), err
	}
}
