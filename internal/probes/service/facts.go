package service

import (
	"cmp"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/probes/engine"
)

// shortestCredential is the length below which a credential could be in the output by chance.
const shortestCredential = 8

// facts returns what scripts may know of the setting.
func (c *Config) facts(root string) engine.Object {
	routes := map[string]Route{}
	for name := range c.Routes {
		routes[name], _ = c.route(name)
	}
	credentials, hasCredentials := engine.Object{}, false
	for name, value := range c.Headers {
		if secrets := credentialsIn(name, value); secrets != nil {
			credentials[http.CanonicalHeaderKey(name)] = list(slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestCredential }))
		}
		hasCredentials = hasCredentials || !isPlain(name)
	}
	facts := engine.Object{
		"routes": engine.AsValue(routes), "credentials": credentials, "hasCredentials": hasCredentials,
		"dependencies": c.dependencies("", ""), "envFileVariables": list(envFileVariables(root)), "nodeEnv": nil,
	}
	if nodeEnv := c.nodeEnv(); nodeEnv != "" {
		facts["nodeEnv"] = nodeEnv
	}
	return facts
}

// nodeEnv describes the variable that decides whether Express shows a stack. It is "" for a service that does not use Node.
func (c *Config) nodeEnv() string {
	line := strings.Join(c.Command, " ")
	usesNode := regexp.MustCompile(`(^|[\s/\\])(node|np[mx]|pnpm|yarn|tsx|ts-node|bun)(\s|$)|node_modules|\.[cm]?js\b`).MatchString(line)
	if !usesNode && c.Env["NODE_ENV"] == "" {
		return ""
	}
	value, _ := c.variable("NODE_ENV")
	if regexp.MustCompile(`(^|[\s/\\])(npm|pnpm|yarn|bun run|sh)\s|NODE_ENV|--env-file`).MatchString(line) {
		return cmp.Or(value, "not set") + ", unless the command sets it"
	}
	return cmp.Or(value, "not set")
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
	for _, file := range []string{".env", ".env.local", ".env.test", ".env.development"} {
		for _, variable := range engine.ReadEnvFile(filepath.Join(root, file)) {
			name, _, _ := strings.Cut(variable, "=")
			names = append(names, name)
		}
	}
	return names
}
