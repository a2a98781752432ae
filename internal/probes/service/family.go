// Package service is the family of script commands that judge any HTTP service from outside.
// It starts the user's command, sends it requests and signals, and cuts it off from its dependencies.
//
//	service start
//	request ok
//	check 'it is not cached' '.response | header("Cache-Control") == "no-store"'
//
// docs/services.md describes the setting and the commands.
package service

import (
	"context"
	_ "embed"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/service/relay"
	"github.com/rcf/rcf/internal/probes/service/server"
	"github.com/rcf/rcf/internal/probes/service/wire"
)

// Name is the key of the service in rcf/probes.json, and the name of its output's stream.
const Name = "service"

// probeTimeout is long because a probe may wait for a build, and for its turn to start a copy.
const probeTimeout = 5 * time.Minute

var (
	//go:embed schema.json
	schema string
	//go:embed service.jq
	definitions string
)

// Family returns the family.
func Family() *engine.Family {
	const startUsage = "[VARIABLE=VALUE...] [--unset VARIABLE] [--relay VARIABLE] [--port-taken]"
	start := engine.Command{Usage: startUsage, Most: engine.Any, Vet: vetStart, Run: engine.Do((*session).start)}
	request := engine.Command{Usage: "ROUTE|/PATH|- [EXPR]", Least: 1, Most: 2, Expressions: []int{1}, Vet: vetRequest, Run: engine.Do((*session).request)}
	commands := map[string]engine.Command{
		"service start": start,
		"service try":   start,
		"service stop":  {Run: engine.Do((*session).stop)},
		"request":       request,
		"send":          request,
		"signal":        {Usage: "NAME", Least: 1, Most: 1, Vet: vetSignal, Run: engine.Do((*session).signal)},
	}
	for _, mode := range []relay.Mode{relay.Cut, relay.Stalled, relay.Open} {
		commands["dependency "+string(mode)] = engine.Command{
			After: "service start",
			Run:   engine.Do(func(s *session, _ context.Context, _ engine.Step) error { return s.setRelay(mode) }),
		}
	}
	return &engine.Family{
		Name: Name, Schema: jsondoc.Raw(schema), Judges: "service", Noun: "service", Setup: "service",
		Timeout: probeTimeout, Commands: commands, Definitions: definitions, Begin: begin,
	}
}

// A scope is the configured service, which all probes of a run share.
type scope struct {
	config  Config
	service *server.Service
	// facts is the part of the state that is the same for every probe.
	facts engine.Object
	// refusal is set if the service turned a greeting away. That status then says nothing about any other request.
	refusal atomic.Pointer[refusal]
}

type refusal struct {
	target string
	status int
}

func begin(_ context.Context, run *engine.Run, setting jsondoc.Raw) (engine.Scope, error) {
	config, err := readConfig(setting, &run.Secrets)
	if err != nil {
		return nil, err
	}
	config.Command, config.Build = run.Portable(config.Command), run.Portable(config.Build)
	s := &scope{config: config, facts: config.facts(run.Root)}
	s.service = server.New(server.Spec{
		Command: config.Command, Build: config.Build, Dir: run.Root,
		Env:          slices.Concat(run.Command(run.Root, config.Command).Env, pairs(config.Env)),
		StartTimeout: time.Duration(config.StartTimeoutMs) * time.Millisecond, Single: config.SingleCopy, Greet: s.greet,
	})
	return s, nil
}

func (s *scope) Close() { s.service.Close() }

// greet asks for the route ok if that is a GET, and otherwise for /. Any answer will do.
func (s *scope) greet(ctx context.Context, address string) (isWarm bool, err error) {
	request := wire.Request{Method: http.MethodGet, Target: "/", Header: s.config.header(true), Timeout: time.Hour, MayStream: true}
	ok, named := s.config.route("ok")
	if named = named && ok.Method == http.MethodGet; named {
		request.Target = ok.Path
	}
	reply := request.Send(ctx, address)
	if reply.Status == http.StatusBadRequest && regexp.MustCompile(`HTTPS (server|port)|requires TLS`).Match(reply.Body) {
		return false, errors.New("it wants HTTPS")
	}
	if reply.Status == http.StatusBadRequest || reply.Status == http.StatusMisdirectedRequest {
		s.refusal.Store(&refusal{request.Target, reply.Status})
	}
	return !named || reply.Status != http.StatusServiceUnavailable, reply.Err
}
