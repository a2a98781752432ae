package blueprints_test

const (
	oneAttemptTooMany = `call("start"; .jobs[].retryPolicy.maxAttempts += 1)`
	neverRetries      = `call("start"; .jobs[].retryPolicy.maxAttempts = 1)`
	retriesEmpty      = `request("handle"; if IN(earlier("handle")[]) then .input = {} end)`
	noDeadLetters     = `answer("deadLetters"; [])`
	drainsDeadLetters = `answer("deadLetters"; if earlier("deadLetters") | length > 1 then [] end)`
	// The subject answers a repeated enqueue itself, with the first one's id.
	dropsEqualMessages = `if .method == "enqueue" and (.params | IN(earlier("enqueue")[])) then intercept("enqueue"; $seen | map(.message.result.jobId? | values) | {jobId: last}) end`
)

// queueFaults holds, by probe, the faults for the queue providers and for Cron Triggers.
var queueFaults = map[string][]fault{
	"arrives-intact": {
		proxied("drops empty values", `call("enqueue"; del(.input | .. | nulls))`, "each body arrives unchanged"),
		proxied("mangles text", `request("handle"; (.input.text | strings) |= gsub("[^\\x00-\\x7f]"; "?"))`, "each body arrives unchanged"),
		proxied("mixes the body with its own fields", `request("handle"; del(.input.jobId))`, "each body arrives unchanged"),
		proxied("turns an empty body into null", `request("handle"; if .input == {} then .input = null end)`, "an empty body arrives as an empty object"),
		proxied("cuts long bodies", `call("enqueue"; (.input.text | strings) |= .[:16384])`, "a long body arrives whole"),
		proxied("drops equal messages", dropsEqualMessages, "messages with equal bodies all arrive"),
		proxied("delivers only ten of a burst", `unseen(.input.n >= 110)`, "every message of a burst arrives"),
		proxied("counts characters, not bytes", `call("enqueue"; .input.text = "short enough")`,
			"it is refused, and the error names the limit", "nothing is delivered or logged"),
	},
	"ack-is-final": {
		proxied("never retries", neverRetries, "four messages and three retries are delivered before settle answers"),
		proxied("retries without the body", retriesEmpty, "a retry has the same body"),
		proxied("loses an acknowledgement", `reply("handle"; if [$seen[] | select(.message.result.outcome == "succeed")] == [] then {outcome: "throw"} end)`,
			"no message is delivered after it is acknowledged"),
		proxied("dead-letters what succeeded", `answer("deadLetters"; earlier("handle")[:1])`, "none is a dead letter"),
		proxied("gives each delivery a new id", `request("handle"; .jobId += "-\(earlier("handle") | length)")`, "a retry keeps its id, and the other messages arrive once"),
		proxied("does not count attempts", `event(.attempts = 1)`, "its attempts are counted 1, 2 and 3"),
		proxied("runs no handler", `if earlier("enqueue") == [] then ignoring("enqueue") end`, "the message is being handled"),
		proxied("keeps messages in memory", `separateStore`, "the message is delivered again within its timeout plus a minute"),
	},
	"dead-letters": {
		proxied("delivers once too often", oneAttemptTooMany, "it is delivered twice, and no more", "a message with one attempt is not retried"),
		proxied("always allows three attempts", `call("start"; .jobs[].retryPolicy.maxAttempts = 3)`, "it is delivered twice, and no more"),
		proxied("keeps one dead letter a job", `answer("deadLetters"; unique_by(.jobName))`, "it is a dead letter, with its body"),
		proxied("misnames dead letters", `answer("deadLetters"; map(.jobName = "consume"))`, "it is a dead letter, with its body"),
		proxied("keeps no body", `answer("deadLetters"; map(.input = null))`, "it is a dead letter, with its body"),
		proxied("drains dead letters on reading", drainsDeadLetters, "reading the dead letters leaves them there"),
		proxied("keeps ten dead letters", `answer("deadLetters"; .[:10])`, "every one of many dead letters is kept"),
		edited("has no such question", `"max-attempts"`, `"attempts"`, "the blueprint applies with max-attempts 5"),
		edited("records no limit", `"maxAttempts"`, `"attempts"`, "a default of 6 attempts is refused", "the error names this provider and its ceiling"),
	},
	"worker-cron": {
		proxied("runs jobs at start-up", `afterwards("start"; started.jobs[0] | run)`, "nothing runs before a trigger"),
		proxied("runs nothing", `ignoring("trigger")`, "the first trigger runs its job once, and no other"),
		proxied("runs every job", `call("start"; .jobs[].cron = "*/5 * * * *")`, "the first trigger runs its job once, and no other"),
		proxied("has one job for each schedule", `call("start"; del(.jobs[1].cron))`, "the second trigger runs both jobs that share its schedule"),
		proxied("leaves the slot out of the id", `call("trigger"; .scheduledTime = "2026-03-02T13:00:00.000Z")`, "the next trigger runs the first job again"),
		proxied("has a default job", `call("trigger"; if .cron == "10 13 * * *" then .cron = "*/5 * * * *" end)`, "a trigger that no job has runs nothing"),
	},
}
