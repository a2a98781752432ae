def logging: $state.applied["observability-logging"] // {};

def idHeader: first($state.answers, logging | .["correlation-header-name"] | values | select(. != "")) // "X-Request-Id";

def withId($n): {(idHeader): uuid($n)};

def isJSONError: (mediaType | test("[/+]json$")) and (.json | type == "object");

# Whether an error response has one of the fields that are answered for its "code" or "message".
def hasPart($part):
  any(.json | field($state.answers["error-\($part)-fields"] | commaList[]); (type == "string" and . != "") or (type == "number" and $part == "code"));

def inEnvelope:
  if isJSONError | not then failed(.summary) | advise("add one error handler that answers with a JSON object, such as {\"code\": \"internal\", \"message\": \"...\"}")
    else . as $response
      | first(
          (("code", "message") as $part | select(hasPart($part) | not)
            | failed("no \($part) (\($state.answers["error-\($part)-fields"] | commaList | join(" or "))): \($response.summary)")
            | advise("add it; if another field holds it, run rcf define blueprint add application-error-handling --answer error-\($part)-fields="
                + (first($response.json | paths(scalars) | select(.[-1] == $part) | join(".")) // "NAME"))),
          true)
    end;

def isError:
  if .json | type == "object" then
    [.json | field(logging["level-field"] // "", "level_name", "levelname", "severity", "log.level", "level", "lvl", "LogLevel", "@l") | levelRank | values][0] >= 5
  else
    .text | gsub("\u001b\\[[0-9;]*m"; "")
    | test("\\b(ERROR|ERRO|ERR|CRITICAL|FATAL|SEVERE)\\b|(?i:\\b(level|lvl|severity)=\"?(error|fatal|critical)|\\[(error|fatal|critical) *\\]|^(\\S+ ){0,2}(error|fatal):)|^\\w*Error: |^Traceback \\(")
  end;

def errorLines: logLines | map(select(isError));
