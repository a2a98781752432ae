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
