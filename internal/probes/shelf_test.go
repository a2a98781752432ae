package probes_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rcf/rcf/blueprints"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/probetest"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

func TestMain(m *testing.M) { probetest.Main(m) }

// A brokenSubject has one fault, which the named check of the named probe must be the first to catch.
type brokenSubject struct{ name, probe, fault, check string }

func catchAll(t *testing.T, project probetest.Project, slug string, subjects []brokenSubject) {
	t.Helper()
	for _, subject := range subjects {
		t.Run(slug+" "+subject.name, func(t *testing.T) {
			t.Parallel()
			project.Catches(t, slug+"/"+subject.probe, subject.fault, subject.check)
		})
	}
}

const (
	oneAttemptTooMany = `call("start"; .jobs[].retryPolicy.maxAttempts += 1)`
	noDeadLetters     = `answer("deadLetters"; [])`
	onlyTrigger       = `answer("initialize"; .features = ["runLog", "trigger"]) | call("start"; .externalScheduler = true)`
)

func TestBrokenJobSystemsAreCaught(t *testing.T) {
	const cron, retry, secrecy = "fake-clock-cron", "retry-and-fail", "event-secrecy"
	const recovers = "a job that fails once and then succeeds ends as completed, on attempt 2"
	noHandler := `intercept("handle"; if .jobName == "refresh-cache" or (.input.ssn and .jobName != "sync-profile") then {outcome: "succeed"} else {outcome: "throw", message: "no"} end)`
	catchAll(t, probetest.Apply(t, "messaging-queue-sql", "jobs-background"), "jobs-background", []brokenSubject{
		{"fires early", cron, `call("setClock"; .now |= later(1))`, "nothing fires before the minute"},
		{"fires twice", cron, `call("setClock"; if .now > "2026-03-02T12:01:00.000Z" then .now |= later(60) end)`, "the job fires once"},
		{"never fires", cron, `call("start"; del(.jobs[].cron))`, "the job fires once"},
		{"ignores the expression", cron, `call("start"; .jobs[].cron = "* * * * *")`, "jobs whose slot has not come stay quiet"},
		{"fires 59 s late", cron, `call("setClock"; .now |= later(-59))`, "it fires as soon as the clock reaches the minute"},
		{"fires once and never again", cron, `call("start"; .jobs[0].cron = "1 12 * * *")`, "the next slot fires once too"},
		{"fires each slot of a jump", cron, `(select(.params.now == "2026-03-02T13:02:07.000Z") | {back: {id: "extra", method: "handle", params: {jobName: "refresh-cache"}}}), select(.id != "extra")`, "a jump of an hour fires once"},
		{"ignores its trigger", cron, onlyTrigger + ` | intercept("trigger"; null)`, "the job fires once"},
		{"runs a fire twice", cron, `reply("handle"; if earlier("handle") | length == 1 then {outcome: "throw"} end)`, "the handler runs once"},
		{"logs no completion", cron, `event(select(.event != "jobCompleted"))`, "the log follows that run to its end"},
		{"logs a fire and runs no handler", cron, noHandler, "the handler runs once"},

		{"gives each retry a new id", retry, `event(if .attempts > 1 then .jobId += "-\(.attempts)" end)`, "every attempt has the same jobId"},
		{"counts attempts from 0", retry, `event(if .attempts > 0 then .attempts -= 1 end)`, "attempts 1, 2 and 3 start, and no fourth"},
		{"makes one attempt too many", retry, oneAttemptTooMany, "attempts 1, 2 and 3 start, and no fourth"},
		{"never gives up", retry, `call("start"; .jobs[].retryPolicy += {maxAttempts: 100, backoff: "constant"})`, "attempts 1, 2 and 3 start, and no fourth"},
		{"never retries", retry, `call("start"; .jobs[].retryPolicy.maxAttempts = 1)`, "attempts 1, 2 and 3 start, and no fourth"},
		{"hides a fourth attempt", retry, oneAttemptTooMany + ` | event(select(.attempts < 4))`, "the handler really runs three times"},
		{"has no terminal code", retry, `event(del(.terminalErrorCode))`, "one terminal jobFailed has a code"},
		{"has a code on every failure", retry, `event(if .event == "jobFailed" then .terminalErrorCode = "handler_error" end)`, "one terminal jobFailed has a code"},
		{"has error text as the code", retry, `event((.terminalErrorCode | strings) = "the mail server is down")`, "the code is a fixed one, and not error text"},
		{"makes a code of the error text", retry, `event((.terminalErrorCode | strings) = "THE_MAIL_SERVER_IS_DOWN")`, "the code is a fixed one, and not error text"},
		{"logs a failure as completed too", retry, `event(., (select(.terminalErrorCode) | del(.terminalErrorCode) | .event = "jobCompleted"))`, "the job is not logged as completed"},
		{"logs no enqueue", retry, `event(select(.event != "jobScheduled"))`, "the job is logged as scheduled, once"},
		{"retries without the input", retry, `request("handle"; if IN(earlier("handle")[]) then .input = {} end)`, "a retry gets the same input"},
		{"logs no success after a retry", retry, `event(select(.event != "jobCompleted"))`, recovers},
		{"logs a recovery as attempt 1", retry, `event(if .event == "jobCompleted" then .attempts = 1 end)`, recovers},
		{"keeps no dead letter", retry, noDeadLetters, "the job is a dead letter"},
		{"logs retries and runs no handler", retry, noHandler, "the handler really runs three times"},

		{"logs an extra key", secrecy, `event(.host = "web-1")`, "records have no other keys"},
		{"logs the input on failure", secrecy, `event(if .event == "jobFailed" then .input = earlier("enqueue")[0].input end)`, "records have no other keys"},
		{"leaks through the code", secrecy, `event((.terminalErrorCode | strings) = "bad_ssn:123-45-6789")`, "records hold none of the input"},
		{"leaks the user through the code", secrecy, `event((.terminalErrorCode | strings) = "no_profile_1234")`, "records hold none of the input"},
		{"leaks through the id", secrecy, `event(.jobId += ":test@example.com")`, "records hold none of the input"},
		{"names the user in the id", secrecy, `event(.jobId += ":user-1234")`, "records hold none of the input"},
		{"leaves out a key", secrecy, `event(del(.duration))`, "records have every required key"},
		{"settles before its last record", secrecy, `event(select(.terminalErrorCode | not))`, "the last failure is logged before settle answers"},
		{"logs no real time", secrecy, `event(.timestamp = "banana")`, "each timestamp is an RFC 3339 time"},
		{"logs a negative duration", secrecy, `event(.duration = -5)`, "each duration is a number of milliseconds"},
		{"logs nothing", secrecy, `event(empty)`, "one job completes and the other fails"},
		{"logs secretly and runs no handler", secrecy, noHandler, "both handlers get the input"},
	})
}

func TestALateStartIsJudgedByTheProjectsTolerance(t *testing.T) {
	t.Parallel()
	project := probetest.Apply(t, "messaging-queue-sql", "jobs-background", "--answer", "fireToleranceMs=100")
	project.Catches(t, "jobs-background/fake-clock-cron", `(select(.method == "handle") | {sleepMs: 300}), .`, "it starts within fireToleranceMs")
}

func TestARunThatOutlastsItsTimeoutIsCaught(t *testing.T) {
	t.Parallel()
	project := probetest.Apply(t, "messaging-queue-sql", "jobs-background")
	project.Catches(t, "jobs-background/fake-clock-cron", `(select(.params.event == "jobCompleted") | {sleepMs: 11000}), .`, "it completes within its timeout")
}

func TestBrokenQueuesAreCaught(t *testing.T) {
	for _, slug := range blueprint.NewShelf(blueprints.Files).Providers("queue") {
		catchAll(t, probetest.Apply(t, slug), slug, []brokenSubject{
			{"drops empty values", "arrives-intact", `call("enqueue"; del(.input | .. | nulls))`, "each body arrives unchanged"},
			{"mangles text", "arrives-intact", `request("handle"; (.input.text | strings) |= gsub("[^\\x00-\\x7f]"; "?"))`, "each body arrives unchanged"},
			{"cuts long bodies", "arrives-intact", `call("enqueue"; (.input.text | strings) |= .[:16384])`, "a long body arrives whole"},
			{"loses an acknowledgement", "ack-is-final", `reply("handle"; if [$seen[] | select(.message.result.outcome == "succeed")] == [] then {outcome: "throw"} end)`, "no message is delivered after it is acknowledged"},
			{"dead-letters what succeeded", "ack-is-final", `answer("deadLetters"; earlier("handle")[:1])`, "none is a dead letter"},
			{"delivers once too often", "dead-letters", oneAttemptTooMany, "it is delivered twice, and no more"},
			{"always allows three attempts", "dead-letters", `call("start"; .jobs[].retryPolicy.maxAttempts = 3)`, "it is delivered twice, and no more"},
			{"keeps one dead letter a job", "dead-letters", `answer("deadLetters"; unique_by(.jobName))`, "it is a dead letter, with its body"},
			{"misnames dead letters", "dead-letters", `answer("deadLetters"; map(.jobName = "consume"))`, "it is a dead letter, with its body"},
			{"drains dead letters on reading", "dead-letters", `answer("deadLetters"; if earlier("deadLetters") | length > 1 then [] end)`, "reading the dead letters leaves them there"},
			{"never retries", "ack-is-final", `call("start"; .jobs[].retryPolicy.maxAttempts = 1)`, "before settle answers, three messages and one retry are delivered"},
			{"retries without the body", "ack-is-final", `request("handle"; if IN(earlier("handle")[]) then .input = {} end)`, "the retry has the same body"},
			{"drops what is exhausted", "dead-letters", noDeadLetters, "it is a dead letter, with its body"},
			{"keeps no body", "dead-letters", `answer("deadLetters"; map(.input = null))`, "it is a dead letter, with its body"},
		})
	}
}

func TestBrokenTriggersAreCaught(t *testing.T) {
	const slug, first = "platform-cloudflare-cron-triggers", "the first trigger runs its job once, and no other"
	catchAll(t, probetest.Apply(t, slug), slug, []brokenSubject{
		{"runs nothing", "worker-cron", `intercept("trigger"; null)`, first},
		{"runs every job", "worker-cron", `call("start"; .jobs[].cron = "*/5 * * * *")`, first},
		{"knows one schedule", "worker-cron", `call("start"; del(.jobs[1].cron))`, "the second trigger runs the other job"},
		{"has a default job", "worker-cron", `call("trigger"; if .cron == "10 13 * * *" then .cron = "*/5 * * * *" end)`, "a trigger that no job has runs nothing"},
	})
}

func TestCorrectSubjectsPass(t *testing.T) {
	slugs := []string{"messaging-queue-sql", "jobs-background", "platform-cloudflare-cron-triggers"}
	project := probetest.Apply(t, slugs...)
	for name, quirk := range map[string]string{
		"the reference":              "",
		"slow":                       `{sleepMs: 60}, .`,
		"1234 in ids, times":         `(select($from == "subject") | .. | objects | select(has("jobId")).jobId) |= "a1234-\(.)" | event(.duration = 1234 | .timestamp = "2026-03-02T12:00:20.123400Z")`,
		"no record of a retried try": `event(select(.event != "jobFailed" or .terminalErrorCode))`,
		"a trigger and no clock":     onlyTrigger,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project.Passes(t, quirk, slugs...)
		})
	}
}

func TestBrokenGatesAreCaught(t *testing.T) {
	project := probetest.Apply(t, "messaging-queue-sql")
	for name, broken := range map[string]struct{ probe, old, new, check string }{
		"no gate":          {"apply-time-refusal", `"requiresAppliedCapabilities"`, `"unused"`, "add exits 3"},
		"writes":           {"apply-time-refusal", `"requiresAppliedCapabilities"`, `"unused"`, "nothing is written"},
		"another tag":      {"apply-time-refusal", `"jobs-background-no-queue"`, `"no-queue"`, "the first line of stderr has the tag"},
		"no provider":      {"apply-time-refusal", `"queue"`, `"bus"`, "stderr names a provider"},
		"an unnamed flag":  {"apply-time-refusal", `"allow-no-queue-yet"`, `"allow-no-auth-yet"`, "stderr names the override"},
		"another flag":     {"apply-time-override", `"allow-no-queue-yet"`, `"allow-no-auth-yet"`, "add exits 0"},
		"the note of auth": {"apply-time-override", `"queue"`, `"auth"`, "the note is the one that tools look for"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			folder, _ := blueprint.NewShelf(blueprints.Files).Folder("jobs-background")
			definition := filepath.Join(dir, blueprint.DefinitionFile)
			testenv.Must(t, os.CopyFS(dir, folder))
			text, err := os.ReadFile(definition)
			testenv.Must(t, err)
			testenv.Must(t, os.WriteFile(definition, []byte(strings.ReplaceAll(string(text), broken.old, broken.new)), 0o666))

			report := project.Run(t, "", filepath.Join(dir, broken.probe))[0]
			if !slices.ContainsFunc(report.Extra.Failures, func(f result.Failure) bool { return f.Check == broken.check }) {
				t.Errorf("%q should fail, but the verdict is %s:\n%s", broken.check, report.Verdict, probetest.Failures(report))
			}
		})
	}
}

func TestTheShelfsProbesAreClean(t *testing.T) {
	shelf := blueprint.NewShelf(blueprints.Files)
	for _, definition := range shelf.Definitions() {
		folder, _ := shelf.Folder(definition.Slug)
		bp, err := blueprint.Load(definition.Slug, folder)
		testenv.Must(t, err)
		testenv.Must(t, probes.Lint(bp).Err())
	}
}
