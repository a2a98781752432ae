# The value at a dotted path, or null. A key that has dots in it is found too.
def field($path):
  if type != "object" then null
  elif has($path) then .[$path]
  else . as $object
    | [($path | indices(".")[]) as $dot | $object[$path[:$dot]] | field($path[$dot + 1:]) | values][0]
  end;

# The items of a comma-separated answer.
def commaList: [splits(",") | trim | select(. != "")];

def excerpt: tostring | if length > 240 then .[:240] + "…" else . end;

def unjudged($reason; $fix): unjudged($reason) | advise($fix);

# The verdict for a response that no rule can be judged by.
def excused: unjudged(.unjudged // .summary; .fix);

def ensure(holds; seen; fix): if holds then true else fix as $fix | failed(seen) | advise($fix) end;

# Judges a named response with verdict, unless it is one that no rule can be judged by.
def sent($name; verdict):
  $state.responses[$name]
  | if . == null then unjudged("the request was not sent") elif .unjudged then excused else verdict end;

# The same, but a request without a complete answer fails.
def answered($name; verdict): sent($name;
  if .error == null then verdict
  elif $state.service.exit and $state.service.signalledAt == null then failed(.summary) | advise("keep the service running: it has exited")
  else failed(.summary) | advise("give every request a complete answer") end);

def succeeded: .error == null and .status != null and .status >= 200 and .status < 300;

# For given: the last request must have worked.
def routeWorks: $state.response | succeeded // unjudged(.summary; "name a route that answers 200 in rcf/probes.json");

def header($name): .headers[$name | ascii_downcase];

def mediaType: header("content-type") // "" | sub(";.*"; "") | trim | ascii_downcase;

def idle: all($state.responses[]; .pending | not);

# A version 4 UUID that is the same for the same number within a probe, and new in each run.
def uuid($n): "\("0000000\($n)"[-8:])-7cf0-4000-8000-\($state.service.nonce)";

# A path that no service has. It lies beside the named routes, where the API's own 404 handler applies.
def unknownPath:
  ($state.service.routes | (.lists // .creates // .ok).path // "/")
  | sub("\\?.*"; "") | sub("[^/]*/?$"; "") | (if . == "" then "/" else . end) + "rcf-no-such-path";

# A request that any service can be sent.
def anyRoute: if $state.service.routes.ok then {route: "ok"} else {path: unknownPath} end;

def slowIsTooShort: unjudged("the route slow answers too soon"; "name one that takes 1 to 3 seconds");

# Whether a pause of the machine put off a step that was due early in this request.
def putOff($stepAt): $stepAt - .sentAt > 450;

# Whether it did so until the request's end or later.
def missedByPause($stepAt): .ms != null and putOff($stepAt) and .endedAt < $stepAt + 300;

def machineIsTooBusy: unjudged("twice, the machine paused until the slow request had ended"; "run the probes on a less busy machine, or name a slower route");

# The service's own lines, without those of a launcher such as npm.
def logLines: [$state.service.lines[] | select(.byLauncher | not)];

def outputWasCut: unjudged("the service wrote more than rcf keeps (10,000 lines or 4 MiB, and 1 MiB a line)");

# The verdict of a check that found nothing wrong in the output.
def unlessCut: if $state.service.outputCut then outputWasCut else true end;

# A log level's place from 1 (trace) to 6 (fatal), or null. A number is read as pino's.
def levelRank:
  if type == "number" then (if . >= 10 and . < 70 then . / 10 | floor else null end)
  elif type != "string" then null
  elif test("^\\d+$") then tonumber | levelRank
  else {
      trace: 1, silly: 1, finest: 1, finer: 1, debug: 2, verbose: 2, http: 2, fine: 2,
      info: 3, information: 3, informational: 3, notice: 3, log: 3, success: 3, warn: 4, warning: 4,
      error: 5, err: 5, exception: 5, severe: 5,
      fatal: 6, critical: 6, crit: 6, alert: 6, emerg: 6, emergency: 6, panic: 6, dpanic: 6
    }[ascii_downcase | sub("[+-]\\d+$"; "")]
  end;

# How the command ended, and the last that the service wrote. Node ends a crash with a long stack, so its heading is shown instead.
def ending:
  $state.service.exit
  | (if .signal then "it was ended by SIG\(.signal)" else "it exited with \(.code)" end)
    + (logLines | map(.text | select(test("\\S")) | excerpt)
      | if .[-1] // "" | startswith("Node.js v") then ([.[-60:][] | select(test("^\\w*Error\\b"))] | select(. != [])) // . end
      | .[-3:] | if . == [] then "" else ", after writing: " + join(" | ") end);
