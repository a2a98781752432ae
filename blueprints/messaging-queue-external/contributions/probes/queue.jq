# The params of start: one consumer, which gets each message at most three times.
def oneConsumer: {now: "2026-03-02T12:00:20.000Z", jobs: [
  {name: "consume", timeoutMs: 10000, retryPolicy: {maxAttempts: 3, backoff: "constant", baseDelayMs: 20}}]};

# The jobId of each enqueue that was accepted.
def enqueuedIds: [$state.history[] | select(.kind == "answer" and .name == "enqueue").data.jobId];

# The deliveries of the message with this number in its body.
def deliveriesOf($n): [$state.handled[] | select(.input.n == $n)];
