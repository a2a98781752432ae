# A job for start, with three attempts and short waits.
def job($name): {$name, timeoutMs: 10000, retryPolicy: {maxAttempts: 3, backoff: "exponential", baseDelayMs: 5}};

# The limits of the project's queue provider.
def ceilings: $state.limits["jobs-background"] // {};

def noon: "2026-03-02T12:00:20.000Z";

# Whether the subject has any of these features.
def hasFeature(names): any($state.subject.features[]; IN(names));

# The run log's records of one kind.
def logged($event): [$state.events[] | select(.event == $event)];

# The records that end a run.
def endings: [$state.events[] | select(.event == "jobCompleted" or .terminalErrorCode != null)];

# The jobId of each enqueue that was accepted.
def enqueuedIds: [$state.history[] | select(.kind == "answer" and .name == "enqueue").data.jobId];

# How many attempts the job that is asking has made, counting this one.
def attemptNumber: .jobId as $id | [$state.handled[] | select(.jobId == $id)] | length;

# Throws, until there have been so many attempts that a subject which never gives up can settle.
def keepFailing($message): if $state.handled | length > 40 then succeed else throw($message) end;

# A code must not be made from the error's text.
def isCode: type == "string" and test("^[A-Za-z0-9_.:-]{1,64}$") and (test("mail.?server.?is.?down"; "i") | not);

# The params of start for "slow", a job with two attempts and the shortest timeout that the subject takes.
def shortestTimeoutMs: if hasFeature("shortTimeouts") then 50 else 1000 end;
def withSlowJob:
  {now: noon, jobs: [job("before"), job("slow") + {timeoutMs: shortestTimeoutMs}, job("after") | .retryPolicy.maxAttempts = 2]}
  + if hasFeature("shortTimeouts") then {shortTimeouts: true} else {} end;
