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
                + (first($response.json | paths(scalars) | select(.[-1] | tostring | ascii_downcase | endswith($part)) | join(".")) // "NAME"))),
          true)
    end;

def jsonLevel: [.json | field(logging["level-field"] // "", "level_name", "levelname", "severity", "log.level", "level", "lvl", "LogLevel", "@l") | levelRank | values][0];

def plainText: .text | gsub("\u001b\\[[0-9;]*m"; "");

def isError:
  if .json | type == "object" then jsonLevel >= 5
  else
    plainText
    | test("\\b(ERROR|ERRO|ERR|CRITICAL|FATAL|SEVERE)\\b|(?i:\\b(level|lvl|severity)=\"?(error|fatal|critical)|\\[(error|fatal|critical) *\\]|^(\\S+ ){0,2}(error|fatal):)|^\\w*Error: |^Traceback \\(")
  end;

def hasLevel:
  if .json | type == "object" then jsonLevel != null else isError or (plainText | test("(?i)\\b(debug|info?|notice|warn(ing)?|wrn)\\b")) end;

def nameTheLevel:
  "give each line a level; if a JSON field of your own holds it, run rcf define blueprint add observability-logging --answer level-field=NAME";

def errorLines: logLines | map(select(isError));

def withNodeEnv: $state.service.nodeEnv | if . then "; NODE_ENV was \(.)" else "" end;

def leakPatterns: {
  "a stack trace": [
    "\\bat [^\\n<]*[(/\\\\:][^\\s<]*:\\d+", "Traceback \\(most recent", "File \"[^\"]+\", line \\d+", "goroutine \\d+ \\[",
    "[\\w-]+\\.(go|py|[cm]?[jt]sx?|rb|java|kt|php|cs|rs|exs?)(:|:line |\\()\\d+"
  ],
  "a file path": [
    "(^|[\\s\"'`(=\\[])/(home|Users|usr|var|etc|opt|srv|app|tmp|root|mnt|data|work\\w*)/[\\w.@-]+[\\w./@-]*",
    "[\\w.@-]*/[\\w./@-]*\\.(go|py|[cm]?[jt]sx?|rb|java|php|rs|so|ya?ml|toml|ini|conf|env|pem|db|sqlite3?|sock)\\b",
    "(^|[\\s\"'`(=\\[])\\.{0,2}(/[\\w.@-]+){2,}\\.[a-z]{2,5}\\b", "\\b[A-Z]:\\\\[\\w .\\\\-]+", "\\b(node_modules|site-packages)/\\S*"
  ],
  "a server's address": [
    "\\b\\d{1,3}(\\.\\d{1,3}){3}:\\d{2,5}\\b", "\\b[a-z][\\w-]*\\d[\\w.-]*\\.(internal|local|svc|lan|corp)\\b",
    "\\b[\\w.-]+\\.(internal|local|svc|lan|corp):\\d+", "\\b(postgres(ql)?|mysql|rediss?|mongodb|amqps?)://\\S+"
  ],
  SQL: [
    "\\bSELECT\\s[^\\n]*\\bFROM\\s+\\S+", "\\b(INSERT INTO|DELETE FROM)\\s+\\S+", "\\bUPDATE\\s+\\S+\\s+SET\\b",
    "(?i)\\bselect\\s+(\\*|count\\(\\S+|[\\w.\"`]+(,\\s*[\\w.\"`]+)+)\\s+from\\s+\\S+", "(?i)\\b(select\\s+\\S+|delete)\\s+from\\s+\\S+\\s+where\\b",
    "(?i)\\binsert into\\s+\\S+\\s*(\\(|values)", "(?i)\\bupdate\\s+\\S+\\s+set\\s+\\S+\\s*=",
    "SQLSTATE|SQLITE_[A-Z]+|syntax error at or near|error in your SQL syntax|no such (table|column)",
    "(relation|column) \"[^\"]+\" does not exist", "violates [a-z -]+ constraint"
  ]
};

# The text of a response, without what a safe error may hold: links, and the address and path that were asked for.
def ownText:
  (.path | sub("\\?.*"; "")) as $path
  | [ if .json == null then .body | gsub("&nbsp;"; " ") | gsub("&(quot|#34|#39);"; "\"") | gsub("<br>"; "\n") | gsub("(href|src)=\"[^\"]*\""; "")
      else .json | (objects |= del(.type, .instance | select(type == "string" and test("^\\S*$")))) | .. | strings end,
      (.headers | del(.link, .location, .["content-security-policy"], .["set-cookie"], .["report-to"], .["reporting-endpoints"])[])
    ]
  | join("\n") | gsub("https?://[^\\s\"<]+"; "") | split($state.service.address) | join("")
  | if $path == "/" then . else split($path + " ") | join(" ") | split("\n") - [$path] | join("\n") end;

def leaks:
  ownText as $text
  | [leakPatterns | to_entries[] | {what: .key, text: first(.value[] as $pattern | $text | match($pattern).string | trim)}];

def showsNoInternals:
  if .status == null then unjudged("there was no response")
  else ensure(leaks == []; (leaks | map("\(.what): \(.text | ltrimstr("(") | excerpt)") | join("; ")) + withNodeEnv;
    "answer with a fixed message, whatever the environment, and keep the error itself in the log") end;
