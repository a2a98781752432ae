def job($name): {name: $name, timeoutMs: 10000, retryPolicy: {maxAttempts: 1, backoff: "constant", baseDelayMs: 20}};
def job($name; $attempts): job($name) | .retryPolicy.maxAttempts = $attempts;
def run($name): {jobName: $name, input: {}};

# Times are minutes since the probe's first start.
def at($minute): ("2026-03-02T12:00:00.000Z" | millis) + $minute * 60000 | timestamp;

def attemptsOf($name): $state.handled | map(select(.jobName == $name)) | length;

# How the run log says that a job's runs ended: "completed", or a terminal code.
def endsOf($name): [$state.events[] | select(.jobName == $name) | if .event == "jobCompleted" then "completed" else .terminalErrorCode // empty end];

# The states of a job's runs, in the answer to runs.
def statesOf($name): [$state.result[] | select(.jobName == $name).state];

# If the project's scheduler is outside its workers, rcf acts as the timer.
def isExternal: ($state.applied["jobs-background"]["scheduler-mode"] // "inProcess") != "inProcess";

# The calls that make a slot of $cron due, at the time $now.
def slot($cron; $now):
  {method: "setClock", params: {now: $now}},
  (select(isExternal) | {method: "trigger", params: {cron: $cron, scheduledTime: ($now | millis | . - . % 60000 | timestamp)}});
