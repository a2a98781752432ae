package service_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/rcf/rcf/internal/probes/service"
	"github.com/rcf/rcf/internal/probes/service/server"
	"github.com/rcf/rcf/internal/testenv"
)

func legal(probe, quirks string) variant { return variant{probe: probe, quirks: quirks} }

func TestLegalVariantsPass(t *testing.T) {
	t.Parallel()
	port, err := server.FreePort()
	testenv.Must(t, err)
	echo := testenv.EchoServer(t)
	variants := []variant{
		legal(lifecycle+"/shutdown", "waits-before-stopping"),
		legal(lifecycle+"/shutdown", "dies-by-signal"),
		legal(lifecycle+"/shutdown", "").with(throughShell(`exec "$0"`)),
		legal("", "resets-at-start"),
		legal(lifecycle, "lock"),
		legal(lifecycle, "metrics-port").with(func(c *service.Config) { c.Env["METRICS"] = fmt.Sprint("127.0.0.1:", port) }),
		legal(logging, "epoch-ms numeric-levels redacts"),
		legal(logging, "epoch-float late-lines"),
		legal(logging, "offset upper-levels correlation-id").answering("correlation-header-name=X-Correlation-Id"),
		legal(logging, "debug-lines").answering("minimum-log-level=debug"),
		legal(logging, "ecs").answering("message-field=event.text", "level-field=log.level", "time-field=@timestamp",
			"identity-fields=service.name", "request-id-field=http.request.id"),
		legal(errorRules, "wordy-error closes-on-large-body numeric-levels late-lines"),
		legal(errorRules, "logfmt replaces-id json-errors"),
		legal(errorRules+"/handler-failure", "generic-exception"),
		legal(errorRules, "nested-error upper-levels").answering("error-code-fields=error.code", "error-message-fields=error.message"),
		legal(essentials, "warms-up caches-readiness slashes"),
		legal(essentials+"/dependency-outage", "host-and-port").with(func(c *service.Config) {
			c.Dependencies = []string{"DB_HOST"}
			c.Env["DB_HOST"], c.Env["DB_PORT"], _ = net.SplitHostPort(echo)
		}),
		legal(essentials, "healthz connects-only").answering("liveness-path=/healthz"),
		legal(rest, "gzip takes-patch link-header refuses-limit base-path star-origin warms-up"),
		legal(rest, "404-for-method absolute-links reflects-without-credentials correlation-id").answering("correlation-header-name=X-Correlation-Id"),
		legal(rest+"/pagination", "cursor"),
		legal(rest+"/pagination", "per-page cursor").answering("limit-parameter=per_page", "items-field=data", "cursor-parameter=after"),
		legal(rest+"/creation", "unique-sku").with(func(c *service.Config) {
			c.Routes["creates"] = service.Route{Path: "/v1/orders", Body: []byte(`{"sku": "item-$UNIQUE"}`)}
		}),
	}
	if listener, err := net.Listen("tcp", "[::1]:0"); err == nil {
		listener.Close()
		variants = append(variants, legal(lifecycle, "ipv6"))
	}
	tryAll(t, variants)
}

func open(probe, quirks, says string, unjudged ...string) variant {
	return variant{probe: probe, quirks: quirks, says: says, unjudged: unjudged}
}

func withoutRoute(name string) func(*service.Config) {
	return func(c *service.Config) { delete(c.Routes, name) }
}

func TestWhatCannotBeSeenIsUnjudged(t *testing.T) {
	t.Parallel()
	const bounded, leadsOn = "a limit over the maximum is refused or reduced", "a page leads to the next"
	const completes, keepAlive = "a request in progress completes", "keep-alive connections do not delay the exit"
	const cors = "an unknown origin gets no access with credentials"
	outage := []string{
		"it is ready while the dependency is up [*]", "the process outlives the cut [*]", "readiness turns 503 [*]", "liveness stays 200 [*]",
		"readiness returns [*]", "readiness answers while the dependency hangs [*]", "liveness stays 200 while the dependency hangs [*]",
		"neither endpoint shows a host or a credential [*]",
	}
	database := func(url string) func(*service.Config) {
		return func(c *service.Config) { c.Env["DATABASE_URL"] = url }
	}
	down, err := server.FreePort()
	testenv.Must(t, err)
	tryAll(t, []variant{
		open(essentials+"/dependency-outage", "", "does not accept connections", outage...).answering("readiness-within-ms=300").with(database(fmt.Sprint("postgres://127.0.0.1:", down))),
		open(essentials+"/dependency-outage", "", "cannot be relayed", outage...).with(database("sqlite:///shop.db")),
		open(essentials+"/health-endpoints", "quick-report", "answers too soon", "a slow request does not hold it up [*]"),
		open(lifecycle+"/shutdown", "", `add "slow": "/PATH"`, completes, keepAlive).with(withoutRoute("slow")),
		open(lifecycle+"/shutdown", "quick-report", "answers too soon", completes),
		open(lifecycle+"/shutdown", "broken-report", "fails without a signal too", completes),
		open(logging+"/log-lines", "quick-report", "answers too soon", "overlapping requests keep their ids apart"),
		open(logging+"/log-safety", "", `add "creates": {"path"`, "a secret is not logged [body]", "a secret is not logged [malformed body]").with(withoutRoute("creates")),
		open(logging+"/log-safety", "floods", "more than rcf keeps", "a secret is not logged [*]", "a newline in a request cannot start a line",
			"a quote in a request cannot add a field or break a line", "every line is one JSON object, also after hostile requests"),
		open(lifecycle+"/start-failure", "floods", "more than rcf keeps", "it says that the port is taken"),
		open(errorRules+"/bad-requests", "noisy-neighbour", "while it gets no requests", "a client's mistake is not logged as an error"),
		open(errorRules+"/bad-requests", "", "max-body-bytes=", "a body over the limit is refused").answering("max-body-bytes=0"),
		open(rest+"/cors", "", `"headers": {"Authorization"`, cors).with(func(c *service.Config) { c.Headers = nil }),
		open(rest+"/openapi", "wants-https", "X-Forwarded-Proto", "an OpenAPI document is served", "it is well formed", "it has the route"),
		open(errorRules+"/bad-requests", "checks-host", `add "Host"`, "a malformed body gives a 4xx", "that response is JSON with a code and a message",
			"that response shows no stack, file path, SQL or server address", "a body over the limit is refused", "a client's mistake is not logged as an error"),
		open(errorRules+"/bad-requests", "own-level-field 4xx-errors", "level-field=", "a client's mistake is not logged as an error"),
		open(errorRules+"/handler-failure", "short-exception logs-no-exception", "no exception to compare", "the response does not repeat the logged exception"),
		open(logging+"/log-safety", "loses-lines", "flush the logger", "a secret is not logged [*]", "a newline in a request cannot start a line",
			"a quote in a request cannot add a field or break a line"),
		open(rest+"/cors", "login-page", "a redirect", cors).with(func(c *service.Config) { c.Headers = nil }),
		open(rest+"/cors", "", "correct service.routes.ok", cors).with(func(c *service.Config) { c.Routes["ok"] = service.Route{Path: "/v1/pnig"} }),
		open(rest+"/creation", "one-sku", "otherBody", "the same key with another body is refused"),
		open(rest+"/pagination", "few-orders no-cap", "too short to reach", bounded),
		open(rest+"/pagination", "one-order", "too short for a second page", bounded, leadsOn),
		open(rest+"/pagination", "per-page", "items-field=data", bounded, leadsOn),
		open(rest+"/pagination", "per-page no-cap", "limit-parameter=", bounded).answering("items-field=data"),
	})
}
