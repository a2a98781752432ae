package relay

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Host is where relays listen.
const Host = "127.0.0.1"

// A Target is the server that a connection string names.
type Target struct {
	// Address is its host and port.
	Address, Password string
	// Via returns the connection string with a relay's port in place of the server.
	Via func(port int) string
}

// Parse reads a URL, a host:port pair, PostgreSQL's keyword form, or the form of Go's MySQL driver.
// Its errors never quote the string, which may hold a password.
func Parse(connection string) (Target, error) {
	if scheme, rest, isURL := strings.Cut(connection, "://"); isURL && !strings.Contains(scheme, "=") {
		return parseURL(scheme, rest)
	}
	if mysql := regexp.MustCompile(`^((?:([^:]*)(?::(.*))?@)?tcp\()([^:)]+)(?::(\d+))?(\)/.*)$`).FindStringSubmatch(connection); mysql != nil {
		address, err := join(mysql[4], cmp.Or(mysql[5], "3306"))
		return Target{Address: address, Password: mysql[3], Via: func(port int) string { return mysql[1] + local(port) + mysql[6] }}, err
	}
	if strings.Contains(connection, "=") {
		return parseKeywords(connection)
	}
	host, port, err := net.SplitHostPort(connection)
	if err != nil {
		return Target{}, errNoServer
	}
	address, err := join(host, port)
	return Target{Address: address, Via: local}, err
}

var errNoServer = errors.New("it does not name one TCP host and port, as postgres://localhost:5432/app or localhost:6379 does")

func local(port int) string { return net.JoinHostPort(Host, strconv.Itoa(port)) }

func join(host, port string) (string, error) {
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.ContainsAny(host, ",/") {
		return "", errNoServer
	}
	return net.JoinHostPort(host, port), nil
}

// parseURL cuts the text itself, so that all but the host reaches the service exactly as it was written.
func parseURL(scheme, rest string) (Target, error) {
	end := strings.IndexAny(rest+"/", "/?#;")
	start := strings.LastIndexByte(rest[:end], '@') + 1
	parsed, err := url.Parse("//" + rest[:end])
	if err != nil {
		return Target{}, errNoServer
	}
	target := Target{Via: func(port int) string { return scheme + "://" + rest[:start] + local(port) + rest[end:] }}
	target.Password, _ = parsed.User.Password()
	if _, query, hasQuery := strings.Cut(rest[end:], "?"); hasQuery {
		values, _ := url.ParseQuery(query) // it keeps the pairs that it can read
		target.Password = cmp.Or(target.Password, values.Get("password"))
	}
	target.Address, err = join(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPort(scheme)))
	return target, err
}

func defaultPort(scheme string) string {
	if strings.HasSuffix(scheme, "+srv") {
		return ""
	}
	protocol, _, _ := strings.Cut(strings.TrimPrefix(scheme, "jdbc:"), "+")
	return map[string]string{
		"amqp": "5672", "amqps": "5671", "http": "80", "https": "443", "mariadb": "3306", "mongodb": "27017", "mysql": "3306",
		"nats": "4222", "postgres": "5432", "postgresql": "5432", "redis": "6379", "rediss": "6379", "valkey": "6379",
	}[protocol]
}

func parseKeywords(connection string) (Target, error) {
	values, others := map[string]string{}, ""
	for _, pair := range regexp.MustCompile(`(\w+)\s*=\s*('(?:\\.|[^'])*'|\S*)`).FindAllStringSubmatch(connection, -1) {
		if values[pair[1]] = strings.Trim(pair[2], "'"); pair[1] != "host" && pair[1] != "port" {
			others += " " + pair[0]
		}
	}
	address, err := join(values["host"], cmp.Or(values["port"], "5432"))
	return Target{
		Address: address, Password: values["password"],
		Via: func(port int) string { return "host=" + Host + " port=" + strconv.Itoa(port) + others },
	}, err
}
