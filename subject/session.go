package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/jobs"
)

// features are all that docs/protocol.md and docs/protocol-recovery.md describe. One that the
// service has not switched on is declared too, so that its probe finds a broken rule.
var features = []string{
	"runLog", "clock", "trigger",
	"restart", "workers", "verboseLog", "runs", "reconcile", "cancel", "pause", "oneShot", "expiry", "idempotency", "transactions",
	"overlap", "atMostOnce", "permanentErrors", "catchUp", "alerts", "health", "spend", "workspaces",
}

// session is one process's part in a probe, from initialize to the end of stdin.
type session struct {
	name      string
	configure func(Probe) (jobs.Config, error)

	mu      sync.Mutex // guards the rest, and keeps the end from overtaking a start
	place   protocol.InitializeParams
	config  *jobs.Config
	runtime *runtime
	ended   bool
}

func (s *session) initialize(_ context.Context, params protocol.InitializeParams) (protocol.InitializeResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.place.Namespace != "":
		return protocol.InitializeResult{}, errors.New("initialize came twice")
	case params.Namespace == "" || params.ScratchDir == "":
		return protocol.InitializeResult{}, errors.New("initialize needs a namespace and a scratchDir")
	}
	s.place = params
	return protocol.InitializeResult{Protocol: protocol.Version, Name: s.name, Features: features}, nil
}

func (s *session) start(ctx context.Context, rcf peer, params protocol.StartParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.place.Namespace == "" || s.config != nil || s.ended {
		return errors.New("start comes once, after initialize")
	}
	probe := Probe{RunLog: &runLog{notify: rcf.notify}, Verbose: params.Verbose}
	for _, job := range params.Jobs {
		probe.Jobs = append(probe.Jobs, rcf.define(job))
	}
	if err := s.configureFor(probe); err != nil {
		return err
	}
	config, clock := *s.config, jobs.NewManualClock(params.Now)
	if err := checkJobs(config.Jobs, params.Jobs); err != nil {
		return err
	}
	config.Clock = clock
	config.ExternalCron = config.ExternalCron || params.ExternalScheduler
	config.Logger = slog.New(diagnostics{cmp.Or(config.Logger, slog.Default()).Handler(), rcf, params.Verbose})
	if config.Alerts != nil {
		config.Alerts = new(*config.Alerts)
		config.Alerts.Sink = rcf.sink(protocol.SinkDefault, params.DefaultSink)
	}
	client, err := jobs.Open(ctx, config)
	if err != nil && onPostgres(config) && !errors.Is(err, jobs.ErrInvalid) {
		return fmt.Errorf("create the scratch schema %s, which the database's role must be allowed to do: %w", config.Schema, err)
	}
	if err != nil {
		return err
	}
	s.runtime = &runtime{client: client, clock: clock, jobs: config.Jobs, working: !params.NoWorker}
	if params.NoWorker {
		return nil
	}
	return client.Start(ctx)
}

// configureFor asks for the service's configuration, and moves it out of reach of real jobs.
func (s *session) configureFor(probe Probe) error {
	s.config = &jobs.Config{}
	config, err := s.configure(probe)
	if err != nil {
		return err
	}
	// With the prefix, no namespace names the default schema.
	config.Schema = "probe_" + s.place.Namespace
	if !onPostgres(config) {
		config.Database = filepath.Join(s.place.ScratchDir, "jobs.db")
	}
	s.config = &config
	return nil
}

func onPostgres(config jobs.Config) bool {
	return strings.HasPrefix(config.Database, "postgres://") || strings.HasPrefix(config.Database, "postgresql://")
}

// checkJobs refuses a job of the service's own, whose real handler would run when rcf moves the clock.
func checkJobs(configured []jobs.Job, wanted []protocol.Job) error {
	var have, want []string
	for _, job := range configured {
		have = append(have, job.Name)
	}
	for _, job := range wanted {
		want = append(want, job.Name)
	}
	slices.Sort(have)
	slices.Sort(want)
	if !slices.Equal(have, want) {
		return fmt.Errorf("the configuration has the jobs %v, and the probe's are %v; give it Probe.Jobs in place of the service's own", have, want)
	}
	return nil
}

func (s *session) started() *runtime {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runtime
}

// end stops the worker and drops the schema. rcf deletes an SQLite file, with the scratch folder.
func (s *session) end(ctx context.Context) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	if s.place.Namespace == "" {
		return nil
	}
	if s.runtime != nil {
		err = s.runtime.client.Close()
	}
	if s.config == nil {
		// This process never started, but one that was killed may have left a schema.
		err = s.configureFor(Probe{RunLog: io.Discard})
	}
	if onPostgres(*s.config) {
		err = errors.Join(err, jobs.DropSchema(ctx, s.config.Database, s.config.Schema))
	}
	return err
}
