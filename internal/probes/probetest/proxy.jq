# A fault is a program that gets each JSON-RPC message, in either direction, and yields what to
# pass on in its place. It may also yield {back: MESSAGE}, which goes to the sender, and {sleepMs: N}.
#
#   $from    "rcf" or "subject"
#   $method  the message's method or, for an answer, that of its request
#   $seen    the earlier messages of this process, unchanged, each as {from, method, message}
#
# Each function below rewrites one part of one kind of message, and passes the others on.
# Where f yields nothing the message is dropped, and where it yields twice it is repeated.

def rewrite($sender; $name; $part; f):
  if $from == $sender and $method == $name and has($part) then . + {($part): (.[$part] | f)} else . end;

def call($name; f): rewrite("rcf"; $name; "params"; f);
def answer($name; f): rewrite("subject"; $name; "result"; f);
def request($name; f): rewrite("subject"; $name; "params"; f);
def reply($name; f): rewrite("rcf"; $name; "result"; f);
def event(f): request("event"; f);

# Answers a request from either side with f of its params, so that it never arrives.
def intercept($name; f):
  if .method == $name then {back: {jsonrpc, id, result: (.params | f)}} else . end;

# The params of the earlier messages with a method.
def earlier($name): [$seen[].message | select(.method == $name).params];

# Moves an RFC 3339 time by whole seconds.
def later($seconds): (.[:19] + "Z" | fromdate + $seconds | todate[:19]) + .[19:];

# The params of this process's start.
def started: earlier("start")[0];

def ignoring($name): intercept($name; null);

# Keeps only these features, or all but these.
def onlyFeatures(names): answer("initialize"; .features = [names]);
def withoutFeatures(names): answer("initialize"; .features -= [names]);

# Makes a handler succeed without telling rcf, if its params match.
def unseen(matches): if .method == "handle" and (.params | matches) then intercept("handle"; {outcome: "succeed"}) end;

# Sends rcf more messages, each a {method, params}, just before the subject answers a call.
def beforeAnswering($name; messages):
  (select($from == "subject" and $method == $name and (has("method") | not))
    | messages | {jsonrpc: "2.0"} + . + if .method != "event" then {id: "extra \($seen | length) \(.params)"} else {} end), .;
def handle($params): {method: "handle", $params};

# Makes further calls to the runtime before rcf gets the answer to one of its own.
# Each carries, as its id, all that is left to do.
def afterwards($name; calls):
  def next($answer; $rest):
    if $rest == [] then $answer else {back: ({jsonrpc: "2.0", id: ({$answer, rest: $rest[1:]} | tojson)} + $rest[0])} end;
  if $from == "rcf" or has("method") then .
  elif .id | type == "string" then .id | fromjson | next(.answer; .rest)
  elif $method == $name then next(.; [calls]) end;

# The call that enqueues a job from start.
def run: {method: "enqueue", params: {jobName: .name, input: {}}};

# Gives each process its own storage.
def separateStore: call("initialize"; .scratchDir += "/\(now)");
