def job($name): {name: $name, timeoutMs: 10000, retryPolicy: {maxAttempts: 1, backoff: "constant", baseDelayMs: 20}};
def job($name; $cron): job($name) + {cron: $cron};

def sinceStart: $state.history | .[(map(.kind == "process") | rindex(true)):][];

# The jobs that the newest process has run, by name, and those it has enqueued, in order.
def ran: [sinceStart | select(.kind == "request" and .name == "handle") | .data.jobName] | sort;
def enqueued: [sinceStart | select(.kind == "event" and .name == "jobScheduled") | .data.jobName];
