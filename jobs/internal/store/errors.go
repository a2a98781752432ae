package store

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"modernc.org/sqlite"
)

var (
	// ErrNewer says that a later release has migrated the database.
	ErrNewer = errors.New("the database was written by a newer release")
	// ErrGone says that the SQLite file, or its write-ahead log, is no longer the one that was opened.
	ErrGone = errors.New("the queue's SQLite file was deleted or replaced while it was open")
	// ErrLocation says that a path, URL or schema name cannot be used as given.
	ErrLocation = errors.New("unusable database")
)

// connectionError describes a failed connection without its host, user or database.
type connectionError struct{ reason string }

func (e *connectionError) Error() string { return "cannot reach PostgreSQL: " + e.reason }

// Scrub replaces an error that quotes part of the database's URL.
func Scrub(err error) error {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	if !connecting && !network {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	return &connectionError{connectionFault(err)}
}

func connectionFault(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch {
		case strings.HasPrefix(refusal.Code, "28"):
			return "it refused the URL's user or password"
		case refusal.Code == "3D000":
			return "it has no database of the URL's name"
		case refusal.Code == "53300":
			return "it has too many connections"
		}
		return "it refused the connection with SQLSTATE " + refusal.Code
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the URL's host name does not resolve"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "it did not answer in time"
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "its certificate is not trusted; name its authority's file in the URL's sslrootcert"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "its certificate is not for the URL's host"
	}
	// pgx has no error types for these.
	switch text := err.Error(); {
	case strings.Contains(text, "channel binding"):
		return "it does not offer what the URL's channel_binding asks for"
	case strings.HasSuffix(text, "server refused TLS connection"): // on the last try; sslmode=prefer goes on without
		return "it does not offer TLS, which the URL's sslmode or ssl asks for"
	}
	return "check the URL's host, port and sslmode"
}

// unparsable explains why pgx cannot parse a URL. Its own error quotes the URL.
func unparsable(location string) error {
	base, query, _ := strings.Cut(location, "?")
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		name, _, hasValue := strings.Cut(parameter, "=")
		_, err := pgxpool.ParseConfig(base + "?" + strings.Join(slices.Concat(parameters[:i], parameters[i+1:]), "&"))
		// With an @ here, the ? may be part of the password.
		if err == nil && hasValue && !strings.Contains(query, "@") {
			return fmt.Errorf("%w: the URL's parameter %q has a value that cannot be used, or names a file that cannot be read; correct or remove it", ErrLocation, name)
		}
	}
	return fmt.Errorf("%w: the URL must look like postgres://user:password@host:5432/database, with special characters percent-encoded and any files that it names readable", ErrLocation)
}

// Cause describes an error for a log. An error's own text may quote a row, so it is never used.
func Cause(err error) string {
	err = Scrub(err)
	if failed, ok := errors.AsType[*connectionError](err); ok {
		return failed.Error()
	}
	if failed, ok := errors.AsType[*pgconn.PgError](err); ok {
		return "SQLSTATE " + failed.Code
	}
	if failed, ok := errors.AsType[*sqlite.Error](err); ok {
		if text, known := sqlite.ErrorCodeString[failed.Code()&0xff]; known {
			return text
		}
	}
	if errors.Is(err, ErrGone) {
		return ErrGone.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "timed out"
	}
	return fmt.Sprintf("%T", err)
}

// refusedParameter returns the parameter of the URL that PostgreSQL or a pooler named when it refused to connect.
func refusedParameter(err error, parameters []string) string {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !connecting || !ok || !slices.Contains([]string{"42704", "22023", "55P02", "08P01"}, refusal.Code) {
		return ""
	}
	for _, name := range parameters {
		if strings.Contains(refusal.Message, `"`+name+`"`) || strings.HasSuffix(refusal.Message, ": "+name) {
			return name
		}
	}
	return ""
}

// parameterAdvice covers the parameters in URLs that were written for Prisma.
func parameterAdvice(name string) string {
	return map[string]string{
		"schema":           " (the schema is set with RCF_QUEUE_SCHEMA, or Config.Schema in Go)",
		"pgbouncer":        " (a pooler needs no setting)",
		"connection_limit": " (pool_max_conns sets the number of connections)",
	}[name]
}

func isDenied(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	failed, ok := errors.AsType[*pgconn.PgError](err)
	return ok && !connecting && failed.Code == "42501"
}

// Deadlocked reports whether PostgreSQL undid a transaction to let another finish.
func Deadlocked(err error) bool {
	failed, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failed.Code == "40P01"
}
