def idHeader:
  first($state.answers, $state.applied["observability-logging"] | .["correlation-header-name"] | values | select(. != "")) // "X-Request-Id";

def statuses($answer): $state.answers[$answer] | commaList | map(tonumber);

def toAnswer($pair): "rcf define blueprint add application-api-rest --answer \($pair)";
