package blueprints_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

const triggerBlueprint = "platform-cloudflare-cron-triggers"

var (
	queueBlueprints    = []string{"messaging-queue-sql", "messaging-queue-external", "messaging-queue-cloudflare"}
	recoveryBlueprints = []string{"jobs-catch-up", "jobs-failure-alerts", "jobs-run-safety", "jobs-recovery"}
)

// apply makes a project with every jobs blueprint, on the SQL queue.
func apply(t *testing.T, answers ...string) probetest.Project {
	t.Helper()
	args := slices.Concat([]string{"messaging-queue-sql", triggerBlueprint, "jobs-background"}, recoveryBlueprints)
	for _, answer := range answers {
		args = append(args, "--answer", answer)
	}
	return probetest.Apply(t, args...)
}

func TestProbesAreClean(t *testing.T) {
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) { testenv.Must(t, probes.Lint(bp).Err()) })
}

// unjudged returns the criteria that have an unjudged check, and fails the test unless every probe passes.
func unjudged(t *testing.T, reports []*result.Report) string {
	t.Helper()
	var criteria []string
	for _, report := range reports {
		if report.Verdict != result.Pass {
			t.Errorf("%s does not pass:\n%s", report.ID(), probetest.Failures(report))
		}
		for _, check := range report.Results {
			if check.Verdict == result.Unjudged && check.Reason != "the project has no worker" {
				criteria = append(criteria, check.Anchor)
			}
		}
	}
	slices.Sort(criteria)
	return strings.Join(slices.Compact(criteria), " ")
}

func TestCorrectSubjectsPass(t *testing.T) {
	if testing.Short() {
		t.Skip("it only runs other programs")
	}
	t.Parallel()
	const optional = "AC-30102-2 AC-30102-3 AC-30102-4 AC-30103-1 "
	project := apply(t)
	background := []string{"--parallel=3", "jobs-background/retry-and-fail", "jobs-background/fake-clock-cron", "jobs-background/event-secrecy"}
	type subject struct {
		name, quirk string
		args        []string
		unjudged    string
	}
	subjects := []subject{
		{"a Go service with no ceilings", "", []string{"--parallel=3", serviceWith(t, "none")}, "AC-30102-4 AC-51101-2"},
		{"a slow worker", longTimeouts + ` | (select(.method == "handle") | {sleepMs: 100}), .`, background[:3], ""},
		{"a queue that counts in seconds, on a machine that pauses", `call("start"; .jobs[].retryPolicy.baseDelayMs |= ([. - . % 1000, 1] | max))
			| def isLinear: .method == "handle" and .params.jobName == "linear-1000";
			(select(isLinear and ([$seen[].message | select(isLinear)] | length == 9)) | {sleepMs: 900}), .`, background[:2], ""},
		{"jitter", `withoutFeatures("retryDelay")
			| call("start"; .jobs |= map(., (select(.name | test("-\\d+$")) | (.name += "-early" | .retryPolicy.baseDelayMs |= (. * 0.6 | floor)))))
			| call("enqueue"; if .input.n == 0 then .jobName += "-early" end)
			| request("handle"; .jobName |= rtrimstr("-early"))`, background[:2], "AC-30104-6"},
		{"1234 in ids and times, and no record of a retried attempt", `
			(select($from == "subject") | .. | objects | select(has("jobId")).jobId) |= "a1234-\(.)" | call("retryDelay"; .jobId |= ltrimstr("a1234-"))
			| event(.timestamp |= .[:20] + "123400Z" | select(.event != "jobFailed" or .terminalErrorCode))`, background, ""},
		{"only a run log and a clock", `onlyFeatures("runLog", "clock")`, background, optional + "AC-30103-3 AC-30104-6 AC-30108-4"},
		{"a trigger and no clock", onlyTrigger, append([]string{triggerBlueprint}, background...),
			optional + "AC-30103-2 AC-30103-3 AC-30104-6 AC-30108-2 AC-30108-3 AC-30108-4"},
	}
	runAll(t, 4, subjects, func(s subject) string { return s.name }, func(t *testing.T, s subject) {
		if got := unjudged(t, project.Run(t, s.quirk, s.args...)); got != s.unjudged {
			t.Errorf("the unjudged criteria are %q, want %q", got, s.unjudged)
		}
	})
}

func TestReferencePassesUnderOtherAnswers(t *testing.T) {
	if testing.Short() {
		t.Skip("it only runs other programs")
	}
	t.Parallel()
	cases := map[string][]string{
		"the least answers": {
			"scheduler-mode=external", "failure-threshold=1", "alert-retry-minutes=[1]", "alert-repeat-minutes=[1]", "daily-spend-ceiling=1",
			"ambiguous-after-minutes=1", "retention-months=1", "dispatcher-silence-minutes=1", "reconcile-silence-days=1",
		},
	}
	if *thorough {
		cases["large answers"] = []string{
			"failure-threshold=7", "alert-retry-minutes=[525600,2,7]", "alert-repeat-minutes=[9,525600,3,1,4]", "daily-spend-ceiling=9007199254740991",
			"ambiguous-after-minutes=525600", "retention-months=1200", "dispatcher-silence-minutes=525600", "reconcile-silence-days=365",
		}
	}
	for name, answers := range cases {
		t.Run(name, func(t *testing.T) {
			apply(t, answers...).Passes(t, "", "--parallel=3", "jobs-failure-alerts", "jobs-run-safety", "jobs-recovery")
		})
	}
}

func TestReferencePassesOnPostgres(t *testing.T) {
	if testing.Short() {
		t.Skip("it only runs other programs")
	}
	t.Parallel()
	project := apply(t)
	project.Env = []string{"RCF_QUEUE_URL=" + testenv.Postgres(t)}
	reports := project.Run(t, "", "--parallel=3")
	if got := unjudged(t, reports); got != "" {
		t.Errorf("%s are unjudged", got)
	}
	if !slices.ContainsFunc(reports, func(r *result.Report) bool { return strings.Contains(r.Subject.Name, "PostgreSQL") }) {
		t.Error("no probe ran on PostgreSQL")
	}
}
