package config_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rcf/rcf/blueprints"
	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// applied returns a project that has the shelf's blueprints, and the ids of their parameters.
func applied(t *testing.T, answers map[string]string, slugs string) (*project.Project, []string) {
	t.Helper()
	root, shelf, files := t.TempDir(), blueprint.NewShelf(blueprints.Files), fstest.MapFS{}
	var request apply.Request
	var parameters []string
	for slug := range strings.FieldsSeq(slugs) {
		folder, _ := shelf.Folder(slug)
		loaded, err := blueprint.Load(slug, folder)
		testenv.Must(t, err)
		request.Sources = append(request.Sources, apply.Source{Blueprint: loaded, Origin: project.Origin{Kind: project.FromPath, Location: slug}})
		for _, elicit := range loaded.Elicits {
			parameters = append(parameters, elicit.ID)
		}
	}
	for name, text := range answers {
		request.Answers = append(request.Answers, apply.Given{Name: name, Text: text})
	}
	draft, err := apply.BeginNew(root, files, shelf, "shop", time.Now())
	testenv.Must(t, err)
	testenv.Must(t, draft.Add(request))
	plan, err := draft.Plan()
	testenv.Must(t, err)
	for _, change := range plan.Changes {
		files[change.Path] = &fstest.MapFile{Data: change.After}
	}
	p, err := project.Read(root, files, shelf)
	testenv.Must(t, err)
	return p, parameters
}

func read(t *testing.T, p *project.Project) (*config.Config, jobs.Config) {
	t.Helper()
	cfg, err := config.Read(p)
	testenv.Must(t, err)
	library, err := cfg.Library(func(string) string { return "" })
	testenv.Must(t, err)
	return cfg, library
}

func TestEveryParameterTakesEffect(t *testing.T) {
	answers := map[string]string{
		"jobs-dir": `src\tasks`, "default-retry-policy": `{"maxAttempts": 7, "backoff": "linear"}`, "default-timeout-ms": "2500",
		"scheduler-mode": "external", "operator-surface": "none", "fire-tolerance-ms": "1500",
		"failure-threshold": "9", "alert-retry-minutes": "[1, 2]", "alert-repeat-minutes": "[3]", "daily-spend-ceiling": "9007199254740991",
		"ambiguous-after-minutes": "4", "retention-months": "5", "dispatcher-silence-minutes": "6", "reconcile-silence-days": "7",
	}
	p, parameters := applied(t, answers, "messaging-queue-sql jobs-background jobs-catch-up jobs-failure-alerts jobs-run-safety jobs-recovery")
	if diff := cmp.Diff(slices.Sorted(slices.Values(parameters)), slices.Sorted(maps.Keys(answers))); diff != "" {
		t.Errorf("the shelf asks other parameters: %s", diff)
	}
	cfg, library := read(t, p)
	if diff := cmp.Diff(jobs.Config{
		Database: filepath.Join(p.Root, ".rcf", "jobs.db"),
		Retry:    jobs.RetryPolicy{MaxAttempts: 7, Backoff: jobs.Linear}, Timeout: 2500 * time.Millisecond,
		Limits:       jobs.Limits{Provider: "messaging-queue-sql", MaxAttempts: 1000, Timeout: 24 * time.Hour, InputBytes: 1_000_000},
		ExternalCron: true, CatchUp: true,
		Alerts:   &jobs.Alerts{Threshold: 9, RetryAfter: []time.Duration{time.Minute, 2 * time.Minute}, RepeatAfter: []time.Duration{3 * time.Minute}},
		Safety:   &jobs.Safety{DailySpendCeiling: 1<<53 - 1},
		Recovery: &jobs.Recovery{AmbiguousAfter: 4 * time.Minute, RetentionMonths: 5, DispatcherSilence: 6 * time.Minute, ReconcileSilence: 7 * 24 * time.Hour},
	}, library); diff != "" {
		t.Error(diff)
	}
	if cfg.JobsPath() != filepath.Join(p.Root, "src", "tasks") || cfg.Surface != config.NoSurface || cfg.FireTolerance() != 1500*time.Millisecond {
		t.Errorf("got %+v, with jobs in %s", cfg, cfg.JobsPath())
	}
}

// rcf-lite's jobs-background records no answers.
func TestWithoutAnswersOrRecoveryBlueprints(t *testing.T) {
	p, _ := applied(t, nil, "messaging-queue-cloudflare jobs-background")
	for _, applied := range p.Applied {
		applied.Sidecar.Answers, applied.Definition.Elicits = nil, nil
	}
	_, library := read(t, p)
	if diff := cmp.Diff(jobs.Config{
		Database: library.Database, Retry: jobs.RetryPolicy{MaxAttempts: 3, Backoff: jobs.Exponential}, Timeout: time.Minute,
		Limits: jobs.Limits{Provider: "messaging-queue-cloudflare", MaxAttempts: 100, Timeout: 15 * time.Minute, InputBytes: 127_900, Delay: 24 * time.Hour},
	}, library); diff != "" {
		t.Error(diff)
	}
}
