def presets: {
  standard: {message: "message", level: "level", time: "timestamp"},
  pino: {message: "msg", level: "level", time: "time"},
  slog: {message: "msg", level: "level", time: "time"},
  structlog: {message: "event", level: "level", time: "timestamp"}
};

# The field that holds a line's "message", "level" or "time".
def fieldFor($part):
  $state.answers | .["\($part)-field"] as $own | if $own != "" then $own else presets[.["log-preset"]][$part] end;

def withId($n): {($state.answers["correlation-header-name"]): uuid($n)};

def jsonLines: logLines | map(select(.json | type == "object"));

def toAnswer($pair): "rcf define blueprint add observability-logging --answer \($pair)";

# Passes if the input, a list of offending lines, is empty.
def noSuchLine($what; fix):
  if length > 0 then
    failed("\(length) of \(logLines | length) lines \($what); the first, on \(.[0].stream): \(.[0].text | if . == "" then "(an empty line)" else excerpt end)")
    | advise(fix)
  else unlessCut end;

def allLinesAreJSON:
  logLines | map(select(.json | type != "object"))
  | noSuchLine("are not a JSON object";
      "send all output through one JSON logger, including start-up messages, access logs and uncaught errors");
