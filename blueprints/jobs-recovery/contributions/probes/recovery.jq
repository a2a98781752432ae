def job($name): {name: $name, timeoutMs: 10000, retryPolicy: {maxAttempts: 1, backoff: "constant", baseDelayMs: 20}};
def setting($id): $state.answers[$id] | fromjson;

# Times are minutes since the probe's first start. That is late in a day, so that days of
# 24 hours and days of the calendar end at nearly the same time.
def origin: "2026-03-02T23:30:00.000Z";
def at($minute): (origin | millis) + ($minute * 60000 | round) | timestamp;

# The params of start, for a worker and for a process that only enqueues and reads.
def worker($minute): {now: at($minute), jobs: [job("send")]};
def reader($minute): worker($minute) + {noWorker: true};

# Each run's input names it.
def send($name): {jobName: "send", input: {name: $name}};
def handled: [$state.handled[].input.name] | sort;

# The state of each run with this id, in the answer to runs.
def statesOf($id): [$state.result[] | select(.jobId == $id).state];

# If the project's scheduler is outside its workers, rcf acts as the timer.
def isExternal: ($state.applied["jobs-background"]["scheduler-mode"] // "inProcess") != "inProcess";

# The calls that make a slot of $cron due, at the time $now.
def slot($cron; $now):
  {method: "setClock", params: {now: $now}},
  (select(isExternal) | {method: "trigger", params: {cron: $cron, scheduledTime: ($now | millis | . - . % 60000 | timestamp)}});
