# A job of the protocol's start, with three attempts and short waits.
def job($name): {$name, timeoutMs: 10000, retryPolicy: {maxAttempts: 3, backoff: "exponential", baseDelayMs: 20}};

# The run log's records of one kind.
def logged($event): [$state.events[] | select(.event == $event)];
