package blueprints_test

// recoveryFaults holds, by probe, the faults for the four recovery blueprints.
var recoveryFaults = map[string][]fault{
	"first-seen-stamp": {
		proxied("never stamps", `answer("schedule"; {})`, "firstSeenAt is set at registration"),
		proxied("stamps at each start", `separateStore`, "a restart does not change firstSeenAt"),
		proxied("saves the stamp as the last run", `answer("schedule"; .lastRunAt = .firstSeenAt)`, "firstSeenAt is not stored as the last run"),
		proxied("saves the stamp in history", `answer("runs"; [{jobId: "0", jobName: "nightly-report", state: "completed"}])`, "the job has no run"),
	},
	"missed-by-own-slots": {
		misconfigured("catch-up is off", "a job that never ran fires if its slot passed after it was first seen", "a job fires if its slot passed after its last run"),
		proxied("fires a job that never ran", `afterwards("start"; started.jobs[] | select(.name == "new-annual") | run)`, "a new annual job and a new daily job do not fire"),
		proxied("takes a weekday job for daily", `call("start"; .jobs[].cron |= sub("MON-FRI"; "*"))`, "nothing fires on Saturday", "jobs that had no slot do not fire"),
		proxied("has no scheduler", `ignoring("setClock")`, "the weekday job runs on Friday"),
	},
	"missed-fires-once": {
		proxied("fires for each slot", `afterwards("start"; started | select(.now == "2026-03-05T12:00:00.000Z").jobs[0] | run, run, run)`, "each missed job fires once"),
		proxied("fires in the order of definition", `call("start"; .jobs |= map(if .name == "at-six" then .cron = "0 3 * * *" end))`, "the most overdue job is enqueued first"),
		proxied("lets no job opt out", `call("start"; del(.jobs[].skipCatchUp))`, "a job that opts out is not caught up"),
		proxied("does not record the catch-up", `afterwards("start"; started | select(.now == "2026-03-05T12:30:00.000Z").jobs[] | run)`, "another restart fires nothing"),
		proxied("unschedules a job that opts out", `call("start"; del(.jobs[] | select(.skipCatchUp).cron))`, "a job that opts out fires at its next slot"),
	},
	"unknown-stays-quiet": {
		proxied("takes no stamp for 1970", `afterwards("start"; started.jobs[] | select(.name == "unstamped") | run)`, "a job with no firstSeenAt does not fire, even in an old store"),
		proxied("gives a job a default schedule", `call("start"; .jobs[].cron //= "0 0 * * *")`, "a job with no next slot does not fire"),
		proxied("fires every cron job at start", `afterwards("start"; started.jobs[] | select(.cron) | run)`, "an empty store fires nothing", "a firstSeenAt in the future fires nothing"),
		proxied("stops working after a bad stamp", `intercept("enqueue"; {jobId: "0"})`, "other jobs still run"),
	},
	"one-shot-after-downtime": {
		proxied("keeps timers in memory", `separateStore`, "the one that came due fires once"),
		proxied("fires all one-shots at start", `call("enqueue"; .runAt = "2026-03-03T12:00:00.000Z")`, "the one in the future waits"),
		proxied("ignores the time", `call("enqueue"; del(.runAt))`, "neither fires before its time", "the other fires at its time"),
		proxied("does not record the fire", `afterwards("start"; started | select(.now == "2026-03-04T12:00:00.000Z").jobs[0] | run)`, "another restart fires nothing"),
	},

	"alert-at-threshold": {
		misconfigured("alerts are off", "one alert is sent immediately at the threshold"),
		misconfigured("the threshold is 4", "one alert is sent immediately at the threshold"),
		misconfigured("the threshold is 2", "no alert is sent below the threshold, however many attempts failed"),
		proxied("counts failures forever", `if .params.input.fails == false then intercept("enqueue"; {jobId: "0"}) end`, "a success resets the count"),
		proxied("alerts on each failure", `., (select(.params.terminalErrorCode and (earlier("enqueue") | length) > 6) | .id = "again" | .method = "alert")`, "more failures send no more alerts"),
	},
	"alert-cadence": {
		misconfigured("retries never slow down", "a failed delivery is retried after each step, and no sooner"),
		proxied("takes a failed delivery for sent", `reply("alert"; {outcome: "succeed"})`, "a failed delivery is retried after each step, and no sooner"),
		misconfigured("reminders start daily", "a delivered alert is repeated after each step, and no sooner"),
	},
	"episode-survives": {
		proxied("keeps episodes in memory", `separateStore`, "the reminder comes on time after a restart"),
		proxied("hurries after a restart", `call("start"; if .now > "2026-03-02T12:01" then .now |= later(60) end)`, "a restart sends nothing early"),
		proxied("alerts while paused", `ignoring("pause")`, "nothing is sent during a pause"),
		proxied("drops a timer that expired in a pause", `ignoring("resume")`, "reminders that came due during a pause are sent once on resume"),
		proxied("sends every overdue reminder", `., (select(.method == "alert" and started.now > "2026-03-03") | .id = "again")`, "reminders that came due during downtime are sent once"),
		proxied("stays silent after a pause", `if earlier("pause") != [] then intercept("alert"; {outcome: "succeed"}) end`, "later reminders continue from there", "a send is in flight"),
		proxied("forgets an episode whose send was cut off", `if started.now > "2026-03-09" then intercept("alert"; {outcome: "succeed"}) end`, "a crash during a send does not lose the episode"),
	},
	"success-closes-episode": {
		proxied("keeps the episode open", `reply("handle"; {outcome: "throw"}) | event(.event = "jobCompleted")`, "a late send result does not reopen the episode", "no reminder follows a success"),
		proxied("carries a cool-down into the next episode", `if (earlier("alert") | length) > 1 then intercept("alert"; {outcome: "succeed"}) end`, "each new episode alerts immediately"),
		misconfigured("alerts are off", "a send is in flight"),
		proxied("runs no job during a send", `if .params.input.fails == false then intercept("enqueue"; {jobId: "0"}) end`, "the job succeeds meanwhile"),
	},
	"one-alert-one-sink": {
		proxied("ignores routes", `call("start"; del(.jobs[].alertRoute))`, "a job with a route alerts only there"),
		proxied("sends to both sinks", `., (select(.params.sink == "route") | .id = "copy" | .params.sink = "default")`, "a job with a route alerts only there"),
		proxied("keeps episodes for each worker", `separateStore`, "overlapping failures on two workers send one alert", "two workers send one reminder"),
		proxied("gives every job a route", `call("start"; .jobs[].alertRoute = true)`, "a job with no route alerts the default sink"),
		proxied("runs no handler", `unseen(true)`, "runs overlap"),
	},
	"broken-sink": {
		proxied("alerts only from its own scheduler", `if started.externalScheduler then intercept("alert"; {outcome: "throw"}) end`, "a failing sink is retried at each step, in any scheduler mode"),
		misconfigured("warnings are not logged", "a failing sink is reported on each attempt"),
		proxied("is silent with no sink", `request("undelivered"; select(.jobName != "no-sink"))`, "a missing sink is reported on each due attempt"),
		proxied("quotes the input", `request("alert"; .alert.input = earlier("handle")[0].input)`, "alerts hold no input or error text"),
		proxied("quotes the input in base64", `request("alert"; .alert.detail = (earlier("handle")[0].input | tojson | @base64))`, "alerts hold no input or error text"),
		proxied("sends from its only worker", `select(.method != "handle" or .params.jobName != "bystander")`, "a hanging sink blocks no job"),
		proxied("gives up after three sends", `if earlier("alert") | length > 2 then intercept("alert"; {outcome: "throw"}) end`, "a send hangs"),
	},

	"idempotency-key": {
		proxied("ignores keys", `call("enqueue"; del(.key))`, "a repeat returns the live run", "a repeat logs nothing", "a repeat stores no run"),
		proxied("forgets a key with its run", `call("enqueue"; if earlier("settle") != [] then .key += " again" end)`, "a repeat returns the finished run"),
		proxied("takes the newer input", `request("handle"; .input.cents = 200)`, "the handler runs once, on the first input"),
		proxied("uses the job name as the key", `call("enqueue"; .key = .jobName)`, "another key makes another run"),
	},
	"no-overlap": {
		misconfigured("run safety is off", "a slot is skipped while the previous run is live"),
		proxied("never allows overlap", `call("start"; del(.jobs[].allowOverlap))`, "a job that allows overlap fires"),
		proxied("fires a paused schedule", `ignoring("pause")`, "a schedule that is switched off fires nothing"),
		proxied("has no scheduler", `ignoring("setClock")`, "two runs are live"),
		proxied("stops firing after a skipped slot", `if earlier("settle") != [] then ignoring("setClock") end`, "the slot after a skipped one fires once"),
	},
	"errors-and-interruption": {
		misconfigured("errors lose their class", "a permanent error is not retried"),
		proxied("has one code for all errors", `reply("handle"; if .permanentCode then .permanentCode = "failed" end)`, "a permanent error ends the run under its code"),
		proxied("retries once too often", `call("start"; .jobs[1].retryPolicy.maxAttempts += 1)`, "another error is retried up to the limit"),
		proxied("cancels only waiting runs", `ignoring("cancel")`, "cancellation interrupts the handler"),
		proxied("has no timeout", `call("start"; .jobs[].timeoutMs = 600000)`, "a timeout interrupts the handler"),
		proxied("runs no handler", `unseen(true)`, "the run to cancel is in its handler"),
		proxied("retries a cancelled run", `beforeAnswering("settle"; handle(earlier("handle")[0]))`, "a cancelled run is not retried"),
	},
	"at-most-once": {
		proxied("reruns like any job", `call("start"; del(.jobs[].atMostOnce))`, "the run becomes needsVerification", "it is still needsVerification a week later"),
		proxied("reruns a parked run", `afterwards("setClock"; started.jobs[] | run) | answer("runs"; map(select(.state != "completed")))`, "the handler is not called again"),
		proxied("runs no handler", `unseen(true)`, "the handler has started"),
	},
	"one-terminal-state": {
		proxied("never ends a lease", `call("start"; .now = "2026-03-02T12:00:00.000Z")`, "the reconciler closes a run whose worker died"),
		proxied("closes a lost run on each pass", `event(., select(.terminalErrorCode == "worker_lost"))`, "each run has one terminal record"),
		proxied("runs no handler", `unseen(true)`, "two runs are in their handlers"),
		proxied("reopens every run", `answer("runs"; map(.state = "pending"))`, "runs that had ended keep their state", "runs whose worker died are in one terminal state"),
	},
	"spend-ceiling": {
		misconfigured("the ceiling is 100", "jobs that spend run while spend is under the ceiling"),
		proxied("keeps only the last amount", `answer("spent"; 1)`, "the reported amounts are added up"),
		misconfigured("run safety is off", "a job that spends fails with budget_exceeded at the ceiling, unless that is 0").under("daily-spend-ceiling=500"),
		proxied("retries over the ceiling", `event(if .terminalErrorCode then .attempts = 2 end)`, "it is not retried").under("daily-spend-ceiling=500"),
		proxied("stops every job", `call("start"; .jobs[].spends = true)`, "a job that does not spend still runs").under("daily-spend-ceiling=500"),
		proxied("never starts a new day", `ignoring("setClock")`, "all jobs run on the next UTC day").under("daily-spend-ceiling=500"),
	},

	"enqueue-in-transaction": {
		proxied("enqueues outside the transaction", `call("enqueue"; del(.transaction))`, "work that was rolled back never runs", "work that was rolled back leaves no run"),
		proxied("gives an attempt to two workers", `., (select(.method == "handle" and .params.input.name == "run 7") | .id = "twin")`, "each attempt is held by one worker"),
		proxied("never commits", `call("enqueue"; .transaction = "rollback")`, "committed work runs"),
		proxied("locks the queue while an attempt is held", `unseen(.input.name != "committed")`, "the other work runs while that attempt is held"),
	},
	"hand-off-repeated": {
		proxied("hands over from the caller's memory", `call("enqueue"; if started.noWorker then .transaction = "rollback" end)`, "work that was committed runs even though its caller died"),
		proxied("hands over twice", `call("enqueue"; del(.key))`, "the repeat finds the first run", "each handler runs once", "each hand-off makes one run"),
	},
	"finished-stays-finished": {
		proxied("runs a redelivery", `call("enqueue"; del(.key))`, "no handler is called again", "nothing more is logged"),
		proxied("stores a redelivery", `answer("runs"; if earlier("reconcile") != [] then . + .[:1] end)`, "history is unchanged"),
		proxied("does not store the outcome", `answer("runs"; map(.state = "running"))`, "both runs have finished"),
	},
	"reconcile": {
		misconfigured("the window is a minute", "a run in flight for a third of the window is untouched"),
		misconfigured("the window is an hour", "a run in flight for longer than the window is marked as ambiguous"),
		proxied("ignores expiry", `call("enqueue"; del(.expiresAt))`, "work past its expiry is recorded as expired", "only work that has not expired runs"),
		proxied("runs no handler", `unseen(true)`, "the at-most-once run is in flight"),
		proxied("resends an ambiguous run", `beforeAnswering("settle"; handle({jobId: "1", jobName: "charge", input: {name: "charge"}}))`, "it is not sent again"),
	},
	"retention": {
		misconfigured("history is kept 14 months", "history past the period is deleted"),
		misconfigured("history is kept 12 months", "newer history stays"),
	},
	"purge-and-reset": {
		proxied("purges only history", `if .method == "purge" then .method = "reset" end`, "a purged workspace has no runs and no spend"),
		proxied("resets everything", `if .method == "reset" then .method = "purge" end`, "a reset workspace has its spend and no history"),
		proxied("resets every workspace", `afterwards("reset"; {method: "reset", params: {workspace: "bystander"}})`, "another workspace is untouched"),
		proxied("keeps a purged schedule", `afterwards("setClock"; select(earlier("purge") != []) | started.jobs[0] | run)`, "only the purged workspace loses its schedule and waiting work"),
		proxied("records no spend", `reply("handle"; del(.spend))`, "each workspace has history and spend"),
	},
	"log-secrecy": {
		misconfigured("the debug log has error texts", "no other log holds a secret"),
		proxied("logs the input in base64", `event(.detail = (earlier("enqueue")[0].input | tojson | @base64))`, "the run log holds none of the secrets"),
		proxied("logs the input of a lost run", `event(if .attempts == 2 then .input = earlier("handle")[-1].input end)`, "the run log holds none of the secrets"),
		proxied("strips secrets from the input", `call("enqueue"; del(.input.token))`, "handlers get the secrets"),
	},
	"workspace-scope": {
		proxied("mixes workspaces up", `call("enqueue"; .workspace |= split("-")[0])`, "a reader sees the runs of its workspace, and no others", "a reader of the other workspace sees only that one"),
		proxied("takes no scope for a default one", `call("runs"; .workspace //= "acme")`, "a reader with no scope sees no run of a workspace"),
		proxied("has one scope for all readers", `call("runs"; .workspace = "acme")`, "a reader of an empty workspace sees nothing"),
	},
	"dispatcher-silence": {
		proxied("takes no data for health", `answer("health"; if earlier("setClock") == [] then .dispatcherSilent = false end)`, "no data at all is an alarm"),
		misconfigured("dispatch may rest a minute", "a shorter silence is no alarm"),
		misconfigured("dispatch may rest an hour", "a longer silence is an alarm"),
		proxied("never clears the alarm", `answer("health"; .dispatcherSilent = true)`, "the alarm clears once a worker is active"),
	},
	"reconcile-silence": {
		misconfigured("reconciling may rest a day", "a shorter time without reconciling is no alarm"),
		misconfigured("reconciling may rest 3 days", "a longer time is an alarm", "both alarms are read with no worker alive"),
		proxied("knows its health only in the worker", `separateStore`, "a shorter time without reconciling is no alarm"),
		proxied("never clears the alarm", `answer("health"; .reconcileSilent = true)`, "the alarm clears after a pass"),
	},
	"withdrawn-stays-withdrawn": {
		proxied("frees the key of a withdrawn run", `call("enqueue"; if started.noWorker | not then del(.key) end)`, "only the work that is still wanted runs"),
		proxied("deletes a withdrawn run", `answer("runs"; map(select(.state != "cancelled")))`, "history shows one run, as cancelled"),
	},
}
