package service_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/probes/service"
	"github.com/rcf/rcf/internal/testenv"
)

const (
	logging    = "observability-logging"
	errorRules = "application-error-handling"
	essentials = "observability-essentials"
	rest       = "application-api-rest"
	lifecycle  = "service-lifecycle"
	token      = "t0ken-for-the-tests"
)

var shelf = []string{logging, errorRules, essentials, rest, lifecycle}

func TestMain(m *testing.M) { probetest.Main(m) }

// skipIfShort skips a test that only runs other programs, where the race detector sees nothing.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs rcf as a child process")
	}
}

// orders is the program in testdata/orders, once it is built.
var orders struct {
	sync.Mutex
	binary string
}

// buildOrders puts it beside rcf, in the folder that probetest removes.
func buildOrders(t *testing.T) string {
	t.Helper()
	orders.Lock()
	defer orders.Unlock()
	if orders.binary == "" {
		binary := filepath.Join(filepath.Dir(probetest.Apply(t, logging).Command().Path), "orders.exe")
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./testdata/orders").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		orders.binary = binary
	}
	return orders.binary
}

func routes() map[string]service.Route {
	return map[string]service.Route{
		"ok": {Path: "/v1/ping"}, "fails": {Path: "/v1/boom"}, "slow": {Path: "/v1/report"}, "lists": {Path: "/v1/orders"},
		"creates": {Path: "/v1/orders", Body: []byte(`{"sku": "a"}`)},
	}
}

// A variant is the service in testdata/orders with some quirks, and what the probes should make of it.
type variant struct {
	quirks string
	// probe is what to run, as SLUG or SLUG/PROBE.
	probe string
	// answers are ID=VALUE pairs, and adjust changes the setting.
	answers []string
	adjust  func(*service.Config)
	// fails and unjudged are all the checks with that verdict, each as CHECK or CHECK [TARGET], or CHECK [*] for any targets.
	fails, unjudged []string
	// says is text that those results must have, with a line for each piece.
	says string
}

// project applies a variant's blueprint, with limits that a busy machine meets. A variant that waits one out shortens it.
func (v variant) project(t *testing.T, binary string) probetest.Project {
	t.Helper()
	slugs := shelf
	if slug, _, _ := strings.Cut(v.probe, "/"); slug != "" {
		slugs = []string{slug}
	}
	usual := map[string][]string{
		logging: {"identity-fields=service,version"}, errorRules: {"max-body-bytes=1000"}, essentials: {"readiness-within-ms=20000"},
		rest: {"idempotency-header=Idempotency-Key"}, lifecycle: {"required-variables=API_TOKEN", "stop-within-ms=20000"},
	}
	answers := map[string]string{}
	for _, slug := range slugs {
		for _, answer := range slices.Concat(usual[slug], v.answers) {
			id, value, _ := strings.Cut(answer, "=")
			answers[id] = value
		}
	}
	args := slices.Clone(slugs)
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		args = append(args, "--answer", id+"="+answers[id])
	}
	config := service.Config{
		Command: []string{binary}, Routes: routes(), Dependencies: []string{"DATABASE_URL"},
		Env:     map[string]string{"QUIRKS": v.quirks, "API_TOKEN": token, "DATABASE_URL": "postgres://postgres:postgres@" + testenv.EchoServer(t) + "/shop"},
		Headers: map[string]string{"Authorization": "Bearer ${API_TOKEN}"},
	}
	if v.adjust != nil {
		v.adjust(&config)
	}
	return withService(t, probetest.Apply(t, args...), config)
}

func withService(t *testing.T, p probetest.Project, config service.Config) probetest.Project {
	t.Helper()
	var setting jsondoc.Object
	setting.Set("formatVersion", 1)
	setting.Set(service.Name, config)
	testenv.Must(t, os.WriteFile(filepath.Join(p.Dir, "rcf", "probes.json"), jsondoc.Format(setting), 0o666))
	return p
}

// A run is the outcome of rcf probe run --json.
type run struct {
	OK      bool             `json:"ok"`
	Reports []*result.Report `json:"reports"`
	text    string
}

func runProbes(t *testing.T, p probetest.Project, args ...string) run {
	t.Helper()
	return runProbesWhile(t, p, func(*os.Process) {}, args...)
}

func runProbesWhile(t *testing.T, p probetest.Project, meanwhile func(rcf *os.Process), args ...string) run {
	t.Helper()
	cmd := p.Command(slices.Concat([]string{"probe", "run", "--json"}, slices.DeleteFunc(args, func(arg string) bool { return arg == "" }))...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	testenv.Must(t, cmd.Start())
	meanwhile(cmd.Process)
	exit := cmd.Wait()
	r := run{text: stdout.String()}
	if err := json.Unmarshal([]byte(r.text), &r); err != nil || len(r.Reports) == 0 || r.OK != (exit == nil) {
		t.Fatalf("probe run: %v, %v\n%s%s", exit, err, r.text, &stderr)
	}
	return r
}

// checks lists the results with a verdict, and explains them.
func (r run) checks(verdict result.Verdict) (names []string, explained string) {
	for _, report := range r.Reports {
		for _, found := range report.Results {
			if found.Verdict != verdict {
				continue
			}
			name := found.Name()
			if found.Target != "" {
				name += " [" + found.Target + "]"
			}
			names = append(names, name)
			explained += fmt.Sprintf("%s %s: %s\n\t%s %s\n", verdict, report.ID(), found.Detail, found.Reason, found.Fix)
		}
	}
	return names, explained
}

func matches(wanted, name string) bool {
	prefix, anyTarget := strings.CutSuffix(wanted, "*]")
	return wanted == name || anyTarget && strings.HasPrefix(name, prefix)
}

func compareChecks(t *testing.T, verdict result.Verdict, wanted, got []string) {
	t.Helper()
	for _, name := range got {
		if !slices.ContainsFunc(wanted, func(w string) bool { return matches(w, name) }) {
			t.Errorf("%q should not be %s", name, verdict)
		}
	}
	for _, w := range wanted {
		if !slices.ContainsFunc(got, func(name string) bool { return matches(w, name) }) {
			t.Errorf("%q should be %s", w, verdict)
		}
	}
}

// expect checks which checks fail and, if none does or some are given, which are unjudged.
func (r run) expect(t *testing.T, fails, unjudged []string, says string) {
	t.Helper()
	failed, why := r.checks(result.Fail)
	open, whyOpen := r.checks(result.Unjudged)
	if compareChecks(t, result.Fail, fails, failed); fails == nil || unjudged != nil {
		compareChecks(t, result.Unjudged, unjudged, open)
	}
	for piece := range strings.SplitSeq(says, "\n") {
		if !strings.Contains(why+whyOpen, piece) {
			t.Errorf("no result says %q", piece)
		}
	}
	if strings.Contains(r.text, `"seen":"an error: `) || strings.Contains(r.text, `"cause":"script"`) {
		t.Error("a script tripped over what the service did")
	}
	for _, report := range r.Reports {
		for _, found := range report.Results {
			if found.Verdict == result.Fail && found.Fix == "" {
				t.Errorf("%q does not say what to change", found.Name())
			}
		}
	}
	if strings.Contains(r.text, token) {
		t.Error("the report shows the token")
	}
	if t.Failed() || testing.Verbose() {
		t.Log("\n" + cmp.Or(why+whyOpen, "all checks passed"))
	}
}

// tryAll runs more variants at once than there are cores, since they mostly wait.
func tryAll(t *testing.T, variants []variant) {
	t.Helper()
	skipIfShort(t)
	binary := buildOrders(t)
	var running sync.WaitGroup
	slots := make(chan struct{}, 12)
	for _, v := range variants {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(cmp.Or(v.quirks, "sound")+" "+filepath.Base(cmp.Or(v.probe, "all")), func(t *testing.T) {
				runProbes(t, v.project(t, binary), v.probe).expect(t, v.fails, v.unjudged, v.says)
			})
		})
	}
	running.Wait()
}
