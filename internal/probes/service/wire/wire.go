// Package wire sends one HTTP/1.1 request on a connection of its own, so that a probe
// controls when connections open and close. An http.Client would retry, pool and reuse them.
//
//	reply := wire.Request{Method: "GET", Target: "/live", Timeout: time.Second}.Send(ctx, "127.0.0.1:20000")
package wire

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// MaxBodyBytes is how much of a reply's body is read.
const MaxBodyBytes = 8 << 20

const (
	maxHeaderBytes = 1 << 20
	// sampleBytes is how much is kept of a body that is too large.
	sampleBytes = 64 << 10
)

// The ways in which a reply can be missing or incomplete.
var (
	ErrRefused   = errors.New("the port does not accept connections")
	ErrClosed    = errors.New("the connection closed without an answer")
	ErrCutShort  = errors.New("the connection closed in the middle of the body")
	ErrNotHTTP   = errors.New("the answer is not HTTP/1.1, or its headers are over 1 MiB")
	ErrHungUp    = errors.New("rcf hung up")
	ErrTimedOut  = errors.New("no complete answer")
	ErrLargeBody = errors.New("the body is over 8 MiB")
	ErrEncoded   = errors.New("the body is compressed, and is not valid gzip")
)

// A HangUp is a way to leave before the reply, and before the end of the request's body if it has one.
type HangUp string

// Close ends the connection in the usual way, and Reset as a client that crashed does.
const (
	Close HangUp = "close"
	Reset HangUp = "reset"
)

// A Request has no host: it goes only to the address that it is sent to.
type Request struct {
	Method string
	// Target is the path and query, as they go on the wire.
	Target  string
	Header  http.Header
	Body    []byte
	Timeout time.Duration
	// KeepAlive leaves the connection open after the reply.
	KeepAlive bool
	// MayStream counts a reply as complete once its headers are there, and reads its body for only a second.
	MayStream bool
	HangUp    HangUp
	// Written, if set, is called once the request has been written. A hang-up waits for it to return.
	Written func(context.Context, net.Conn)
}

// A Reply is what came back. With Err set, the other fields hold what arrived before it.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	Err    error
	// Open is the connection, if the request asked to keep it.
	Open net.Conn
}

// Send follows only a redirect that adds or removes a final slash. Any other, such as
// one to a login page, could make a probe judge a route that it did not ask for.
func (r Request) Send(ctx context.Context, address string) Reply {
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("%w within %s", ErrTimedOut, r.Timeout))
	defer cancel()
	reply := r.sendOnce(ctx, address)
	if next, isOwn := r.Resolve(address, reply.Header.Get("Location")); isOwn && r.isRedirectedBy(reply.Status) && differByASlash(r.Target, next) {
		if reply.Open != nil {
			reply.Open.Close()
		}
		r.Target = next
		reply = r.sendOnce(ctx, address)
	}
	if reply.Err != nil && ctx.Err() != nil {
		reply.Err = context.Cause(ctx)
	}
	return reply
}

// IsSentToHTTPS reports whether a reply redirects the request to the same path over HTTPS.
func (r Request) IsSentToHTTPS(reply Reply) bool {
	to, err := url.Parse(reply.Header.Get("Location"))
	path, _, _ := strings.Cut(r.Target, "?")
	return reply.Status/100 == 3 && err == nil && to.Scheme == "https" && to.EscapedPath() == path
}

func differByASlash(a, b string) bool {
	a, _, _ = strings.Cut(a, "?")
	b, _, _ = strings.Cut(b, "?")
	return a+"/" == b || a == b+"/"
}

// isRedirectedBy reports whether a status asks for the same request at another path.
func (r Request) isRedirectedBy(status int) bool {
	switch status {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		return r.Method == http.MethodGet
	}
	return false
}

// Resolve resolves a link against the request's URL, and returns its path and query if it stays on the service.
func (r Request) Resolve(address, link string) (target string, isOwn bool) {
	base, err := url.Parse("http://" + address + r.Target)
	if err != nil || link == "" {
		return "", false
	}
	resolved, err := base.Parse(link)
	if err != nil || resolved.Scheme != "http" && resolved.Scheme != "https" {
		return "", false
	}
	host := resolved.Hostname()
	isLocal := host == "localhost" || net.ParseIP(host).IsLoopback() || net.ParseIP(host).IsUnspecified()
	isOwn = isLocal && resolved.Port() == base.Port() || resolved.Host != "" && resolved.Host == r.Header.Get("Host")
	return strings.ReplaceAll(resolved.RequestURI(), " ", "%20"), isOwn
}

func (r Request) sendOnce(ctx context.Context, address string) (reply Reply) {
	request, text, err := r.encode(address)
	if err != nil {
		return Reply{Err: err}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return Reply{Err: ErrRefused}
	}
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	defer func() {
		if keep() && r.KeepAlive && reply.Err == nil {
			reply.Open = conn
		} else {
			conn.Close()
		}
	}()
	write := func(text []byte) {
		if _, err := conn.Write(text); err == nil && r.Written != nil {
			r.Written(ctx, conn)
		}
	}
	if r.HangUp != "" {
		write(text[:len(text)-(len(r.Body)+1)/2])
		if r.HangUp == Reset {
			_ = conn.(*net.TCPConn).SetLinger(0) // it fails only if the server has closed first
		}
		return Reply{Err: ErrHungUp}
	}
	// A server may answer before it has read a large body.
	go write(text)
	return r.read(conn, request)
}

// Check reports what would keep the request from being sent.
func (r Request) Check() error {
	if !strings.HasPrefix(r.Target, "/") || strings.ContainsFunc(r.Target, func(c rune) bool { return c <= ' ' }) {
		return fmt.Errorf("the path %q must start with / and have no spaces", r.Target)
	}
	r.Body = nil
	_, _, err := r.encode("localhost")
	return err
}

func (r Request) encode(address string) (*http.Request, []byte, error) {
	request, err := http.NewRequest(r.Method, "http://"+address, bytes.NewReader(r.Body))
	if err != nil {
		return nil, nil, err
	}
	// Opaque keeps the path as the script wrote it, with any quote or bad escape.
	path, query, _ := strings.Cut(r.Target, "?")
	request.URL.RawQuery = query
	if request.URL.Opaque = path; strings.HasPrefix(path, "//") {
		request.URL.Opaque, request.URL.Path = "", path
	}
	request.Header, request.Host = r.Header, r.Header.Get("Host")
	var text bytes.Buffer
	err = request.Write(&text)
	return request, text.Bytes(), err
}

func (r Request) read(conn net.Conn, request *http.Request) Reply {
	limited := &io.LimitedReader{R: conn, N: maxHeaderBytes}
	reader := bufio.NewReader(limited)
	for {
		response, err := http.ReadResponse(reader, request) //nolint:bodyclose // Close would read an endless body; the connection is closed instead
		if _, isNetwork := errors.AsType[net.Error](err); isNetwork || errors.Is(err, io.ErrUnexpectedEOF) && limited.N > 0 {
			return Reply{Err: ErrClosed}
		} else if err != nil {
			return Reply{Err: ErrNotHTTP}
		}
		if response.StatusCode < http.StatusOK && response.StatusCode != http.StatusSwitchingProtocols {
			continue
		}
		// Chunk headers take room too.
		limited.N = 8 * MaxBodyBytes
		reply := Reply{Status: response.StatusCode, Header: response.Header}
		if r.MayStream {
			_ = conn.SetReadDeadline(time.Now().Add(time.Second)) // on a closed connection, the read fails at once
			reply.Body, _ = io.ReadAll(io.LimitReader(response.Body, MaxBodyBytes))
			return reply
		}
		reply.Body, reply.Err = readBody(response.Body, ErrCutShort)
		// A server may compress even if it was not asked to.
		coding := strings.ToLower(reply.Header.Get("Content-Encoding"))
		if reply.Err == nil && len(reply.Body) > 0 && slices.Contains([]string{"gzip", "x-gzip", "deflate", "br", "zstd"}, coding) {
			reply.Body, reply.Err = gunzip(reply.Body)
		}
		return reply
	}
}

func readBody(from io.Reader, unreadable error) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(from, MaxBodyBytes+1))
	switch {
	case err != nil:
		return body, unreadable
	case len(body) > MaxBodyBytes:
		return bytes.Clone(body[:sampleBytes]), ErrLargeBody
	}
	return body, nil
}

func gunzip(body []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, ErrEncoded
	}
	return readBody(reader, ErrEncoded)
}
