package service

import (
	"errors"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/service/relay"
	"github.com/rcf/rcf/internal/probes/service/server"
)

// connection returns where a dependency is. For a variable such as DB_HOST, it adds the port from DB_PORT, and names that variable.
func (c *Config) connection(variable string) (connection, portVariable string) {
	connection, _ = c.variable(variable)
	prefix, isHost := strings.CutSuffix(variable, "HOST")
	if port, _ := c.variable(prefix + "PORT"); isHost && prefix != "" && port != "" && connection != "" && !strings.Contains(connection, ":") {
		return net.JoinHostPort(connection, port), prefix + "PORT"
	}
	return connection, ""
}

// openRelay returns a relay to a dependency, and the settings that point the service at it.
func (s *session) openRelay(variable string) (opened *relay.Relay, settings []string, err error) {
	connection, portVariable := s.config.connection(variable)
	if connection == "" {
		return nil, nil, &engine.Skip{Reason: "the variable is not set", Fix: `start that dependency, and set the variable where rcf runs or in the service's "env"`}
	}
	target, err := relay.Parse(connection)
	if err != nil {
		return nil, nil, &engine.Skip{Reason: "the dependency cannot be relayed: " + err.Error()}
	}
	s.trial.Run.Secrets.Add(target.Password)
	port, err := server.FreePort()
	if err == nil {
		opened, err = relay.Listen(net.JoinHostPort(relay.Host, strconv.Itoa(port)), target.Address)
	}
	if err != nil {
		return nil, nil, &engine.Skip{Reason: "the relay could not listen: " + err.Error()}
	}
	if portVariable != "" {
		return opened, []string{variable + "=" + relay.Host, portVariable + "=" + strconv.Itoa(port)}, nil
	}
	return opened, []string{variable + "=" + target.Via(port)}, nil
}

func (s *session) setRelay(mode relay.Mode) error {
	p := s.current
	if p == nil || p.relay == nil {
		return errors.New("no dependency is relayed; write service start --relay VARIABLE")
	}
	s.trial.Record(time.Now(), dependencyEntry, string(mode), "", p.relayed)
	if err := p.relay.Set(mode); err != nil {
		return &engine.Skip{Reason: "the relay could not listen again: " + err.Error()}
	}
	return nil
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
		connection, _ := c.connection(name)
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
