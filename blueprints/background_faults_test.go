package blueprints_test

const (
	onlyTrigger = `onlyFeatures("runLog", "trigger") | call("start"; .externalScheduler = true)`
	// Timeouts of a whole second leave room for a busy machine.
	longTimeouts = `withoutFeatures("shortTimeouts")`

	firesAtItsSlots = "a job fires at its slots, and at no other time"
	holdsNoInput    = "records hold none of the input"
	holdsNoEncoding = "records hold no encoded input"
)

// inEachCron replaces text in every cron expression, as a parser that misreads it would.
func inEachCron(pattern, replacement string) string {
	return `call("start"; (.jobs[].cron | strings) |= gsub("` + pattern + `"; "` + replacement + `"))`
}

// inEachID appends to the id in each record of the run log.
func inEachID(text string) string {
	return `event(.jobId += ":" + (earlier("enqueue")[0].input | ` + text + `))`
}

// backgroundFaults holds, by probe, the faults for jobs-background.
var backgroundFaults = map[string][]fault{
	"retry-and-fail": {
		proxied("ignores timeouts", `call("start"; .jobs[].timeoutMs = 600000)`, "an attempt that runs past its timeout is retried"),
		proxied("times out far too late", longTimeouts+` | call("start"; .jobs[].timeoutMs *= 5)`, "an attempt that runs past its timeout is retried"),
		proxied("does not retry a timeout", neverRetries, "an attempt that runs past its timeout is retried"),
		proxied("times out only the first attempt", `event(select(.terminalErrorCode | not))`, "the retry times out too"),
		proxied("times out early", longTimeouts+` | call("start"; .shortTimeouts = true | .jobs[1].timeoutMs = 20)`,
			"the attempt gets its full timeout", "the retry gets its full timeout"),
		proxied("logs a timeout as completed", `event(if .terminalErrorCode then del(.terminalErrorCode) | .event = "jobCompleted" end)`,
			"a late result from the first attempt is ignored"),
		proxied("accepts a late success", `., (select($from == "rcf" and $method == "handle").id as $id
			| $seen[].message | select(.method == "handle" and .id == $id and .params.jobName == "slow" and .params.input.to == "ada")
			| {back: {jsonrpc, method: "event", params: (.params | {event: "jobCompleted", jobId, jobName})}})`,
			"a timed-out job is never logged as completed"),
		proxied("retries a timeout as a new job", `request("handle"; if IN(earlier("handle")[]) then .jobId += "-2" end)`, "both attempts have the same jobId"),
		proxied("loses its worker to a timeout", `if .params.jobName == "after" then ignoring("enqueue") end`, "the worker still runs other jobs"),
		proxied("does not cancel its timer", longTimeouts+` | event(., (select(.event == "jobCompleted") | .event = "jobFailed"))`,
			"a job that has completed does not time out later"),

		proxied("has no backoff", `call("start"; .jobs[].retryPolicy.baseDelayMs = 1)`, "retries wait as long as the backoff says"),
		proxied("has no backoff, on a machine that pauses", `call("start"; .jobs[].retryPolicy.baseDelayMs = 1)
			| (select(.method == "handle" and (.params.jobName | endswith("-1000")) and .params.input.n == 0) | .params.jobName as $name
				| select([earlier("handle")[] | select(.jobName == $name and .input.n == 0)] | length == 1) | {sleepMs: 280}), .`,
			"retries wait as long as the backoff says"),
		proxied("always backs off by a constant", `call("start"; .jobs[].retryPolicy.backoff = "constant")`, "retries wait as long as the backoff says"),
		proxied("backs off exponentially for constant, with jitter", `call("start"; (.jobs[].retryPolicy.backoff | select(. == "constant")) = "exponential"
				| .jobs |= map(., (select(.name | test("-\\d+$")) | (.name += "-late" | .retryPolicy.baseDelayMs |= (. * 1.2 | floor)))))
			| call("enqueue"; if .input.n == 1 then .jobName += "-late" end) | request("handle"; .jobName |= rtrimstr("-late"))`,
			"retries wait no longer than the backoff says"),
		proxied("backs off exponentially for constant", `call("start"; (.jobs[].retryPolicy.backoff | select(. == "constant")) = "exponential")`,
			"retries wait no longer than the backoff says"),
		proxied("always allows three attempts", `call("start"; .jobs[].retryPolicy.maxAttempts = 3)`, "each job makes its four attempts"),
		proxied("ignores the base delay", `call("start"; (.jobs[].retryPolicy.baseDelayMs | select(. == 2000)) = 1000 | (.jobs[].retryPolicy.baseDelayMs | select(. == 30)) = 1)`,
			"the waits follow baseDelayMs, not a default"),
		// Breaking the 30 ms jobs makes the probe use whole seconds, which leaves room for a busy machine.
		proxied("retries a timeout immediately", `call("start"; (.jobs[] | select(.name | test("-30$|^hangs")).retryPolicy.baseDelayMs) = 1)`,
			"a retry after a timeout waits too"),
		proxied("has no cap", `answer("retryDelay"; 86400000)`, "a long exponential wait is capped at ten minutes"),
		proxied("caps at 600 ms", `answer("retryDelay"; 600)`, "the cap is not lower than ten minutes"),

		proxied("gives each retry a new id", `event(if .attempts > 1 then .jobId += "-\(.attempts)" end)`, "every attempt has the same jobId"),
		proxied("counts attempts from 0", `event(if .attempts > 0 then .attempts -= 1 end)`,
			"attempts 1, 2 and 3 start, and no fourth", "each jobFailed has the number of its attempt"),
		proxied("never gives up", `call("start"; .jobs[].retryPolicy += {maxAttempts: 100, backoff: "constant", baseDelayMs: 1})`, "attempts 1, 2 and 3 start, and no fourth"),
		proxied("hides a fourth attempt", oneAttemptTooMany+` | event(select(.attempts < 4))`, "the handler really runs three times"),
		proxied("has no terminal code", `event(del(.terminalErrorCode))`, "one terminal jobFailed has a code"),
		proxied("has a code on every failure", `event(if .event == "jobFailed" then .terminalErrorCode = "handler_error" end)`, "one terminal jobFailed has a code"),
		proxied("makes a code of the error text", `event((.terminalErrorCode | strings) = "THE_MAIL_SERVER_IS_DOWN")`, "the code is a fixed one, and not error text"),
		proxied("swallows errors", `reply("handle"; {outcome: "succeed"})`, "the job is not logged as completed"),
		proxied("logs no enqueue", `event(select(.event != "jobScheduled"))`, "the job is logged as scheduled, once"),
		proxied("retries without the input", retriesEmpty, "a retry gets the same input"),
		proxied("ignores a success on a retry", `reply("handle"; {outcome: "throw"})`, "a job is not run again after it succeeds",
			"a job that succeeds on attempt 2 is logged as completed", "a job that succeeds on a retry is not a dead letter"),
		proxied("fails a success on the last attempt", `event(if .event == "jobCompleted" and .attempts == 3 then .event = "jobFailed" end)`,
			"a job that succeeds on its last attempt is logged as completed"),
		proxied("keeps no dead letter", noDeadLetters, "the job is a dead letter", "a job whose last attempt times out is a dead letter"),
		proxied("drains dead letters on reading", drainsDeadLetters, "the dead letter is still there, with its name and input"),
		proxied("delivers a dead letter again", `beforeAnswering("deadLetters"; handle(earlier("handle")[0]))`, "a dead letter is not delivered again"),
	},

	"fake-clock-cron": {
		proxied("outlasts its timeout", `(select(.params.event == "jobCompleted" and (earlier("handle") | length) == 1) | {sleepMs: 10500}), .`, "it completes within its timeout"),
		proxied("starts late", `(select(.method == "handle" and earlier("handle") == []) | {sleepMs: 300}), .`, "it starts within fireToleranceMs").under("fireToleranceMs=100"),
		proxied("fires early", `call("setClock"; .now |= later(1))`, "nothing fires before the minute", "a one-shot job runs once, at its time, with its input"),
		proxied("fires twice", `call("setClock"; if .now > "2026-03-02T12:01:00.000Z" then .now |= later(60) end)`, "the job fires once"),
		proxied("ignores its trigger", onlyTrigger+` | ignoring("trigger")`, "the job fires once"),
		proxied("ignores the expression", `call("start"; .jobs[].cron = "* * * * *")`, "jobs that are not due do not fire"),
		proxied("fires 59 s late", `call("setClock"; .now |= later(-59))`, "it fires as soon as the clock reaches the minute", "a cron job with the same time also runs once"),
		proxied("logs a fire and runs no handler", `unseen(true)`, "the handler runs once"),
		proxied("logs no completion", `event(select(.event != "jobCompleted"))`, "the run is logged as scheduled, started and completed"),
		proxied("fires once and never again", `call("start"; .jobs[0].cron = "1 12 * * *")`, "the next slot fires once too"),
		proxied("uses the job's name as its id", `request("handle"; .jobId = .jobName)`, "each slot has its own jobId", "a one-shot job keeps the jobId that enqueue gave"),
		proxied("never retries", neverRetries,
			"a cron job that throws makes three attempts under one jobId", "its attempts are logged as 1, 2 and 3", "a one-shot job that throws is retried"),
		proxied("keeps no dead letter", noDeadLetters, "the failed cron run is a dead letter"),
		proxied("unschedules a job that failed", `if earlier("deadLetters") != [] then ignoring("setClock") end`, "the slot after a failed run still fires"),
		proxied("fires each slot of a jump", `afterwards("setClock"; select(earlier("setClock")[-1].now == "2026-03-02T13:04:07.000Z") | started.jobs[0] | run)`,
			"a jump of an hour fires once"),

		proxied("cannot parse a range with a step", inEachCron(`1-9/4`, `?!`), "valid expressions are accepted"),
		proxied("ignores steps", inEachCron(`/\\d+`, ``), firesAtItsSlots),
		proxied("reads only the start of a list", inEachCron(`,\\S+`, ``), firesAtItsSlots),
		proxied("counts weekdays from Monday", inEachCron(`\\* 0$`, `* 1`), firesAtItsSlots),
		proxied("ignores the weekday if there is a day", inEachCron(`4 \\* 1$`, `4 * *`), firesAtItsSlots),
		proxied("matches only the current minute", `unseen(.jobName == "two-minutes-ago")`, "a slot that the clock jumps over fires once"),
		proxied("looks back only a day", `unseen(.jobName == "last-friday")`, "a slot that passed days ago fires once"),
		proxied("takes 7 for Saturday", inEachCron(` 7$`, ` 6`), "a job with names, or 7 for Sunday, fires on the right days"),
		proxied("uses the host's time zone", inEachCron(`^0 2 `, `0 7 `), "jobs fire by the hour, day and weekday in UTC"),

		proxied("ignores runAt and delays", `call("enqueue"; del(.runAt, .delayMs))`,
			"a one-shot job runs once if the clock jumps over its time", "a delayed job runs once, when its delay has passed"),
		proxied("drops an overdue one-shot", `unseen(.input.name == "overdue")`, "a one-shot job whose time has passed runs once, immediately"),
		proxied("rounds delays to seconds", `call("enqueue"; (.delayMs | values) -= 500)`, "a delayed job runs once, when its delay has passed"),
	},

	"event-secrecy": {
		proxied("logs no last failure", `event(select(.terminalErrorCode | not))`, "the last failure is logged before settle answers", "the job times out"),
		proxied("runs no handler", `unseen(.jobName == "sync-profile")`, "both handlers get the input", "one job completes and the other fails"),
		proxied("does not log cron jobs", `event(select(.jobName != "refresh-cache"))`, "a cron job is logged too"),
		proxied("logs an extra key", `event(.host = "web-1")`, "records have no other keys", "timeout records have only the allowed keys"),
		proxied("logs the slot of a cron job", `event(if .jobName == "refresh-cache" then .slot = 1 end)`, "records have no other keys"),
		proxied("leaves out a key", `event(del(.duration))`, "records have every required key"),
		proxied("leaks through the code", `event((.terminalErrorCode | strings) = "bad ssn 123-45-6789")`,
			holdsNoInput, "timeout records hold none of the input", "the code of a timeout is a fixed one"),
		proxied("leaks the user through the code", `event((.terminalErrorCode | strings) = "no_profile_1234")`, holdsNoInput),
		proxied("has a bare user id in the id", `event(.jobId += ":\(earlier("enqueue")[-1].input.userId)")`, holdsNoInput),
		proxied("names the user in the id", inEachID(`"user-\(.userId)"`), holdsNoInput),
		proxied("puts the address in the id, URL-encoded", inEachID(`.email | @uri`), holdsNoInput),
		proxied("puts the input in the id, in base64", inEachID(`tojson | @base64`), holdsNoEncoding, "timeout records hold none of the input"),
		proxied("puts the address in the id, in hex", inEachID(`"74657374406578616D706C65"`), holdsNoEncoding),
		proxied("makes the code from a hash", `event(.jobId as $id | (.terminalErrorCode | strings) += $id)`, "the code does not depend on the input"),
		proxied("has a fifth event", `event(., (select(.event == "jobFailed") | .event = "jobRetried"))`, "each record is one of the four events"),
		proxied("logs no job name", `event(.jobName = "job")`, "each record has the name and id of its job"),
		proxied("logs only the first start", `event(select(.event != "jobStarted" or .attempts == 1))`, "an attempt is logged as started before it is logged as ended"),
		proxied("logs a number as the time", `event(.timestamp = 1772452820000)`, "each timestamp is an RFC 3339 time"),
		proxied("logs local time as UTC", `event(.timestamp |= later(-18000))`, "each timestamp is the current time, on either clock"),
		proxied("reads the clock once", `event(.timestamp = started.now)`, "timestamps move with the clock"),
		proxied("logs a negative duration", `event(.duration = -5)`, "each duration is a number of milliseconds", "the duration is 0 until an attempt has ended"),
		proxied("logs durations in seconds", `event(.duration /= 1000)`,
			"the duration of a completed attempt is the time that it took", "the duration of a timed-out attempt is about its timeout"),
		proxied("measures from the enqueue", `event(.duration += 60000)`, "the duration does not include earlier attempts"),
		proxied("logs a late error", `beforeAnswering("settle"; {method: "event", params: first(earlier("event")[] | select(.terminalErrorCode))})`,
			"a late error from a timed-out attempt is ignored"),

		proxied("drops equal messages", dropsEqualMessages,
			"each message gets its own jobId, even with equal input", "each message runs once, under its name, id and input"),
		proxied("dispatches by a prefix of the name", `request("handle"; .jobName |= split("-")[0])`, "each message runs once, under its name, id and input"),
		proxied("ignores schemas", `call("start"; del(.jobs[].inputSchema))`, "input without a required property is refused",
			"input of the wrong type is refused", "input with a bad nested value is refused", "refused input creates no run"),
		proxied("refuses all input", `call("start"; (.jobs[].inputSchema | values) = {not: {}})`, "input that matches the schema runs"),
		proxied("accepts any definition", `call("start"; .jobs |= .[:1])`, "a duplicate name stops start-up, and the error names the job",
			"a timeout under 1000 ms stops start-up, and the error names the job", "an invalid cron expression stops start-up, and the error names the job",
			"a timeout over the ceiling is refused, naming the job, ceiling and provider", "too many attempts are refused, naming the job, ceiling and provider"),
		proxied("does not say what it refused", `(.error.message | strings) = "invalid definition"`,
			"a duplicate name stops start-up, and the error names the job", "too many attempts are refused, naming the job, ceiling and provider"),
	},

	"apply-time-refusal": {
		edited("has no gate", `"requiresAppliedCapabilities"`, `"unused"`, "add exits 3", "nothing is written"),
		edited("has another tag", `"jobs-background-no-queue"`, `"no-queue"`, "the first line of stderr has the tag"),
		edited("has no provider", `"queue"`, `"bus"`, "stderr names a provider"),
		edited("has another flag", `"allow-no-queue-yet"`, `"allow-no-auth-yet"`, "stderr names the override"),
	},
	"apply-time-override": {
		edited("has another flag", `"allow-no-queue-yet"`, `"allow-no-auth-yet"`, "add exits 0", "the sidecar records the override"),
		edited("has the note of auth", `"queue"`, `"auth"`, "the note is the one that tools look for, and names only the queue"),
	},
}
