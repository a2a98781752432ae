package service

import (
	"cmp"
	"maps"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/service/relay"
)

// shortestCredential is the length below which a credential could be in the output by chance.
const shortestCredential = 8

// facts returns what scripts may know of the setting.
func (c *Config) facts(root string) engine.Object {
	routes := map[string]Route{}
	for name := range c.Routes {
		routes[name], _ = c.route(name)
	}
	credentials := slices.DeleteFunc(c.credentials(), func(secret string) bool { return len(secret) < shortestCredential })
	facts := engine.Object{
		"routes": engine.AsValue(routes), "credentials": list(credentials), "hasCredentials": slices.ContainsFunc(slices.Collect(maps.Keys(c.Headers)), func(name string) bool { return !isPlain(name) }),
		"dependencies": c.dependencies("", ""), "envFileVariables": list(envFileVariables(root)), "nodeEnv": nil,
	}
	if nodeEnv := c.nodeEnv(); nodeEnv != "" {
		facts["nodeEnv"] = nodeEnv
	}
	return facts
}

// nodeEnv describes the variable that decides whether Express shows a stack. It is "" for a service that does not use Node.
func (c *Config) nodeEnv() string {
	usesNode := regexp.MustCompile(`(^|[\s/\\])(node|np[mx]|pnpm|yarn|tsx|ts-node|bun)(\s|$)|node_modules|\.[cm]?js\b`).MatchString(strings.Join(c.Command, " "))
	if value, _ := c.variable("NODE_ENV"); usesNode || c.Env["NODE_ENV"] != "" {
		return cmp.Or(value, "not set")
	}
	return ""
}

func list(texts []string) engine.Value {
	values := make([]engine.Value, len(texts))
	for i, text := range texts {
		values[i] = text
	}
	return values
}

// envFileVariables names the variables that the service may load from a file, whatever its environment.
func envFileVariables(root string) (names []string) {
	assignment := regexp.MustCompile(`(?m)^\s*(?:export\s+)?(\w+)\s*=`)
	for _, file := range []string{".env", ".env.local", ".env.test", ".env.development"} {
		text, _ := jsondoc.ReadPath(filepath.Join(root, file)) // most projects have none
		for _, match := range assignment.FindAllSubmatch(jsondoc.Text(text), -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}

// A telltale is a pattern for text that gives away a dependency.
type telltale struct {
	What    string `json:"what"`
	Pattern string `json:"pattern"`
}

// dependencies lists the named dependencies. The service knows the relayed one by the relay's address.
func (c *Config) dependencies(relayed, relayAddress string) engine.Value {
	all := []engine.Value{}
	for _, name := range c.Dependencies {
		connection, _ := c.variable(name)
		found := []telltale{}
		if target, err := relay.Parse(connection); err == nil {
			found = slices.Concat(passwordTelltales(connection, target.Password), addressTelltales(target.Address))
		}
		if name == relayed {
			found = append(found, addressTelltales(relayAddress)...)
		}
		all = append(all, engine.Object{"name": name, "telltales": engine.AsValue(found)})
	}
	return all
}

func addressTelltales(address string) []telltale {
	host, port, _ := net.SplitHostPort(address)
	// A host such as "redis" is also what a health response calls the dependency.
	pattern := `(@|//|ENOTFOUND |host"?[=:] ?"?)` + regexp.QuoteMeta(host) + `\b`
	if strings.Contains(host, ".") {
		pattern = `(^|[^\w.-])` + regexp.QuoteMeta(host) + `($|[^\w-])`
	}
	return []telltale{{"address", pattern + `|` + regexp.QuoteMeta(address) + `\b|(?i:port)\W{1,3}` + port + `\b`}}
}

func passwordTelltales(connection, password string) []telltale {
	if password == "" {
		return nil
	}
	quoted := regexp.QuoteMeta(password)
	// The same goes for a test password such as "postgres".
	isOrdinary := len(password) < 6 || strings.Count(connection, password) > 1 ||
		slices.Contains([]string{"postgres", "database", "mariadb", "rabbitmq", "password", "status"}, password)
	if isOrdinary {
		return []telltale{{"password", `:` + quoted + `@|(?i:pass\w*)\W{1,4}` + quoted + `\b`}}
	}
	return []telltale{{"password", quoted}}
}
