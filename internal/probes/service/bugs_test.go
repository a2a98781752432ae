package service_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/probes/service"
	"github.com/rcf/rcf/internal/testenv"
)

func bug(probe, quirks, says string, fails ...string) variant {
	return variant{probe: probe, quirks: quirks, says: says, fails: fails}
}

// together puts bugs that fail different checks of one probe in one service, which saves runs.
func together(first variant, others ...variant) variant {
	for _, other := range others {
		first.quirks, first.says = first.quirks+" "+other.quirks, first.says+"\n"+other.says
		first.fails = slices.Concat(first.fails, other.fails)
	}
	return first
}

func (v variant) answering(answers ...string) variant {
	v.answers = answers
	return v
}

func (v variant) with(adjust func(*service.Config)) variant {
	v.adjust = adjust
	return v
}

func throughShell(script string) func(*service.Config) {
	return func(c *service.Config) { c.Command = []string{"sh", "-c", script, c.Command[0]} }
}

func loggingBugs() []variant {
	const lines, safety = logging + "/log-lines", logging + "/log-safety"
	const isJSON, staysJSON = "every line is one JSON object", "every line is one JSON object, also after hostile requests"
	const newline, quote = "a newline in a request cannot start a line", "a quote in a request cannot add a field or break a line"
	return []variant{
		bug(lines, "silent", "print to a pipe is buffered", "it writes log lines"),
		together(
			bug(lines, "banner", "Server starting", isJSON),
			bug(lines, "no-message", "give every log call a message", "every line has a message"),
			bug(lines, "debug-lines", "below the level info", "no line is below the lowest level"),
			bug(lines, "global-id-without-path", "had long ended", "overlapping requests keep their ids apart"),
		),
		together(
			bug(lines, "plain-goodbye", "Shutting down", isJSON),
			bug(lines, "no-level", "field level", "every line has a level"),
			bug(lines, "local-time-as-utc", "over 5 s", "the times are those of the events"),
		),
		together(
			bug(lines, "prints-stack", "on stderr: goroutine", isJSON),
			bug(lines, "no-version", "lack version", "every line names the service, its version and its environment"),
			bug(lines, "whole-seconds", "milliseconds", "times are finer than a second"),
			bug(lines, "replaces-id", "take the id from that header", "a request is logged with its id [*]"),
		),
		bug(lines, "logfmt", "one JSON logger", isJSON),
		together(
			bug(lines, "debug-lines numeric-levels", "below the level info", "no line is below the lowest level"),
			bug(lines, "frozen-clock", "the same time", "the times are those of the events"),
			bug(lines, "global-id", "not in a global", "overlapping requests keep their ids apart"),
		),
		bug(lines, "epoch-seconds", "milliseconds", "times are finer than a second"),
		bug(lines, "", "request-id-field=requestId", "a request is logged with its id [*]").answering("request-id-field=req.id"),
		bug(lines, "", "log-preset=standard", "every line has a message", "every line has a time with a zone").answering("log-preset=pino"),
		bug(lines, "", "time-field=timestamp", "every line has a time with a zone").answering("time-field=ts"),
		bug(lines, "no-zone", "RFC 3339", "every line has a time with a zone"),
		together(
			bug(safety, "logs-authorization", "<the secret>", "a secret is not logged [Authorization]"),
			bug(safety, "logs-body", "do not log bodies", "a secret is not logged [body]"),
			bug(safety, "logs-parse-error", "body parser", "a secret is not logged [malformed body]"),
		),
		bug(safety, "logs-valid-token", "<the secret>", "a secret is not logged [Authorization]"),
		bug(safety, "logs-headers-on-error", "log no headers", "a secret is not logged [Authorization]", "a secret is not logged [Cookie]"),
		together(
			bug(safety, "logs-cookie", "log no headers", "a secret is not logged [Cookie]"),
			bug(safety, "unescaped-agent", "JSON encoder", quote, staysJSON),
		),
		bug(safety, "logs-refused-key", "is refused", "a secret is not logged [X-Access-Key]").
			with(func(c *service.Config) { c.Headers["X-Access-Key"] = token }),
		bug(safety, "logs-query", "without its query", "a secret is not logged [query]"),
		bug(safety, "logs-query-on-404", "without its query", "a secret is not logged [query]"),
		bug(safety, "unescaped-path", "JSON encoder", newline, quote, staysJSON),
	}
}

func errorBugs() []variant {
	const failure, bad = errorRules + "/handler-failure", errorRules + "/bad-requests"
	const complete, envelope = "it gives a complete 5xx response", "the response is JSON with a code and a message"
	const safe, logged = "the response shows no stack, file path, SQL or server address", "the failure is logged at error level with its request's id"
	const repeats = "the response does not repeat the logged exception"
	const blamed, large = "a client's mistake is not logged as an error", "a body over the limit is refused"
	return []variant{
		bug(failure, "no-recover", "closed without an answer", complete),
		bug(failure, "cut-error", "middle of the body", complete),
		bug(failure, "error-as-200", "gave 200", complete),
		together(
			bug(failure, "html-error", "text/html", envelope),
			bug(failure, "swallows-error", "no line is at error level", logged),
		),
		together(
			bug(failure, "no-code", "no code (code or type)", envelope),
			bug(failure, "shows-host", "db-prod-3.internal", safe),
			bug(failure, "rethrows", "exited with 1", "it still serves afterwards"),
		),
		together(
			bug(failure, "nested-error", "error-code-fields=error.code", envelope),
			bug(failure, "error-as-info", "no line is at error level", logged),
		),
		bug(failure, "shows-sql", "SQL: SELECT total FROM reports", safe, repeats),
		bug(failure, "shows-exception", "billing_rw may not log in", repeats),
		bug(failure, "short-exception", "own text: boom", repeats),
		together(
			bug(failure, "shows-path", "/srv/shop/rates.json", safe),
			bug(failure, "error-without-id", "the request's logger", logged),
		),
		bug(failure, "gzip shows-stack", "a stack trace", safe),
		bug(bad, "parse-error-is-500", "answer 400", "a malformed body gives a 4xx", blamed),
		together(
			bug(bad, "plain-400", "text/plain", "that response is JSON with a code and a message"),
			bug(bad, "no-body-limit", "1001 bytes", large),
			bug(bad, "4xx-errors", "at info or warn", blamed),
		),
		together(
			bug(bad, "400-shows-stack", "a stack trace", "that response shows no stack, file path, SQL or server address"),
			bug(bad, "anonymous-4xx-errors", "bad request", blamed),
		),
		bug(bad, "dies-on-large-body", "exited with 1", large),
		bug(bad, "no-validation", "with the body {}", blamed),
		bug(bad, "4xx-errors numeric-levels", "at info or warn", blamed),
	}
}

func healthBugs(t *testing.T) []variant {
	const endpoints, outage = essentials + "/health-endpoints", essentials + "/dependency-outage"
	const leak = "neither endpoint shows a host or a credential [DATABASE_URL]"
	// These bugs show only once the limit has passed.
	const soon = "readiness-within-ms=2500"
	cache := "redis://" + testenv.EchoServer(t)
	return []variant{
		bug(endpoints, "health-needs-login", "before authentication", "it answers without credentials [liveness]"),
		bug(endpoints, "health-needs-login login-page", "gave 302", "it answers without credentials [liveness]"),
		bug(endpoints, "health-needs-login", "gave 401", "it answers without credentials [liveness]").
			with(func(c *service.Config) { c.Headers = map[string]string{"X-Tenant-Key": "shop"} }),
		bug(endpoints, "healthz", "liveness-path=", "it answers without credentials [liveness]"),
		bug(endpoints, "never-ready", "gave 503", "it answers without credentials [readiness]").answering(soon).with(func(c *service.Config) { c.Dependencies = nil }),
		bug(endpoints, "slow-health", "do less work", "it answers within a second [liveness]"),
		bug(endpoints, "blocks", "do not block", "a slow request does not hold it up [liveness]"),
		bug(outage, "never-ready", "gave 503", "it is ready while the dependency is up [DATABASE_URL]").answering(soon),
		bug(outage, "always-ready", "never connected", "readiness turns 503 [DATABASE_URL]").answering(soon),
		bug(outage, "unready-is-500", "gave 500", "readiness turns 503 [DATABASE_URL]", "readiness answers while the dependency hangs [DATABASE_URL]").answering(soon),
		bug(outage, "forgets-cache", "CACHE_URL", "readiness turns 503 [CACHE_URL]").answering(soon).with(func(c *service.Config) {
			c.Dependencies, c.Env["CACHE_URL"] = append(c.Dependencies, "CACHE_URL"), cache
		}),
		bug(outage, "dies-on-cut", "error listener", "the process outlives the cut [DATABASE_URL]"),
		together(
			bug(outage, "liveness-checks-too", "do not check dependencies", "liveness stays 200 [DATABASE_URL]", "liveness stays 200 while the dependency hangs [DATABASE_URL]"),
			bug(outage, "shows-url", "the password of DATABASE_URL", leak),
		),
		bug(outage, "liveness-waits", "after over a second", "liveness stays 200 while the dependency hangs [DATABASE_URL]"),
		together(
			bug(outage, "never-reconnects", "reconnects", "readiness returns [DATABASE_URL]"),
			bug(outage, "shows-driver-error", "the address of DATABASE_URL", leak),
		).answering(soon),
		bug(outage, "no-timeout", "put a timeout", "readiness answers while the dependency hangs [DATABASE_URL]").answering(soon),
		bug(outage, "no-timeout caches-readiness", "put a timeout", "readiness answers while the dependency hangs [DATABASE_URL]").answering(soon),
	}
}

func restBugs() []variant {
	const problems, creation, pages, openAPI, cors = rest + "/problem-details", rest + "/creation", rest + "/pagination", rest + "/openapi", rest + "/cors"
	const isProblem, origin, leadsOn = "an error is a problem document ", "an unknown origin gets no access with credentials ", "a page leads to the next"
	const echoed, assigned, conflict = "a request's id is echoed ", "a request without an id is given one ", "the same key with another body is refused"
	return []variant{
		together(
			bug(problems, "json-errors", "application/problem+json", isProblem+"[*]"),
			bug(problems, "any-method", "gave 200", "a wrong method is refused"),
			bug(problems, "assigns-no-id", "or a new one", assigned+"[*]"),
		),
		together(
			bug(creation, "plain-409", "text/plain", "that refusal is a problem document"),
			bug(creation, "creates-with-200", "answer 201", "creating gives 201"),
			bug(creation, "no-location", "no Location", "its Location can be read"),
		),
		together(
			bug(problems, "plain-404", "text/plain", isProblem+"[unknown path]"),
			bug(problems, "plain-401", "text/plain", isProblem+"[no credentials]"),
			bug(problems, "html-error", "text/html", isProblem+"[failure]"),
			bug(problems, "own-validation-format", "application/json", isProblem+"[invalid body]"),
			bug(problems, "no-allow", "Allow", "a 405 has an Allow header"),
			bug(problems, "500-loses-id", "has no X-Request-Id", echoed+"[failure]", assigned+"[failure]"),
		),
		together(
			bug(problems, "status-is-always-400", `set "status"`, isProblem+"[*]"),
			bug(problems, "constant-id", "a new id for each", assigned+"[*]"),
		),
		bug(problems, "404-for-method", "with 405", "a wrong method is refused").answering("wrong-method-statuses=405"),
		bug(problems, "replaces-id", "the id that came in", echoed+"[*]"),
		together(
			bug(creation, "wrong-location", "gave 404", "its Location can be read"),
			bug(creation, "replays-any-body", "fingerprint", conflict),
		),
		bug(creation, "ignores-key", "send them again", "a repeated key replays the first response", conflict),
		bug(pages, "no-cap", "gave 101 items", "a limit over the maximum is refused or reduced"),
		bug(pages, "no-pages", "not split into pages", "a limit over the maximum is refused or reduced", leadsOn),
		bug(pages, "no-next", "next-field=", leadsOn),
		bug(pages, "ignores-cursor", "start after", leadsOn),
		bug(pages, "ignores-cursor cursor", "cursor-parameter=", leadsOn),
		bug(pages, "inclusive-cursor", "start after", leadsOn),
		bug(openAPI, "no-openapi", "openapi-path=", "an OpenAPI document is served"),
		bug(openAPI, "dangling-ref", "nothing is at #/components/parameters/id", "it is well formed"),
		bug(openAPI, "undeclared-parameter", "does not declare its parameter id", "it is well formed"),
		bug(openAPI, "no-info", "info.title", "it is well formed"),
		bug(openAPI, "no-responses", "has no responses", "it is well formed"),
		bug(openAPI, "undocumented-post", "POST /v1/orders", "it has the route [creates]"),
		bug(cors, "reflects-origin", "list the allowed origins", origin+"[*]"),
		bug(cors, "reflects-in-preflight", "OPTIONS", origin+"[*]"),
		bug(cors, "allows-null", "list the allowed origins", origin+"[null]"),
	}
}

func lifecycleBugs() []variant {
	const failure, shutdown, hangUp = lifecycle + "/start-failure", lifecycle + "/shutdown", lifecycle + "/hang-up"
	const completes, leavesNothing = "a request in progress completes", "it leaves no process and no open port"
	return []variant{
		bug(lifecycle+"/start-up", "slow-start", "listen first", "it serves its port in time").answering("start-within-ms=300"),
		together(
			bug(failure, "ignores-listen-error", "exited with 0", "with its port taken, it exits non-zero"),
			bug(failure, "vague-about-variable", "invalid configuration", "it names the variable [API_TOKEN]"),
		),
		together(
			bug(failure, "vague-about-port", "start-up failed", "it says that the port is taken"),
			bug(failure, "ignores-missing-variable", "kept running", "without a required variable, it exits non-zero [API_TOKEN]"),
		),
		bug(shutdown, "never-exits", "still running", "it exits in time").answering("stop-within-ms=1500"),
		together(
			bug(shutdown, "exits-1", "exited with 1", "it exits with 0, or by the signal"),
			bug(shutdown, "leaves-child", "stop child processes", leavesNothing),
			bug(shutdown, "closes-pool-first", "gave 500", completes),
		),
		bug(shutdown, "", "its port open", leavesNothing).with(throughShell(`"$0"; true`)),
		bug(shutdown, "", "without waiting for it", leavesNothing).with(throughShell(`"$0" & trap 'kill $!; exit 0' TERM; wait`)),
		bug(shutdown, "no-signal-handler", "closed without an answer", completes),
		bug(shutdown, "waits-for-keep-alive", "closeIdleConnections", "keep-alive connections do not delay the exit"),
		bug(hangUp, "dies-on-hang-up", "exited with 1", "it serves on after clients hang up"),
		bug(hangUp, "dies-on-cut-body", "exited with 1", "it serves on after clients hang up"),
	}
}

func allBugs(t *testing.T) []variant {
	return slices.Concat(lifecycleBugs(), healthBugs(t), loggingBugs(), errorBugs(), restBugs())
}

func TestEachBugFailsItsCheck(t *testing.T) {
	t.Parallel()
	tryAll(t, allBugs(t))
}

func TestASoundServicePassesEveryCheckAndEachHasABug(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	sound := runProbes(t, variant{}.project(t, buildOrders(t)))
	sound.expect(t, nil, nil, "")
	withoutTarget := func(name string) string { return strings.Split(name, " [")[0] }
	caught := map[string]bool{}
	for _, v := range allBugs(t) {
		for _, name := range v.fails {
			caught[withoutTarget(name)] = true
		}
	}
	passed, _ := sound.checks(result.Pass)
	for _, name := range passed {
		if !caught[withoutTarget(name)] {
			t.Errorf("no bug fails %q", name)
		}
	}
	if len(passed) < len(caught) {
		t.Errorf("only %d checks passed", len(passed))
	}
}
