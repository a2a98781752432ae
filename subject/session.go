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
	"sync"
	"time"

	"github.com/rcf/rcf/internal/base/protocol"
	"github.com/rcf/rcf/jobs"
)

// features lists everything in docs/protocol.md and docs/protocol-recovery.md. A feature is declared
// even if the service has not turned it on, so that its probe fails instead of being unjudged.
var features = []string{
	"runLog", "clock", "trigger", "cronNames", "oneShot", "delay", "inputSchema", "definitionChecks", "ceilings", "shortTimeouts",
	"retryDelay", "restart", "workers", "verboseLog", "runs", "reconcile", "cancel", "pause", "expiry", "idempotency", "transactions",
	"overlap", "atMostOnce", "permanentErrors", "catchUp", "alerts", "health", "spend", "workspaces",
}

// session is the state of one process, from initialize until stdin closes.
type session struct {
	name      string
	configure func(Probe) (jobs.Config, error)

	mu      sync.Mutex // guards the fields below, and makes end wait for start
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
		return protocol.InitializeResult{}, errors.New("initialize was called twice")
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
		return errors.New("start must be called once, after initialize")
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
	if params.ShortTimeouts {
		config.Limits.MinTimeout = time.Millisecond
	}
	config.ExternalCron = config.ExternalCron || params.ExternalScheduler
	config.Logger = slog.New(diagnostics{cmp.Or(config.Logger, slog.Default()).Handler(), rcf, params.Verbose})
	if config.Alerts != nil {
		config.Alerts = new(*config.Alerts)
		config.Alerts.Sink = rcf.sink(protocol.SinkDefault, params.DefaultSink)
	}
	client, err := jobs.Open(ctx, config)
	if err != nil && jobs.IsPostgres(config.Database) && !errors.Is(err, jobs.ErrInvalid) {
		return fmt.Errorf("create the scratch schema %s (the database role needs permission to create schemas): %w", config.Schema, err)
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

// startResult tells rcf if the service has set no ceilings, so that their checks are unjudged.
func (s *session) startResult() protocol.StartResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	return protocol.StartResult{Ceilings: s.config.Limits.Provider != ""}
}

// configureFor gets the service's configuration and points it at scratch storage.
func (s *session) configureFor(probe Probe) error {
	s.config = &jobs.Config{}
	config, err := s.configure(probe)
	if err != nil {
		return err
	}
	// The prefix keeps a namespace from matching the default schema.
	config.Schema = "probe_" + s.place.Namespace
	if !jobs.IsPostgres(config.Database) {
		config.Database = filepath.Join(s.place.ScratchDir, "jobs.db")
	}
	s.config = &config
	return nil
}

// checkJobs refuses the service's own jobs, because their real handlers would run when rcf moves the clock.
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
		return fmt.Errorf("the configuration has the jobs %v, and the probe's are %v; use Probe.Jobs instead of the service's own jobs", have, want)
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
	if jobs.IsPostgres(s.config.Database) {
		err = errors.Join(err, jobs.DropSchema(ctx, s.config.Database, s.config.Schema))
	}
	return err
}
