package httpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/jobs"
)

// maxBody is twice the largest input that the shelf's queues take, to leave room for layout.
const maxBody = 2 << 20

// queryRoute serves a function that reads its own query, within a time limit.
func (a *api) queryRoute(limit time.Duration, serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), limit)
		defer cancel()
		if err := serve(w, r.WithContext(ctx)); err != nil {
			a.fail(w, r, err)
		}
	})
}

// route is queryRoute for a function that takes no query.
func (a *api) route(limit time.Duration, serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return a.queryRoute(limit, func(w http.ResponseWriter, r *http.Request) error {
		switch {
		case r.URL.RawQuery == "":
			return serve(w, r)
		case r.Method == http.MethodPost:
			return diag.InputError("a POST takes no query; put its fields in a JSON body")
		}
		return diag.Inputf("query: this route takes no parameters; remove %.100q", r.URL.RawQuery)
	})
}

// verb serves a function from a JSON body, which may be absent, to a JSON result.
func verb[Body, Result any](a *api, act func(*http.Request, Body) (Result, error)) http.Handler {
	return verbWithin(a, requestTimeout, act)
}

func verbWithin[Body, Result any](a *api, limit time.Duration, act func(*http.Request, Body) (Result, error)) http.Handler {
	return a.route(limit, func(w http.ResponseWriter, r *http.Request) error {
		body, err := readBody[Body](w, r)
		if err != nil {
			return err
		}
		result, err := act(r, body)
		return respondUnless(err, w, result)
	})
}

var errSlowBody = errors.New("the request's body did not arrive in time")

func readBody[Body any](w http.ResponseWriter, r *http.Request) (body Body, err error) {
	raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	switch _, isTooLarge := errors.AsType[*http.MaxBytesError](err); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return body, errSlowBody
	case err != nil && !isTooLarge:
		return body, diag.Inputf("body: cannot be read to its end: %v", err)
	case err != nil || len(bytes.TrimSpace(raw)) == 0:
		return body, err
	}
	doc, faults := jsondoc.Parse("body", raw)
	if faults != nil {
		return body, faults
	}
	// A misspelled delay or key would otherwise run the job at once, or twice.
	err = json.Unmarshal(doc.Text, &body, json.RejectUnknownMembers(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		switch field := wrong.JSONPointer.LastToken(); {
		case errors.Is(err, json.ErrUnknownName):
			err = diag.Inputf("body: unknown key %.100q; check its spelling, or delete it", field)
		case wrong.JSONPointer == "":
			err = diag.InputError("body: is not a JSON object")
		default:
			err = diag.Inputf("body: %s is not a string", field)
		}
	}
	return body, err
}

// parameters store each name's values from a query.
type parameters map[string]func(values []string) error

// repeated accepts any number of values, and leaves reading them to the caller.
func repeated([]string) error { return nil }

func parsed[T any](field *T, parse func(string) (T, error)) func([]string) error {
	return func(values []string) (err error) {
		if len(values) > 1 {
			return errors.New("is given more than once")
		}
		if *field, err = parse(values[0]); err != nil {
			return fmt.Errorf("cannot be %.100q", values[0])
		}
		return nil
	}
}

func text(field *string) func([]string) error {
	return parsed(field, func(value string) (string, error) { return value, nil })
}

func readQuery(r *http.Request, known parameters) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return diag.InputError("query: " + err.Error())
	}
	names := slices.Sorted(maps.Keys(known))
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if known[name] == nil {
			return diag.Inputf("query: unknown parameter %.100q; %s", name, diag.Suggest(name, names, "use "+strings.Join(names, ", ")))
		}
		if err := known[name](query[name]); err != nil {
			return diag.Inputf("query: %s %v", name, err)
		}
	}
	return nil
}

func setHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}

func respond[T any](w http.ResponseWriter, status int, value T) {
	setHeaders(w, "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(jsondoc.Compact(value), '\n')) // it fails only if the client has disconnected
}

func respondUnless[T any](err error, w http.ResponseWriter, value T) error {
	if err == nil {
		respond(w, http.StatusOK, value)
	}
	return err
}

// A failure has the shape of the command line's.
type failure struct {
	OK    bool `json:"ok"`
	Error struct {
		Kind    string `json:"kind"`
		Message string `json:"message"`
	} `json:"error"`
}

func refuse(w http.ResponseWriter, status int, kind, message string) {
	var body failure
	body.Error.Kind, body.Error.Message = kind, message
	respond(w, status, body)
}

func (a *api) fail(w http.ResponseWriter, r *http.Request, err error) {
	var (
		tooLarge      *http.MaxBytesError
		inexpressible *export.InexpressibleError
		input         diag.InputError
		faults        diag.Faults
	)
	switch {
	case errors.As(err, &tooLarge):
		refuse(w, http.StatusRequestEntityTooLarge, "tooLarge", fmt.Sprintf("the body is over %d bytes; pass large data by reference", maxBody))
	case errors.Is(err, errSlowBody):
		refuse(w, http.StatusRequestTimeout, "tooSlow", err.Error())
	case errors.Is(err, context.DeadlineExceeded):
		refuse(w, http.StatusServiceUnavailable, "unavailable", "the database did not answer in time")
	case errors.Is(err, jobs.ErrDatabaseGone):
		refuse(w, http.StatusServiceUnavailable, "unavailable", err.Error())
	case errors.As(err, &inexpressible):
		refuse(w, http.StatusConflict, "inexpressible", err.Error()+": "+strings.Join(inexpressible.Reasons, ". "))
	case errors.Is(err, jobs.ErrNotFound):
		refuse(w, http.StatusNotFound, "notFound", err.Error())
	case errors.Is(err, jobs.ErrState):
		refuse(w, http.StatusConflict, "wrongState", err.Error())
	case errors.Is(err, jobs.ErrInvalid), errors.As(err, &input), errors.As(err, &faults):
		refuse(w, http.StatusBadRequest, "badInput", err.Error())
	default:
		// The log has only the route: an error's text may quote the request.
		a.logger.Error("request failed", "route", r.Pattern)
		refuse(w, http.StatusInternalServerError, "failure", err.Error())
	}
}

// withJSONErrors answers in JSON where the mux would in plain text.
func withJSONErrors(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := mux.Handler(r); pattern != "" {
			mux.ServeHTTP(w, r)
			return
		}
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "" {
				w.Header().Set("Allow", method)
				refuse(w, http.StatusMethodNotAllowed, "wrongMethod", "use "+method)
				return
			}
		}
		refuse(w, http.StatusNotFound, "notFound", "there is no such route; GET /v1/jobs lists the jobs")
	})
}
