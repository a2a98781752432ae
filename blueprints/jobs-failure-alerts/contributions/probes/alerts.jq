def job($name): {name: $name, timeoutMs: 10000, retryPolicy: {maxAttempts: 1, backoff: "constant", baseDelayMs: 20}};

def threshold: $state.answers["failure-threshold"] | fromjson;
def retrySteps: $state.answers["alert-retry-minutes"] | fromjson;
def repeatSteps: $state.answers["alert-repeat-minutes"] | fromjson;

# Times are minutes since the probe's first start.
def origin: "2026-03-02T12:00:00.000Z" | millis;
def at($minute): origin + $minute * 60000 | timestamp;

# The minutes at which $count waits end, taken from a list of steps whose last repeats.
def dues($from; $count): . as $steps | [foreach range($count) as $n ($from; . + ($steps[$n] // $steps[-1]))];

# The calls that move the clock to just before each of these minutes, and then onto it.
def visit: .[] | (. - 0.5, .) | {method: "setClock", params: {now: at(.)}}, {method: "settle"};

# A run's input says how it ends. Alerts must not contain the input or the error text.
def failures($name; $count): range($count) | {jobName: $name, input: {fails: true, to: "canary-ada@example.com"}};
def success($name): {jobName: $name, input: {fails: false}};
def asTheInputSays: if .input.fails then throw("canary-card-declined") else succeed end;

# The minute on the scheduler's clock at which the subject sent each such message about a job.
def minutesOf($method; $name): [
  foreach $state.history[] as $entry (null;
    if $entry.kind == "call" and $entry.data.now then ($entry.data.now | millis - origin) / 60000 end;
    select($entry.name == $method and $entry.kind != "reply" and $entry.data.jobName == $name))
];
def alerted: minutesOf("alert"; "sync");
