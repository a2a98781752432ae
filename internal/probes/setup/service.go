package setup

import (
	"encoding/json"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/service"
)

// ServiceOptions are what the user said about the service. Without a command, the project's files are asked.
type ServiceOptions struct {
	Command, Build string
	// Routes are paths by name.
	Routes map[string]string
	// Force replaces the command of a service that is already set.
	Force bool
}

// A ServicePlan is what probe init service will write.
type ServicePlan struct {
	Plan
	Service service.Config
	// Source is the file that the command was proposed from, if any.
	Source string
}

// A ServiceSetError means that probes.json already has a service with another command.
type ServiceSetError struct{ Command []string }

func (e *ServiceSetError) Error() string {
	return probes.ConfigPath + " already has the service " + shellquote.Join(e.Command...)
}

// Service plans the service's setting in probes.json, and keeps the rest of that file.
func Service(files fs.FS, options ServiceOptions) (*ServicePlan, error) {
	plan := &ServicePlan{}
	return plan, plan.editSetting(files, service.Name, func(setting *jsondoc.Object) error {
		_ = json.Unmarshal(setting.Get("command"), &plan.Service.Command) // it is valid, or absent
		wanted, err := plan.choose(files, options)
		if err != nil {
			return err
		}
		if plan.Service.Command != nil && !slices.Equal(plan.Service.Command, wanted.command) && !options.Force {
			return &ServiceSetError{plan.Service.Command}
		}
		if wanted.build != nil {
			setting.Set("build", wanted.build)
		}
		setting.Set("command", wanted.command)
		setEach(setting, "env", wanted.env, func(_ jsondoc.Raw, value string) jsondoc.Raw { return jsondoc.Compact(value) })
		setEach(setting, "routes", options.Routes, withPath)
		plan.Service = service.Config{}
		return json.Unmarshal(jsondoc.Compact(*setting), &plan.Service)
	})
}

// choose takes the user's command, or else the one that is set, or else a proposal.
func (plan *ServicePlan) choose(files fs.FS, options ServiceOptions) (wanted launch, err error) {
	switch {
	case options.Command != "":
		wanted, err = parseLaunch(options.Command)
	case plan.Service.Command != nil && !options.Force:
		wanted.command = plan.Service.Command
	default:
		wanted, plan.Source, err = proposeLaunch(files)
	}
	if err == nil && options.Build != "" {
		wanted.build, err = shellWords(options.Build)
	}
	return wanted, err
}

// setEach sets members of the object under a key, and keeps its others.
func setEach(setting *jsondoc.Object, key string, values map[string]string, merge func(old jsondoc.Raw, value string) jsondoc.Raw) {
	members, _ := jsondoc.AsObject(setting.Get(key))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		members.Set(name, merge(members.Get(name), values[name]))
	}
	if len(members) > 0 {
		setting.Set(key, members)
	}
}

// withPath keeps the method and body of a route that has them.
func withPath(old jsondoc.Raw, path string) jsondoc.Raw {
	route, isObject := jsondoc.AsObject(old)
	if !isObject {
		return jsondoc.Compact(path)
	}
	route.Set("path", path)
	return jsondoc.Compact(route)
}

// A launch is how a service is built and started.
type launch struct {
	build, command []string
	env            map[string]string
}

// parseLaunch reads a command line. The settings that it starts with become variables.
func parseLaunch(line string) (parsed launch, err error) {
	if parsed.command, err = shellWords(line); err != nil {
		return parsed, err
	}
	parsed.env = map[string]string{}
	for len(parsed.command) > 1 {
		name, value, isSetting := strings.Cut(parsed.command[0], "=")
		switch isSetting = isSetting && regexp.MustCompile(`^\w+$`).MatchString(name); {
		case isSetting && name != "PORT":
			parsed.env[name] = value
		case !isSetting && name != "exec":
			return parsed, nil
		}
		parsed.command = parsed.command[1:]
	}
	return parsed, nil
}

// shellWords splits a command line, or hands it to a shell if it needs one. $PORT does not.
func shellWords(line string) ([]string, error) {
	words, err := shellquote.Split(line)
	if err != nil || len(words) == 0 {
		return nil, diag.Inputf("%q is not a command; check its quotes", line)
	}
	plain := regexp.MustCompile(`'[^']*'|\$PORT\b|\$\{PORT(:?-[^}]*)?\}`).ReplaceAllString(line, "")
	unquoted := regexp.MustCompile(`"[^"]*"`).ReplaceAllString(plain, "")
	if strings.ContainsAny(plain, "$`") || strings.ContainsAny(unquoted, "|&;<>*\n") {
		return []string{"sh", "-c", strings.TrimSpace(line)}, nil
	}
	return words, nil
}

// PortFlag returns what to add to the command of a server that ignores the variable PORT, or "".
func PortFlag(command []string) string {
	line := strings.Join(command, " ")
	if strings.Contains(line, "PORT") {
		return ""
	}
	for _, server := range [][2]string{
		{`uvicorn|daphne|granian|flask\b.* run|fastapi (run|dev)`, "--port $PORT"},
		{`hypercorn`, "--bind 127.0.0.1:$PORT"},
		{`runserver`, "127.0.0.1:$PORT"},
	} {
		if regexp.MustCompile(`(^|[\s/])(` + server[0] + `)(\s|$)`).MatchString(line) {
			return server[1]
		}
	}
	return ""
}
