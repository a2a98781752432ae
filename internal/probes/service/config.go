package service

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/probes/engine"
)

// Config is the "service" in rcf/probes.json.
type Config struct {
	// Build runs once, before the first start.
	Build          []string          `json:"build,omitzero"`
	Command        []string          `json:"command"`
	Env            map[string]string `json:"env,omitzero"`
	Headers        map[string]string `json:"headers,omitzero"`
	Dependencies   []string          `json:"dependencies,omitzero"`
	StartTimeoutMs float64           `json:"startTimeoutMs,omitzero"`
	// SingleCopy keeps rcf from running copies side by side.
	SingleCopy bool             `json:"singleCopy,omitzero"`
	Routes     map[string]Route `json:"routes,omitzero"`
}

// A Route is a request that the user lets probes send.
type Route struct {
	Method string          `json:"method,omitzero"`
	Path   string          `json:"path"`
	Body   json.RawMessage `json:"body,omitzero"`
	// OtherBody is a second valid body.
	OtherBody json.RawMessage `json:"otherBody,omitzero"`
}

// UnmarshalJSON reads a route, or just its path.
func (r *Route) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &r.Path) == nil {
		return nil
	}
	type fields Route
	return json.Unmarshal(text, (*fields)(r))
}

// A RouteKind is one of the routes that a service can name.
type RouteKind struct{ Name, Example, Purpose string }

// RouteKinds lists them, each with its value in rcf/probes.json.
func RouteKinds() []RouteKind {
	return []RouteKind{
		{"ok", `"/PATH"`, "a route that answers 200"},
		{"fails", `"/PATH"`, "a route whose handler throws"},
		{"slow", `"/PATH"`, "a route that takes 1 to 3 seconds"},
		{"creates", `{"path": "/PATH", "body": {...}}`, "a route that creates something from JSON"},
		{"lists", `"/PATH"`, "a route that lists a collection"},
	}
}

func routeKind(name string) (RouteKind, bool) {
	kinds := RouteKinds()
	if at := slices.IndexFunc(kinds, func(kind RouteKind) bool { return kind.Name == name }); at >= 0 {
		return kinds[at], true
	}
	return RouteKind{}, false
}

// route returns a named route with its method filled in.
func (c *Config) route(name string) (Route, bool) {
	route, named := c.Routes[name]
	usual := http.MethodGet
	if name == "creates" || route.Body != nil {
		usual = http.MethodPost
	}
	route.Method = cmp.Or(route.Method, usual)
	return route, named
}

// readConfig replaces each ${NAME} in env and headers, and adds the values that reports must not show to secrets.
func readConfig(setting jsondoc.Raw, secrets *redact.Secrets) (c Config, err error) {
	if err := json.Unmarshal(setting, &c); err != nil {
		return c, err
	}
	reference := regexp.MustCompile(`\$\{\w+\}`)
	expand := func(key string, values map[string]string, lookUp func(string) (string, bool)) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = reference.ReplaceAllStringFunc(values[name], func(match string) string {
				variable := match[2 : len(match)-1]
				if variable == "PORT" && key == "env" {
					return match
				}
				value, isSet := lookUp(variable)
				if !isSet && err == nil {
					err = &engine.Stop{
						Check: "the service could not be set up", Seen: fmt.Sprintf("service.%s.%s uses %s, which is not set", key, name, match),
						Fix: "set " + variable + " where rcf runs",
					}
				}
				return value
			})
		}
		secrets.AddEnvironment(pairs(values)...)
	}
	expand("env", c.Env, os.LookupEnv)
	expand("headers", c.Headers, c.variable)
	for name, value := range c.Headers {
		secrets.Add(credentialsIn(name, value)...)
	}
	secrets.AddCommand(slices.Concat(c.Build, c.Command))
	return c, err
}

func pairs(values map[string]string) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all = append(all, name+"="+values[name])
	}
	return all
}

// variable returns the value that the service gets.
func (c *Config) variable(name string) (string, bool) {
	if value, isSet := c.Env[name]; isSet {
		return value, true
	}
	return os.LookupEnv(name)
}

func isCredential(header string) bool {
	return regexp.MustCompile(`(?i)(authorization|^cookie|key|token|secret|password|auth|session|jwt)$`).MatchString(header) &&
		!regexp.MustCompile(`(?i)(idempotency|partition|routing|cache)-?key$`).MatchString(header)
}

// credentialsIn returns the secrets in a header: the token of "Bearer TOKEN", or the cookies that are long enough to be one.
func credentialsIn(header, value string) (secrets []string) {
	switch value = strings.TrimSpace(value); {
	case strings.EqualFold(header, "Cookie"):
		for pair := range strings.SplitSeq(value, ";") {
			if _, cookie, _ := strings.Cut(pair, "="); len(cookie) >= 16 {
				secrets = append(secrets, cookie)
			}
		}
		return append(secrets, value)
	case isCredential(header):
		return []string{value[strings.LastIndexByte(value, ' ')+1:]}
	}
	return nil
}

// isPlain is true of the headers that any client or proxy sends. Any other may be what lets a request in.
func isPlain(header string) bool {
	return regexp.MustCompile(`(?i)^(host|accept.*|content-type|user-agent|origin|forwarded|x-forwarded-(for|host|port|proto))$`).MatchString(header)
}

// header returns what every request starts with.
func (c *Config) header(withCredentials bool) http.Header {
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {"rcf"}}
	for name, value := range c.Headers {
		if withCredentials || isPlain(name) {
			header.Set(name, value)
		}
	}
	return header
}
