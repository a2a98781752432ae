package subject_test

// A fault breaks one rule, and check is the first of the probe's checks that must fail.
// program is a jq program for probetest's proxy or, if it is empty, name is one of the mistakes.
type fault struct{ name, program, check string }

// faultDefinitions are jq functions for the faults below, in addition to the proxy's.
const faultDefinitions = `
# Makes further calls to the runtime before rcf gets the answer to one of its own.
# Each carries, as its id, all that is left to do.
def afterwards($name; calls):
  def next($answer; $rest):
    if $rest == [] then $answer else {back: ({jsonrpc: "2.0", id: ({$answer, rest: $rest[1:]} | tojson)} + $rest[0])} end;
  if $from == "rcf" or has("method") then .
  elif .id | type == "string" then .id | fromjson | next(.answer; .rest)
  elif $method == $name then next(.; [calls]) end;
def started: earlier("start")[0];
def run: {method: "enqueue", params: {jobName: .name, input: {}}};
def ignoring($name): intercept($name; null);
def storeOfItsOwn: call("initialize"; .scratchDir += "/\(now)");
`

// faults holds, for each probe, the broken subjects that it must catch under the default answers.
var faults = map[string][]fault{
	"jobs-catch-up/first-seen-stamp": {
		{"never stamps", `answer("schedule"; {})`, "firstSeenAt is set at registration"},
		{"stamps at each start", `storeOfItsOwn`, "a restart does not change firstSeenAt"},
		{"saves the stamp as the last run", `answer("schedule"; .lastRunAt = .firstSeenAt)`, "firstSeenAt is not stored as the last run"},
		{"saves the stamp in history", `answer("runs"; [{jobId: "0", jobName: "nightly-report", state: "completed"}])`, "the job has no run"},
	},
	"jobs-catch-up/missed-by-own-slots": {
		{"catch-up is off", "", "a job that never ran fires if its slot passed after it was first seen"},
		{"fires a job that never ran", `afterwards("start"; started.jobs[] | select(.name == "new-annual") | run)`, "a new annual job and a new daily job do not fire"},
		{"takes a weekday job for daily", `call("start"; .jobs[].cron |= sub("MON-FRI"; "*"))`, "nothing fires on Saturday"},
	},
	"jobs-catch-up/missed-fires-once": {
		{"fires for each slot", `afterwards("start"; started | select(.now == "2026-03-05T12:00:00.000Z").jobs[0] | run, run, run)`, "each missed job fires once"},
		{"fires in the order of definition", `call("start"; .jobs |= map(if .name == "at-six" then .cron = "0 3 * * *" end))`, "the most overdue job is enqueued first"},
		{"lets no job opt out", `call("start"; del(.jobs[].skipCatchUp))`, "a job that opts out is not caught up"},
		{"does not record the catch-up", `afterwards("start"; started | select(.now == "2026-03-05T12:30:00.000Z").jobs[] | run)`, "another restart fires nothing"},
	},
	"jobs-catch-up/unknown-stays-quiet": {
		{"takes no stamp for 1970", `afterwards("start"; started.jobs[] | select(.name == "unstamped") | run)`, "a job with no firstSeenAt does not fire, even in an old store"},
		{"gives a job a default schedule", `call("start"; .jobs[].cron //= "0 0 * * *")`, "a job with no next slot does not fire"},
	},
	"jobs-catch-up/one-shot-after-downtime": {
		{"keeps timers in memory", `storeOfItsOwn`, "the one that came due fires once"},
		{"fires all one-shots at start", `call("enqueue"; .runAt = "2026-03-03T12:00:00.000Z")`, "the one in the future waits"},
	},

	"jobs-failure-alerts/alert-at-threshold": {
		{"alerts are off", "", "one alert is sent immediately at the threshold"},
		{"the threshold is 4", "", "one alert is sent immediately at the threshold"},
		{"the threshold is 2", "", "no alert is sent below the threshold, however many attempts failed"},
		{"counts failures for ever", `if .params.input.fails == false then intercept("enqueue"; {jobId: "0"}) end`, "a success resets the count"},
		{"alerts on each failure", `., (select(.params.terminalErrorCode and (earlier("enqueue") | length) > 6) | .id = "again" | .method = "alert")`, "more failures send no more alerts"},
	},
	"jobs-failure-alerts/alert-cadence": {
		{"retries never slow down", "", "a failed delivery is retried after each step, and no sooner"},
		{"takes a failed delivery for sent", `reply("alert"; {outcome: "succeed"})`, "a failed delivery is retried after each step, and no sooner"},
		{"reminders start daily", "", "a delivered alert is repeated after each step, and no sooner"},
	},
	"jobs-failure-alerts/episode-survives": {
		{"keeps episodes in memory", `storeOfItsOwn`, "the reminder comes on time after a restart"},
		{"hurries after a restart", `call("start"; if .now > "2026-03-02T12:01" then .now |= later(60) end)`, "a restart sends nothing early"},
		{"alerts while paused", `ignoring("pause")`, "nothing is sent during a pause"},
		{"drops a timer that expired in a pause", `ignoring("resume")`, "reminders that came due during a pause are sent once on resume"},
	},
	"jobs-failure-alerts/success-closes-episode": {
		{"keeps the episode open", `reply("handle"; {outcome: "throw"}) | event(.event = "jobCompleted")`, "a late send result does not reopen the episode"},
		{"carries a cool-down into the next episode", `if (earlier("alert") | length) > 1 then intercept("alert"; {outcome: "succeed"}) end`, "each new episode alerts immediately"},
	},
	"jobs-failure-alerts/one-alert-one-sink": {
		{"ignores routes", `call("start"; del(.jobs[].alertRoute))`, "a job with a route alerts only there"},
		{"sends to both sinks", `., (select(.params.sink == "route") | .id = "copy" | .params.sink = "default")`, "a job with a route alerts only there"},
		{"keeps episodes for each worker", `storeOfItsOwn`, "overlapping failures on two workers send one alert"},
	},
	"jobs-failure-alerts/broken-sink": {
		{"alerts only from its own scheduler", `if started.externalScheduler then intercept("alert"; {outcome: "throw"}) end`, "a failing sink is retried at each step, in any scheduler mode"},
		{"warnings are not logged", "", "a failing sink is reported on each attempt"},
		{"is silent with no sink", `request("undelivered"; select(.jobName != "no-sink"))`, "a missing sink is reported on each due attempt"},
		{"quotes the input", `request("alert"; .alert.input = earlier("handle")[0].input)`, "alerts hold no input or error text"},
		{"quotes the input in base64", `request("alert"; .alert.detail = (earlier("handle")[0].input | tojson | @base64))`, "alerts hold no input or error text"},
		{"sends from its only worker", `select(.method != "handle" or .params.jobName != "bystander")`, "a hanging sink blocks no job"},
	},

	"jobs-run-safety/idempotency-key": {
		{"ignores keys", `call("enqueue"; del(.key))`, "a repeat returns the live run"},
		{"forgets a key with its run", `call("enqueue"; if earlier("settle") != [] then .key += " again" end)`, "a repeat returns the finished run"},
		{"takes the newer input", `request("handle"; .input.cents = 200)`, "the handler runs once, on the first input"},
	},
	"jobs-run-safety/no-overlap": {
		{"run safety is off", "", "a slot is skipped while the previous run is live"},
		{"never allows overlap", `call("start"; del(.jobs[].allowOverlap))`, "a job that allows overlap fires"},
		{"fires a paused schedule", `ignoring("pause")`, "a schedule that is switched off fires nothing"},
	},
	"jobs-run-safety/errors-and-interruption": {
		{"errors lose their class", "", "a permanent error is not retried"},
		{"has one code for all errors", `reply("handle"; if .permanentCode then .permanentCode = "failed" end)`, "a permanent error ends the run under its code"},
		{"retries once too often", `call("start"; .jobs[1].retryPolicy.maxAttempts += 1)`, "another error is retried up to the limit"},
		{"cancels only waiting runs", `ignoring("cancel")`, "cancellation interrupts the handler"},
		{"has no timeout", `call("start"; .jobs[].timeoutMs = 600000)`, "a timeout interrupts the handler"},
	},
	"jobs-run-safety/at-most-once": {
		{"reruns like any job", `call("start"; del(.jobs[].atMostOnce))`, "the run becomes needsVerification"},
		{"reruns a parked run", `afterwards("setClock"; started.jobs[] | run) | answer("runs"; map(select(.state != "completed")))`, "the handler is not called again"},
	},
	"jobs-run-safety/one-terminal-state": {
		{"never ends a lease", `call("start"; .now = "2026-03-02T12:00:00.000Z")`, "the reconciler closes a run whose worker died"},
		{"closes a lost run on each pass", `event(., select(.terminalErrorCode == "worker_lost"))`, "each run has one terminal record"},
	},
	"jobs-run-safety/spend-ceiling": {
		{"the ceiling is 100", "", "jobs that spend run while spend is under the ceiling"},
	},

	"jobs-recovery/enqueue-in-transaction": {
		{"enqueues outside the transaction", `call("enqueue"; del(.transaction))`, "work that was rolled back never runs"},
		{"gives an attempt to two workers", `., (select(.method == "handle" and .params.input.name == "run 7") | .id = "twin")`, "each attempt is held by one worker"},
	},
	"jobs-recovery/hand-off-repeated": {
		{"hands over from the caller's memory", `call("enqueue"; if started.noWorker then .transaction = "rollback" end)`, "work that was committed runs even though its caller died"},
		{"hands over twice", `call("enqueue"; del(.key))`, "the repeat finds the first run"},
	},
	"jobs-recovery/finished-stays-finished": {
		{"runs a redelivery", `call("enqueue"; del(.key))`, "no handler is called again"},
		{"stores a redelivery", `answer("runs"; if earlier("reconcile") != [] then . + .[:1] end)`, "history is unchanged"},
	},
	"jobs-recovery/reconcile": {
		{"the window is a minute", "", "a run in flight for a third of the window is untouched"},
		{"the window is an hour", "", "a run in flight for longer than the window is marked as ambiguous"},
		{"ignores expiry", `call("enqueue"; del(.expiresAt))`, "work past its expiry is recorded as expired"},
	},
	"jobs-recovery/retention": {
		{"history is kept 14 months", "", "history past the period is deleted"},
		{"history is kept 12 months", "", "newer history stays"},
	},
	"jobs-recovery/purge-and-reset": {
		{"purges only history", `if .method == "purge" then .method = "reset" end`, "a purged workspace has no runs and no spend"},
		{"resets everything", `if .method == "reset" then .method = "purge" end`, "a reset workspace has its spend and no history"},
		{"resets every workspace", `afterwards("reset"; {method: "reset", params: {workspace: "bystander"}})`, "another workspace is untouched"},
		{"keeps a purged schedule", `afterwards("setClock"; select(earlier("purge") != []) | started.jobs[0] | run)`, "only the purged workspace loses its schedule and waiting work"},
	},
	"jobs-recovery/log-secrecy": {
		{"the debug log has error texts", "", "no other log holds a secret"},
		{"logs the input in base64", `event(.detail = (earlier("enqueue")[0].input | tojson | @base64))`, "the run log holds none of the secrets"},
		{"logs the input of a lost run", `event(if .attempts == 2 then .input = earlier("handle")[-1].input end)`, "the run log holds none of the secrets"},
	},
	"jobs-recovery/workspace-scope": {
		{"mixes workspaces up", `call("enqueue"; .workspace |= split("-")[0])`, "a reader sees the runs of its workspace, and no others"},
		{"takes no scope for a default one", `call("runs"; .workspace //= "acme")`, "a reader with no scope sees no run of a workspace"},
	},
	"jobs-recovery/dispatcher-silence": {
		{"takes no data for health", `answer("health"; if earlier("setClock") == [] then .dispatcherSilent = false end)`, "no data at all is an alarm"},
		{"dispatch may rest a minute", "", "a shorter silence is no alarm"},
		{"dispatch may rest an hour", "", "a longer silence is an alarm"},
	},
	"jobs-recovery/reconcile-silence": {
		{"reconciling may rest a day", "", "a shorter time without reconciling is no alarm"},
		{"reconciling may rest 3 days", "", "a longer time is an alarm"},
		{"knows its health only in the worker", `storeOfItsOwn`, "a shorter time without reconciling is no alarm"},
	},
	"jobs-recovery/withdrawn-stays-withdrawn": {
		{"frees the key of a withdrawn run", `call("enqueue"; if started.noWorker | not then del(.key) end)`, "only the work that is still wanted runs"},
		{"deletes a withdrawn run", `answer("runs"; map(select(.state != "cancelled")))`, "history shows one run, as cancelled"},
	},
}

// ceilingFaults are for jobs-run-safety/spend-ceiling in a project that has a ceiling.
var ceilingFaults = []fault{
	{"run safety is off", "", "a job that spends fails with budget_exceeded at the ceiling, unless that is 0"},
	{"stops every job", `call("start"; .jobs[].spends = true)`, "a job that does not spend still runs"},
	{"never starts a new day", `ignoring("setClock")`, "all jobs run on the next UTC day"},
}
