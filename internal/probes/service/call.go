package service

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/service/wire"
)

const (
	usualTimeout = 10 * time.Second
	slowTimeout  = 30 * time.Second
	maxPadding   = 1<<28 + 1
	// uniqueMark is replaced in a request's body, for a value that the service accepts only once.
	uniqueMark = "$UNIQUE"
)

// A call is a request as a script describes it.
type call struct {
	Name   string `json:"name"`
	Route  string `json:"route"`
	Method string `json:"method"`
	Path   string `json:"path"`
	// Link is a URL from a response. It is resolved against the path, and followed only if it stays on the service.
	Link  string                  `json:"link"`
	Query map[string]engine.Value `json:"query"`
	// Headers are added to the usual ones, and null removes one.
	Headers     map[string]*string `json:"headers"`
	Credentials *bool              `json:"credentials"`
	// Body is JSON, and Text is sent as it is. PadTo adds white space to reach that many bytes.
	Body  json.RawMessage `json:"body"`
	Text  *string         `json:"text"`
	PadTo int             `json:"padTo"`

	TimeoutMs float64     `json:"timeoutMs"`
	KeepAlive bool        `json:"keepAlive"`
	HangUp    wire.HangUp `json:"hangUp"`
	// The request is repeated for ForMs, until it gets one status or while it gets another.
	UntilStatus int     `json:"untilStatus"`
	WhileStatus int     `json:"whileStatus"`
	ForMs       float64 `json:"forMs"`
	// During names a request in the background. This one is repeated until that one ends.
	During string `json:"during"`

	// isAsNamed means that it has the method and path that the user gave for its route.
	isAsNamed bool
}

func vetRequest(args []string) (mistake, fix string) {
	switch _, isRoute := routeKind(args[0]); {
	case args[0] == "-" && len(args) == 1:
		return "this does not say what to request", `add an expression, such as '{route: "ok"}'`
	case slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, args[0]):
		return "the path comes first", fmt.Sprintf(`write request /PATH '{method: %q}'`, args[0])
	case !isRoute && args[0] != "-" && !strings.HasPrefix(args[0], "/") && !strings.HasPrefix(args[0], "$"):
		return fmt.Sprintf("%q is not a route or a path", args[0]), "use ok, fails, slow, creates, lists, a path that starts with /, or -"
	}
	return "", ""
}

// readCall reads what an expression gave for a route, a path or "-".
func readCall(target string, fields engine.Value) (c call, err error) {
	if strings.HasPrefix(target, "/") {
		c.Path = target
	} else if target != "-" {
		c.Route = target
	}
	decoder := json.NewDecoder(bytes.NewReader(engine.Encode(fields)))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(&c); err != nil {
		if wrong, isType := errors.AsType[*json.UnmarshalTypeError](err); isType {
			return c, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "a request"), wrong.Value)
		}
		return c, fmt.Errorf("a request has an %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	switch _, isRoute := routeKind(c.Route); {
	case c.Route == "" && c.Path == "":
		return c, errors.New("a request needs a route or a path")
	case c.Route != "" && !isRoute:
		return c, fmt.Errorf("%q is not a route; use ok, fails, slow, creates or lists", c.Route)
	case c.HangUp != "" && c.HangUp != wire.Close && c.HangUp != wire.Reset:
		return c, errors.New(`hangUp must be "close" or "reset"`)
	case c.KeepAlive && (c.During != "" || c.ForMs > 0):
		return c, errors.New("a request that is repeated cannot have keepAlive")
	case c.PadTo > maxPadding:
		return c, errors.New("padTo may be at most 256 MiB")
	}
	c.Name = cmp.Or(c.Name, c.Route, c.Path)
	return c, nil
}

func (c *call) hasCredentials() bool { return c.Credentials == nil || *c.Credentials }

func milliseconds(count float64) time.Duration {
	return time.Duration(min(count, float64(engine.MaxTimeout.Milliseconds()))) * time.Millisecond
}

// build fills in the call from its route. Its error is an [engine.Skip] if the request should not be sent.
func (c *call) build(config *Config, address string) (wire.Request, error) {
	route := Route{Method: http.MethodGet}
	timeout := usualTimeout
	if c.Route != "" {
		var named bool
		if route, named = config.route(c.Route); !named {
			kind, _ := routeKind(c.Route)
			return wire.Request{}, &engine.Skip{
				Reason: fmt.Sprintf("it needs %s", kind.Purpose),
				Fix:    fmt.Sprintf("add %q: %s to service.routes in rcf/probes.json", kind.Name, kind.Example),
			}
		}
		if c.isAsNamed = c.Method == "" && c.Path == "" && c.Link == ""; c.Route == "slow" {
			timeout = slowTimeout
		}
	} else if c.Body != nil || c.Text != nil {
		route.Method = http.MethodPost
	}
	request := wire.Request{
		Method: cmp.Or(c.Method, route.Method), Target: cmp.Or(c.Path, route.Path), Header: config.header(c.hasCredentials()),
		Body: c.body(route), Timeout: cmp.Or(milliseconds(c.TimeoutMs), timeout), KeepAlive: c.KeepAlive, HangUp: c.HangUp,
	}
	if len(request.Body) > 0 && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range c.Headers {
		if request.Header.Del(name); value != nil {
			request.Header.Set(name, *value)
		}
	}
	if c.Link != "" {
		var isOwn bool
		if request.Target, isOwn = request.Resolve(address, c.Link); !isOwn {
			return request, &engine.Skip{
				Reason: fmt.Sprintf("%s is not on the service, and rcf sends requests nowhere else", c.Link),
				Fix:    `make the link relative, or set the service's base URL to http://127.0.0.1:$PORT in its "env"`,
			}
		}
	}
	request.Target = withQuery(request.Target, c.Query)
	return request, request.Check()
}

func (c *call) body(route Route) []byte {
	var body bytes.Buffer
	switch {
	case c.Text != nil:
		body.WriteString(*c.Text)
	case c.Body != nil:
		body.Write(c.Body)
	case route.Body != nil:
		_ = json.Compact(&body, route.Body) // it has been parsed
	case c.Route == "creates":
		body.WriteString("{}")
	}
	text := bytes.ReplaceAll(body.Bytes(), []byte(uniqueMark), []byte(randomHex()))
	// The padding goes first, since some decoders stop reading at the end of the value.
	return append(bytes.Repeat([]byte(" "), max(0, c.PadTo-len(text))), text...)
}

// withQuery adds parameters to a target, in place of any that have the same names.
func withQuery(target string, parameters map[string]engine.Value) string {
	if len(parameters) == 0 {
		return target
	}
	path, given, _ := strings.Cut(target, "?")
	query, _ := url.ParseQuery(given) // it keeps the pairs that it can read
	for name, value := range parameters {
		query.Set(name, engine.Text(value))
	}
	return path + "?" + query.Encode()
}
