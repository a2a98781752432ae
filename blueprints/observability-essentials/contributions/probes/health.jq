def within: $state.answers["readiness-within-ms"] | tonumber;

# An orchestrator sends no credentials.
def liveness($name): {$name, path: $state.answers["liveness-path"], credentials: false, timeoutMs: within};

def readiness($name): {$name, path: $state.answers["readiness-path"], credentials: false, timeoutMs: within};

def isUnready: .error == null and .status == 503;

# Passes if no response shows where a dependency is, or how to log in to it.
def showsNoDependency:
  [ $state.responses[] | select(.status) | . as $response
    | ([.body, (.json | .. | strings), .headers[]] | join("\n") | split($state.service.address) | join("")) as $text
    | $state.service.dependencies[] | .name as $variable
    | .telltales[] | select(.pattern as $pattern | $text | test($pattern))
    | "the \(.what) of \($variable) is shown: \($response.summary)"
  ]
  | ensure(. == []; .[0]; "answer with only the name and state of each dependency, and keep the driver's error in the log");
