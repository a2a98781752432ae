package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	jobexport "github.com/rcf/rcf/internal/runner/export"
	"github.com/rcf/rcf/jobs"
)

// maxBody is twice the largest input that the shelf's queues take, to leave room for layout.
const maxBody = 2 << 20

// verb serves a function from a JSON body, which may be absent, to a JSON result.
func verb[Body, Result any](a *api, act func(*http.Request, Body) (Result, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var result Result
		body, err := readBody[Body](w, r)
		if err == nil {
			result, err = act(r, body)
		}
		if err != nil {
			a.fail(w, r, err)
			return
		}
		respond(w, http.StatusOK, result)
	})
}

func readBody[Body any](w http.ResponseWriter, r *http.Request) (body Body, err error) {
	if r.Method == http.MethodPost && r.URL.RawQuery != "" {
		return body, diag.InputError("a POST takes no query; put its fields in a JSON body")
	}
	raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil || len(bytes.TrimSpace(raw)) == 0 {
		return body, err
	}
	doc, faults := jsondoc.Parse("body", raw)
	if faults != nil {
		return body, faults
	}
	// A misspelt delay or key would otherwise run the job at once, or twice.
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

// parameters store each name's value from a query.
type parameters map[string]func(string) error

func parsed[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(value string) (err error) {
		*field, err = parse(value)
		return err
	}
}

func text(field *string) func(string) error {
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
		if known[name](query.Get(name)) != nil {
			return diag.Inputf("query: %s cannot be %.100q", name, query.Get(name))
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
	_, _ = w.Write(append(jsondoc.Compact(value), '\n')) // the client has gone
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
		inexpressible *jobexport.InexpressibleError
		input         diag.InputError
		faults        diag.Faults
	)
	switch {
	case errors.As(err, &tooLarge):
		refuse(w, http.StatusRequestEntityTooLarge, "tooLarge", fmt.Sprintf("the body is over %d bytes; pass large data by reference", maxBody))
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
